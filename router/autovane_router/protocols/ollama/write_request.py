"""Writes an /api/chat request: the one Ollama endpoint that can set the window."""

from autovane_router.protocols.client import ClientRequest
from autovane_router.protocols.codec import Json, without_none
from autovane_router.protocols.conversation import (
    Conversation,
    Entry,
    Media,
    Message,
    joined_text,
    result_text,
    thinking_text,
)
from autovane_router.protocols.effort import effort_for
from autovane_router.protocols.history import in_call_order, split_system
from autovane_router.protocols.target import Target
from autovane_router.protocols.tools import Toolbox, arguments_object


def write(request: ClientRequest, entries: list[Entry], target: Target, toolbox: Toolbox) -> Json:
    conversation = request.conversation
    system, rest = split_system(entries, late_system=False)
    messages: list[Json] = [{"role": "system", "content": joined_text(system)}] if system else []
    for message, answered in in_call_order(rest):
        messages.append(_message(message, toolbox))
        for call, result in answered:
            name = toolbox.name(call.name, call.namespace)
            answer = {"role": "tool", "content": result_text(result)}
            messages.append(answer | {"tool_name": name, "tool_call_id": call.id})
    body: Json = {
        "model": target.model,
        "messages": messages,
        "stream": request.stream,
        # Left to itself, Ollama cuts a prompt that does not fit and answers as if it had not.
        "truncate": False,
        "shift": False,
        "options": _options(conversation, target),
    }
    # There is no tool choice, so the offer itself is narrowed.
    if conversation.tools and not (conversation.choice and conversation.choice.mode == "none"):
        functions = toolbox.declarations("parameters", only=toolbox.chosen(conversation))
        body["tools"] = [{"type": "function", "function": function} for function in functions]
    if output := conversation.output:
        body["format"] = "json" if output.schema is None else output.schema
    if target.thinks and conversation.thinking is not None:
        level = effort_for(conversation, target) if conversation.thinking else None
        body["think"] = level or conversation.thinking
    return body


def _options(conversation: Conversation, target: Target) -> Json:
    options = {
        "num_ctx": target.context,
        "num_predict": target.limit(conversation.max_output),
        "temperature": conversation.temperature,
        "top_p": conversation.top_p,
        "top_k": conversation.top_k,
        "seed": conversation.seed,
        "frequency_penalty": conversation.frequency_penalty,
        "presence_penalty": conversation.presence_penalty,
        "stop": conversation.stops or None,
    }
    return without_none(options)


def _message(message: Message, toolbox: Toolbox) -> Json:
    written: Json = {"role": message.role, "content": joined_text(message.parts)}
    if images := [part.data for part in message.parts if type(part) is Media]:
        written["images"] = images
    if thought := thinking_text(message.parts):
        written["thinking"] = thought
    if message.calls:
        written["tool_calls"] = [
            {
                "id": call.id,
                "function": {
                    "name": toolbox.name(call.name, call.namespace),
                    "arguments": arguments_object(call.arguments),
                },
            }
            for call in message.calls
        ]
    return written
