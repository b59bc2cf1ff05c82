"""Thinking depth, which some formats give as a word and others as a token budget."""

from typing import Final

from autovane_router.protocols.conversation import Conversation
from autovane_router.protocols.target import EFFORTS, USUAL_EFFORTS, Target

_BUDGETS: Final = {"minimal": 1024, "low": 2048, "medium": 8192, "high": 16384}
_TOP_BUDGET: Final = 24576  # the most that every Gemini 2.5 model takes


def thinking_from(effort: str | None) -> bool | None:
    return None if effort is None else effort != "none"


def nearest_effort(effort: str, accepted: tuple[str, ...]) -> str:
    if effort in accepted:
        return effort
    return min(accepted, key=lambda other: abs(_rank(other) - _rank(effort)))


def _rank(effort: str) -> int:
    return EFFORTS.index(effort if effort in EFFORTS else "medium")


def effort_for(conversation: Conversation, target: Target) -> str | None:
    if not target.takes_effort:
        return None
    effort = conversation.effort
    if effort is None and conversation.thinking is False:
        effort = "none"
    elif effort is None and (budget := conversation.budget):
        effort = "low" if budget < 4096 else "medium" if budget < 16384 else "high"
    return nearest_effort(effort, target.efforts or USUAL_EFFORTS) if effort else None


def forwarded_effort(effort: str, target: Target) -> str | None:
    """What becomes of a client's effort when the formats are the same."""
    if not (target.takes_effort or target.thinks):
        return None
    return nearest_effort(effort, target.efforts) if target.efforts else effort


def budget_for(conversation: Conversation) -> int:
    return conversation.budget or _BUDGETS.get(conversation.effort or "medium", _TOP_BUDGET)


def capped_budget(conversation: Conversation) -> int:
    return min(budget_for(conversation), _TOP_BUDGET)
