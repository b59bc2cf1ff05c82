"""The fields of a Messages request that we read. Any others pass through unseen."""

from typing import Annotated, Any, Final, Literal

from msgspec import Meta, Raw, Struct

from autovane_router.protocols.codec import ABSENT, Json

_NO_INPUT: Final = Raw(b"{}")


class Source(Struct):
    type: str = ""
    media_type: str | None = None
    data: str | None = None
    url: str | None = None
    content: "str | list[Block] | None" = None


class Block(Struct):
    """Every kind of block in one, so that kinds unknown to us can still pass through."""

    type: str
    text: str | None = None
    cache_control: Json | None = None
    id: str | None = None
    name: str | None = None
    input: Raw = _NO_INPUT
    tool_use_id: str | None = None
    content: "str | list[Block] | Json | None" = None
    is_error: bool | None = None
    status: Any = None
    thinking: str | None = None
    signature: str | None = None
    data: Any = None
    source: Source | str | None = None
    title: str | None = None
    context: Any = None
    citations: Any = None
    tool_name: str | None = None


class Message(Struct):
    role: Literal["user", "assistant", "system"]
    content: str | list[Block] | None = None


class Tool(Struct):
    name: str | None = None
    type: str | None = None
    description: str | None = None
    input_schema: Raw = ABSENT
    strict: bool | None = None


class Choice(Struct):
    type: Literal["auto", "any", "tool", "none"]
    name: str | None = None
    disable_parallel_tool_use: bool | None = None


class Thinking(Struct):
    type: str
    budget_tokens: int | None = None


class Format(Struct):
    schema: Raw = ABSENT


class OutputConfig(Struct):
    effort: str | None = None
    format: Format | None = None


class Metadata(Struct):
    user_id: str | None = None


class Body(Struct):
    model: str
    messages: Annotated[list[Message], Meta(min_length=1)]
    max_tokens: int | None = None  # count_tokens has none
    system: str | list[Block] | None = None
    stream: bool | None = None
    tools: list[Tool] | None = None
    tool_choice: Choice | None = None
    temperature: float | None = None
    top_p: float | None = None
    top_k: int | None = None
    stop_sequences: Annotated[list[str], Meta(max_length=64)] | None = None
    thinking: Thinking | None = None
    output_config: OutputConfig | None = None
    output_format: Format | None = None
    metadata: Metadata | None = None
    mcp_servers: Any = None
    container: Any = None
    thread: Any = None
    compaction: Any = None
    resumption: Any = None
    inference_geo: Any = None
