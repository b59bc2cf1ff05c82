"""Requests as each client writes them, and replies as each provider does."""

import json
from functools import cache

from autovane_router.config.settings import Model, Provider
from autovane_router.protocols.exchange import open_exchange
from autovane_router.protocols.formats import CLIENT_FORMATS
from autovane_router.providers.dialects import target_for

FORMATS = {client.wire: client for client in CLIENT_FORMATS.values()}
WIRES = {
    "chat": "openai-compatible",
    "responses": "openai",
    "messages": "anthropic",
    "gemini": "gemini",
    "ollama": "ollama",
}
SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
PIXEL = "iVBORw0KGgoAAAANSUhEUg=="


def dumps(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


@cache
def target(kind, model="large", *, name="acme", preset=None, url="http://127.0.0.1:9/v1", **traits):
    provider = Provider(name=name, kind=WIRES.get(kind, kind), base_url=url, preset=preset)
    traits = {"thinking": True, "effort": True} | traits
    return target_for(provider, Model(ref=f"{name}/{model}", **traits))


def parse(client, body):
    return FORMATS[client].parse(body if isinstance(body, bytes) else dumps(body))


def exchange(request, to, headers=None):
    return open_exchange(request, target(to) if isinstance(to, str) else to, headers or {})


def sent(client, body, to):
    return json.loads(exchange(parse(client, body), to).body)


def opened(client, to, *, stream=True, **fields):
    make = CLIENTS[client]
    body = make.body(make.user("Hi"), tools=[make.tool("read")], stream=stream) | fields
    return exchange(parse(client, body), to)


def relayed(opened, chunks):
    return b"".join([*map(opened.feed, chunks), opened.finish()])


def events(stream):
    lines = [line for line in stream.split(b"\n") if line.startswith(b"data: {")]
    return [json.loads(line[6:]) for line in lines]


class Chat:
    history = "messages"

    def body(self, history, system=None, **fields):
        opening = [{"role": "system", "content": system}] if system else []
        return {"model": "auto", "messages": opening + history, **fields}

    def tool(self, name, schema=SCHEMA, description="Does it."):
        function = {"name": name, "description": description, "parameters": schema}
        return {"type": "function", "function": function}

    def user(self, text):
        return [{"role": "user", "content": text}]

    def said(self, text):
        return [{"role": "assistant", "content": text}]

    def picture(self, data):
        return {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}

    def image(self, data=PIXEL):
        return self.user([self.picture(data)])

    def calls(self, *calls):
        written = [
            {"id": id_, "type": "function", "function": {"name": n, "arguments": json.dumps(given)}}
            for id_, n, given in calls
        ]
        return [{"role": "assistant", "content": None, "tool_calls": written}]

    def result(self, call_id, content):
        return [{"role": "tool", "tool_call_id": call_id, "content": content}]


class Responses(Chat):
    history = "input"

    def body(self, history, system=None, **fields):
        opening = {"instructions": system} if system else {}
        return {"model": "auto", "input": history, "store": False, **opening, **fields}

    def tool(self, name, schema=SCHEMA, description="Does it."):
        return {"type": "function", **super().tool(name, schema, description)["function"]}

    def picture(self, data):
        return {"type": "input_image", "image_url": f"data:image/png;base64,{data}"}

    def calls(self, *calls):
        return [
            {"type": "function_call", "call_id": id_, "name": name, "arguments": json.dumps(given)}
            for id_, name, given in calls
        ]

    def result(self, call_id, content):
        return [{"type": "function_call_output", "call_id": call_id, "output": content}]


class Messages(Chat):
    def body(self, history, system=None, **fields):
        opening = {"system": system} if system else {}
        return {"model": "auto", "max_tokens": 32000, "messages": history, **opening, **fields}

    def tool(self, name, schema=SCHEMA, description="Does it."):
        return {"name": name, "description": description, "input_schema": schema}

    def picture(self, data):
        source = {"type": "base64", "media_type": "image/png", "data": data}
        return {"type": "image", "source": source}

    def calls(self, *calls):
        uses = [{"type": "tool_use", "id": i, "name": n, "input": given} for i, n, given in calls]
        return self.said(uses)

    def result(self, call_id, content):
        return self.user([{"type": "tool_result", "tool_use_id": call_id, "content": content}])


CLIENTS = {"chat": Chat(), "responses": Responses(), "messages": Messages()}


def sse(payload, named=False):
    name = b"event: %b\n" % payload["type"].encode() if named else b""
    return b"%bdata: %b\n\n" % (name, dumps(payload))


def chat_chunk(delta, reason=None):
    head = {"id": "chatcmpl-0123456789abcdef01234567", "object": "chat.completion.chunk"}
    choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": reason}
    return sse(head | {"created": 1800000000, "model": "large", "choices": [choice]})


# Every sample reply counts 70 fresh tokens, 30 read from the cache and 5 written out.
CHAT_USAGE = {
    "prompt_tokens": 100,
    "completion_tokens": 5,
    "prompt_tokens_details": {"cached_tokens": 30},
}
RESPONSES_USAGE = {
    "input_tokens": 100,
    "output_tokens": 5,
    "input_tokens_details": {"cached_tokens": 30},
}
MESSAGES_USAGE = {"input_tokens": 70, "cache_read_input_tokens": 30, "output_tokens": 5}
GEMINI_USAGE = {
    "promptTokenCount": 100,
    "cachedContentTokenCount": 30,
    "candidatesTokenCount": 3,
    "thoughtsTokenCount": 2,
}
OLLAMA_END = {"done": True, "done_reason": "stop", "prompt_eval_count": 70, "eval_count": 5}
DONE = b"data: [DONE]\n\n"


def _halves(given):
    text = json.dumps(given, ensure_ascii=False)
    return text[:3], text[3:]


def _chat_stream(thinking, text, calls, signature):
    yield chat_chunk({"role": "assistant", "content": ""})
    yield from (chat_chunk({"reasoning_content": piece}) for piece in thinking)
    yield from (chat_chunk({"content": piece}) for piece in text)
    for index, (id_, name, given) in enumerate(calls):
        call = {"index": index, "id": id_, "type": "function", "function": {"name": name}}
        yield chat_chunk({"tool_calls": [call]})
        for half in _halves(given):
            yield chat_chunk({"tool_calls": [{"index": index, "function": {"arguments": half}}]})
    yield chat_chunk({}, "tool_calls" if calls else "stop")
    yield sse({"choices": [], "usage": CHAT_USAGE})
    yield DONE


def _responses_stream(thinking, text, calls, signature):
    items = []
    if thinking:
        summary = [{"type": "summary_text", "text": "".join(thinking)}]
        item = {"type": "reasoning", "id": "rs_1", "summary": summary}
        items.append((item | {"encrypted_content": signature}, "reasoning_summary_text", thinking))
    if text:
        content = [{"type": "output_text", "text": "".join(text), "annotations": []}]
        item = {"type": "message", "id": "msg_1", "role": "assistant", "content": content}
        items.append((item, "output_text", text))
    for call in calls:
        item = Responses().calls(call)[0] | {"id": f"fc_{call[0]}"}
        items.append((item, "function_call_arguments", _halves(call[2])))
    steps = [("created", {"response": {"id": "resp_1", "status": "in_progress", "output": []}})]
    for index, (item, stream, pieces) in enumerate(items):
        blank = {k: v for k, v in item.items() if k in ("type", "id", "call_id", "name", "role")}
        steps.append(("output_item.added", {"output_index": index, "item": blank}))
        place = {"item_id": item["id"], "output_index": index, "content_index": 0}
        steps += [(f"{stream}.delta", place | {"delta": piece, "logprobs": []}) for piece in pieces]
        steps.append(("output_item.done", {"output_index": index, "item": item}))
    output = [item for item, _, _ in items]
    response = {"id": "resp_1", "status": "completed", "output": output, "usage": RESPONSES_USAGE}
    for number, (name, fields) in enumerate([*steps, ("completed", {"response": response})]):
        yield sse({"type": f"response.{name}", "sequence_number": number, **fields}, named=True)


def _messages_stream(thinking, text, calls, signature):
    blocks = []
    if thinking:
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in thinking]
        deltas.append({"type": "signature_delta", "signature": signature})
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
    if text:
        deltas = [{"type": "text_delta", "text": piece} for piece in text]
        blocks.append(({"type": "text", "text": ""}, deltas))
    for id_, name, given in calls:
        deltas = [{"type": "input_json_delta", "partial_json": half} for half in _halves(given)]
        blocks.append(({"type": "tool_use", "id": id_, "name": name, "input": {}}, deltas))
    usage = MESSAGES_USAGE | {"output_tokens": 1}
    message = {"id": "msg_1", "role": "assistant", "model": "large", "content": [], "usage": usage}
    steps = [{"type": "message_start", "message": message}, {"type": "ping"}]
    for index, (block, deltas) in enumerate(blocks):
        steps.append({"type": "content_block_start", "index": index, "content_block": block})
        steps += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        steps.append({"type": "content_block_stop", "index": index})
    delta = {"stop_reason": "tool_use" if calls else "end_turn"}
    steps.append({"type": "message_delta", "delta": delta, "usage": {"output_tokens": 5}})
    return [sse(step, named=True) for step in [*steps, {"type": "message_stop"}]]


def _gemini_stream(thinking, text, calls, signature):
    parts = [{"text": piece, "thought": True} for piece in thinking] + [{"text": t} for t in text]
    for index, (_, name, given) in enumerate(calls):
        signed = {} if index else {"thoughtSignature": signature}
        parts.append({"functionCall": {"name": name, "args": given}} | signed)
    steps = [{"candidates": [{"content": {"role": "model", "parts": [part]}}]} for part in parts]
    steps.append({"candidates": [{"finishReason": "STOP"}], "usageMetadata": GEMINI_USAGE})
    return [b"data: %b\r\n\r\n" % dumps(step) for step in steps]


def _ollama_stream(thinking, text, calls, signature):
    messages = [{"thinking": piece} for piece in thinking] + [{"content": piece} for piece in text]
    for id_, name, given in calls:
        messages.append(
            {"tool_calls": [{"id": id_, "function": {"name": name, "arguments": given}}]}
        )
    steps = [{"model": "large", "message": message, "done": False} for message in messages]
    return [dumps(step) + b"\n" for step in [*steps, OLLAMA_END]]


def stream_of(wire, *, thinking=(), text=(), calls=(), signature="c2lnbmVk"):
    """A provider's stream, frame by frame. `calls` holds (id, name, arguments)."""
    write = {
        "chat": _chat_stream,
        "responses": _responses_stream,
        "messages": _messages_stream,
        "gemini": _gemini_stream,
        "ollama": _ollama_stream,
    }
    return list(write[wire](thinking, text, calls, signature))


def reply_body(wire, text):
    message = {"role": "assistant", "content": text}
    content = [{"type": "output_text" if wire == "responses" else "text", "text": text}]
    candidate = {"content": {"parts": [{"text": text}]}, "finishReason": "STOP"}
    item = {"type": "message", "content": content}
    bodies = {
        "chat": {"choices": [{"message": message, "finish_reason": "stop"}], "usage": CHAT_USAGE},
        "responses": {"status": "completed", "output": [item], "usage": RESPONSES_USAGE},
        "messages": {"model": "large", "content": content, "usage": MESSAGES_USAGE},
        "gemini": {"candidates": [candidate], "usageMetadata": GEMINI_USAGE},
        "ollama": {"message": message, **OLLAMA_END},
    }
    return dumps(bodies[wire])
