"""Passes a Chat Completions request on, with only what this provider needs changed."""

from typing import Final

from autovane_router.protocols import codec, schemas
from autovane_router.protocols.chat.write_request import (
    ask_for_caching,
    replay_reasoning,
    write_entry,
)
from autovane_router.protocols.client import ClientRequest
from autovane_router.protocols.codec import Json
from autovane_router.protocols.conversation import NEW, Entry, Result
from autovane_router.protocols.effort import forwarded_effort
from autovane_router.protocols.target import Target

_LIMIT_FIELDS: Final = ("max_completion_tokens", "max_tokens")
_REASONING_FIELDS: Final = ("reasoning_content", "reasoning", "reasoning_details")


def forward(request: ClientRequest, entries: list[Entry], target: Target) -> Json:
    conversation, marks = request.conversation, request.marks
    body: Json = dict(request.fields)
    if (
        entries is not conversation.entries
        or target.needs_reasoning
        or (target.signs_calls and "calls" in marks)
        or (target.reasoning_field is None and "reasoning" in marks)
        or (not target.developer_role and "developer" in marks)
    ):
        sent = codec.OBJECTS.decode(body["messages"])
        body["messages"] = [_message(entry, sent, target) for entry in entries]
    if request.stream and not conversation.wants_usage:
        options = body.get("stream_options", codec.ABSENT)
        asked = {} if options == codec.ABSENT else codec.FIELDS.decode(options)
        body["stream_options"] = {**asked, "include_usage": True}
    if limit := target.limit(conversation.max_output):
        names = [name for name in _LIMIT_FIELDS if body.pop(name, codec.ABSENT) != codec.ABSENT]
        body[target.limit_field or names[0]] = limit
    if conversation.effort and "reasoning_effort" in body:
        body["reasoning_effort"] = forwarded_effort(conversation.effort, target)
        if body["reasoning_effort"] is None:
            del body["reasoning_effort"]
    output = conversation.output
    if output is not None and output.schema is not None and not target.json_schema:
        body["response_format"] = {"type": "json_object"}
        messages = body["messages"]
        messages = messages if isinstance(messages, list) else codec.OBJECTS.decode(messages)
        body["messages"] = [{"role": "system", "content": schemas.instruction(output)}, *messages]
    ask_for_caching(body, request, target)
    return body


def _message(entry: Entry, sent: list[Json], target: Target) -> Json:
    message = write_entry(entry, target) if entry.at == NEW else sent[entry.at]
    if isinstance(entry, Result):
        message["tool_call_id"] = entry.id
    elif entry.role == "assistant":
        for written, call in zip(message.get("tool_calls") or (), entry.calls, strict=True):
            written["id"] = call.id
        for name in _REASONING_FIELDS if target.reasoning_field is None else ():
            message.pop(name, None)
        replay_reasoning(message, entry, target)
    elif message["role"] == "developer" and not target.developer_role:
        message["role"] = "system"
    return message
