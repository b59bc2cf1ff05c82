"""How Claude Code's requests look."""

from autovane_router.protocols.request import Request
from autovane_router.routing.reading.agent import Agent, Headers, Ids, read_id
from autovane_router.routing.turn import Purpose

_SUMMARISE = ("CRITICAL: Respond with TEXT ONLY", "Your task is to create a detailed summary")


def _ids(headers: Headers) -> Ids:
    return read_id(headers, "x-claude-code-session-id"), read_id(headers, "x-claude-code-agent-id")


def _purpose(request: Request, headers: Headers, last_text: str) -> Purpose:
    # Only sent with CLAUDE_CODE_GATEWAY_HINT_HEADERS, which connecting sets.
    kind = headers.get("x-claude-code-request-class")
    if request.max_output == 1:
        return "probe"
    if kind in ("main", "subagent"):
        return "main"
    if kind == "compaction" or last_text.startswith(_SUMMARISE):
        return "compaction"
    if not request.tool_count:
        if last_text.startswith("<transcript>"):
            return "approval"
        if request.structured:
            return "title"
    return "auxiliary" if kind or (request.specials and request.tool_count == 1) else "main"


AGENT = Agent(
    name="claude-code",
    user_agents=("claude-cli/",),
    own_headers=("x-claude-code-session-id",),
    system_prompts={
        "You are a security monitor for autonomous": "approval",
        "x-anthropic-billing-header": "main",
        "You are Claude Code": "main",
        "You are a Claude agent": "main",
    },
    ids=_ids,
    purpose=_purpose,
    tags=(
        "system-reminder",
        "command-name",
        "command-message",
        "command-args",
        "local-command-caveat",
        "local-command-stdout",
        "local-command-stderr",
        "bash-input",
        "bash-stdout",
        "bash-stderr",
        "ide_opened_file",
        "ide_selection",
        "task-notification",
        "user-prompt-submit-hook",
        "available-deferred-tools",
    ),
    notices=(
        "[Request interrupted by user",
        "This session is being continued from a previous conversation",
        "Base directory for this skill:",
        "Caveat: The messages below were generated",
        "Tool loaded.",
        "[Image: ",
        *_SUMMARISE,
    ),
)
