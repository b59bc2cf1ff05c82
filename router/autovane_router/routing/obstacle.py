"""Why a model did not serve a turn, and the error when none did."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from autovane_router.protocols.errors import RefusalError

Cause = Literal["barred", "room", "budget", "rate_limit", "failure"]

_NAMED_IN_AN_ERROR = 20


class Obstacle(Struct, frozen=True):
    cause: Cause
    text: str  # reads after the model's name
    retry_after: float | None = None
    needed: int = 0  # for "room": the tokens that the turn needs, and the model's window
    window: int = 0


def refusal_for(obstacles: Mapping[str, Obstacle], *, private: bool) -> RefusalError:
    """The status follows the most hopeful cause, since clients retry or compact by it."""
    if not obstacles:
        remedy = "Tick one under Models in Autovane, or run `autovane doctor`."
        return RefusalError(400, f"No model is enabled. {remedy}")
    causes = {obstacle.cause for obstacle in obstacles.values()}
    ranked = sorted(obstacles.items(), key=lambda item: item[1].cause == "barred")
    reasons = "; ".join(f"{ref} {each.text}" for ref, each in ranked[:_NAMED_IN_AN_ERROR])
    if "failure" in causes:
        return RefusalError(502, f"Every model failed: {reasons}.", code="all_models_failed")
    if causes & {"rate_limit", "budget"}:
        waits = [each.retry_after for each in obstacles.values() if each.retry_after is not None]
        message = f"No model can serve this turn now: {reasons}."
        return RefusalError(
            429, message, code="rate_limit_exceeded", retry_after=min(waits, default=None)
        )
    if "room" in causes:
        roomiest = max(obstacles.values(), key=lambda obstacle: obstacle.window)
        overflow = RefusalError.overflow(roomiest.needed, roomiest.window)
        return RefusalError(400, f"{overflow.message} ({reasons})", code=overflow.code)
    summary = (
        "No local model can serve this private turn" if private else "No model can serve this turn"
    )
    return RefusalError(
        400, f"{summary}: {reasons}. Enable one that can, under Models in Autovane."
    )
