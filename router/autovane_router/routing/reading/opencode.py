"""How opencode's requests look."""

from autovane_router.routing.reading.agent import Agent, Headers, Ids, read_id


def _ids(headers: Headers) -> Ids:
    own = read_id(headers, "x-session-id") or read_id(headers, "x-session-affinity")
    parent = read_id(headers, "x-parent-session-id")
    return (parent, own) if parent else (own, None)


def _unquoted(text: str) -> str:
    """`opencode run` puts quotes around an argument that holds a space."""
    if text[:1] == text[-1:] == '"' and text.count('"') - text.count('\\"') == 2 and " " in text:
        return text[1:-1].replace('\\"', '"')
    return text


AGENT = Agent(
    name="opencode",
    user_agents=("opencode/",),
    own_headers=("x-parent-session-id",),
    system_prompts={
        "You are opencode": "main",
        "You are OpenCode": "main",
        "You are a title generator": "title",
        "You are a helpful AI assistant tasked with summarizing conversations": "compaction",
        "You are a context summarization agent": "compaction",
    },
    ids=_ids,
    unwrap=_unquoted,
    notices=(
        "Attached image(s) from tool result:",
        "Attached media from tool result:",
        "Called the Read tool with the following input:",
        "<path>",
        "Generate a title for this conversation:",
        "What did we do so far?",
        "Continue if you have next steps",
        "The following tool was executed by the user",
    ),
)
