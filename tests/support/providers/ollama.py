"""Ollama's own chat API. Like the Go server, it ignores unknown fields but not wrong types."""

from typing import Literal, Required, TypedDict

from tests.support.providers.shapes import conform
from tests.support.providers.wire import (
    Content,
    Prompt,
    Wire,
    call_ids,
    check_base64,
    dump,
    pieces,
    prompt_tokens,
    require,
)

DEFAULT_WINDOW = 4096


class Called(TypedDict, total=False):
    name: Required[str]
    arguments: dict[str, object]


class ToolCall(TypedDict, total=False):
    id: str
    function: Required[Called]


class Message(TypedDict, total=False):
    role: Required[Literal["system", "user", "assistant", "tool"]]
    content: str | None
    thinking: str
    images: list[str]
    tool_calls: list[ToolCall]
    tool_name: str
    tool_call_id: str


class Property(TypedDict, total=False):
    type: str | list[str]
    description: str
    enum: list[object]


class Parameters(TypedDict, total=False):
    type: str
    required: list[str]
    properties: dict[str, Property]


class Function(TypedDict, total=False):
    name: Required[str]
    description: str
    parameters: Parameters


class Tool(TypedDict, total=False):
    type: str
    function: Required[Function]


class Options(TypedDict, total=False):
    num_ctx: int
    num_predict: int
    stop: list[str]
    temperature: float


class ChatRequest(TypedDict, total=False):
    model: Required[str]
    messages: Required[list[Message]]
    tools: list[Tool]
    format: Literal["json", ""] | dict[str, object]
    options: Options
    think: bool | Literal["low", "medium", "high", "max"]
    truncate: bool
    stream: bool


def _line(value):
    return (dump(value) + "\n").encode()


class Ollama(Wire):
    content_type = "application/x-ndjson"
    garbage = b'{"message": \xff\xfe<html>\n'

    def address(self, request):
        request.model = request.json.get("model")
        request.stream = request.json.get("stream") is not False

    def error(self, refusal):
        return {"error": refusal.message}

    def read(self, request, spec):
        body = request.json
        conform(body, ChatRequest, closed=False)
        options, tools = body.get("options", {}), [t["function"] for t in body.get("tools", ())]
        prompt = Prompt(
            tools={tool["name"]: tool.get("parameters", {}) for tool in tools},
            schema=body["format"] if isinstance(body.get("format"), dict) else None,
            max_output=options.get("num_predict"),
            effort=body.get("think"),
            stops=options.get("stop", []),
        )
        for message in body["messages"]:
            self._read_message(message, prompt)
        require(not spec.embeddings, f'"{spec.id}" does not support chat')
        require(
            spec.tools or not tools, f"registry.ollama.ai/library/{spec.id} does not support tools"
        )
        require(spec.thinking or not prompt.effort, f'"{spec.id}" does not support thinking')
        require(
            spec.vision or not prompt.images,
            "this model is missing data required for image input",
            500,
        )
        if prompt.tokens > min(options.get("num_ctx", DEFAULT_WINDOW), spec.context):
            require(body.get("truncate", True), "the input length exceeds the context length")
            prompt.truncated = True
        return prompt

    def _read_message(self, message, prompt):
        if message["role"] == "tool":
            prompt.results.append(message.get("content") or "")
        elif message.get("content"):
            prompt.texts.append((message["role"], message["content"]))
        if message.get("thinking"):
            prompt.thoughts.append(message["thinking"])
        for image in message.get("images", ()):
            prompt.images.append(check_base64(image, "illegal base64 data at input byte 4"))
        for call in message.get("tool_calls", ()):
            prompt.calls.append((call["function"]["name"], call["function"].get("arguments", {})))

    def _calls(self, reply):
        ids = call_ids(reply, "call_", 8)
        return [
            {"id": ids[index], "function": {"index": index, "name": name, "arguments": given}}
            for index, (name, given) in enumerate(reply.calls)
        ]

    def _response(self, request, fields, reply=None):
        response = {
            "model": request.model,
            "created_at": "2027-01-01T00:00:00Z",
            "message": {"role": "assistant", "content": ""} | fields,
            "done": reply is not None,
        }
        if reply:
            response["done_reason"] = "length" if reply.stop == "length" else "stop"
        if reply and (usage := reply.usage):
            response |= {"prompt_eval_count": prompt_tokens(usage), "eval_count": usage.output}
        return response

    def whole(self, reply, request):
        fields = {
            "content": reply.text,
            "thinking": reply.thinking,
            "tool_calls": self._calls(reply),
        }
        return self._response(request, {k: v for k, v in fields.items() if v}, reply)

    def frames(self, reply, request):
        deltas = [{"thinking": piece} for piece in pieces(reply.thinking)]
        deltas += [{"content": piece} for piece in pieces(reply.text)]
        deltas += [{"tool_calls": [call]} for call in self._calls(reply)]
        for delta in deltas:
            yield Content(_line(self._response(request, delta)))
        yield _line(self._response(request, {}, reply))

    def failed_frame(self, message):
        return _line({"error": message})
