"""Reads a provider's Chat Completions reply, streamed or whole."""

from typing import Any, Final

from msgspec import DecodeError, Struct, json

from autovane_router.protocols import codec
from autovane_router.protocols.chat.usage import Counts, read_usage
from autovane_router.protocols.codec import Json
from autovane_router.protocols.conversation import Seal
from autovane_router.protocols.faults import fault_in_reply, stray_fault
from autovane_router.protocols.reply import Block, Reader, Reply, Stop

_STOPS: Final[dict[str, Stop]] = {
    "length": "length",
    "model_length": "length",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "content_filter": "refusal",
}
_FAILURES: Final = ("error", "abort", "insufficient_system_resource", "network_error")


class _Function(Struct, gc=False):
    name: str | None = None
    arguments: str | Json | None = None


class _Fragment(Struct, gc=False):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None
    custom: Any = None


class _Piece(Struct, gc=False):
    """Mistral's reasoning models give their content as a list."""

    text: str | None = None
    thinking: "list[_Piece] | str | None" = None

    @property
    def thought(self) -> str:
        if isinstance(self.thinking, list):
            return "".join([inner.text or "" for inner in self.thinking])
        return self.thinking or ""


class _Delta(Struct, gc=False):
    content: str | list[_Piece] | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    reasoning_details: list[Json] | None = None
    refusal: str | None = None
    tool_calls: list[_Fragment] | None = None
    function_call: Any = None
    audio: Any = None
    images: Any = None


class _Choice(Struct, gc=False):
    index: int | None = None
    delta: _Delta | None = None
    message: _Delta | None = None
    finish_reason: str | None = None
    error: Any = None


class _Groq(Struct, gc=False):
    usage: Counts | None = None
    error: Any = None


class Chunk(Struct, gc=False):
    choices: list[_Choice] | None = None
    usage: Counts | None = None
    x_groq: _Groq | None = None
    error: Any = None
    message: Any = None  # with `code`, an error that some servers do not wrap
    code: Any = None


_CHUNK: Final = json.Decoder(Chunk, strict=False)


class ChatReader(Reader):
    def __init__(self, reply: Reply, issuer: str) -> None:
        super().__init__(reply, issuer)
        self.reason: str | None = None
        self.chunk: Chunk | None = None  # the one read last
        self.touched: list[tuple[int, Block]] = []  # the call that each fragment went to
        self.listed: tuple[str, str] | None = None  # thinking and text that came as a list
        self._calls: dict[tuple[int | None, str | None], tuple[int, Block]] = {}
        self._call_count = 0
        self._further: dict[int, bool] = {}  # whether each choice after the first has ended
        self._details: list[Json] = []

    def event(self, data: bytes) -> None:
        try:
            chunk = _CHUNK.decode(data)
        except DecodeError:
            if data.strip() == b"[DONE]":
                self.chunk = None
                self._finish()
                return
            chunk = _CHUNK.decode(codec.mend(data))
        self._read(chunk, whole=False)

    def whole(self, body: bytes) -> None:
        chunk = codec.decode(_CHUNK, body)
        if chunk.choices is None:
            raise stray_fault(body)
        self._read(chunk, whole=True)
        self._finish()

    def end(self) -> None:
        if self.reason is None or not all(self._further.values()):
            super().end()
        self._finish()  # some servers never send [DONE]

    def _read(self, chunk: Chunk, *, whole: bool) -> None:
        self.chunk = chunk
        reply = self.reply
        if chunk.usage is not None:
            read_usage(reply, chunk.usage)
        if chunk.error:
            raise fault_in_reply(chunk.error)
        if chunk.message and not chunk.choices:
            raise fault_in_reply({"message": chunk.message, "code": chunk.code})
        if groq := chunk.x_groq:
            self._read(Chunk(usage=groq.usage, error=groq.error), whole=whole)
            self.chunk = chunk
        for choice in chunk.choices or ():
            if choice.index:
                ended = self._further.get(choice.index, False)
                self._further[choice.index] = ended or bool(choice.finish_reason)
                continue  # further choices only ever pass through
            delta = choice.message if whole else choice.delta
            if delta is not None:
                if thought := delta.reasoning_content or delta.reasoning:
                    reply.thinking(thought)
                if delta.reasoning_details:
                    self._add_details(delta.reasoning_details)
                content = delta.content or delta.refusal
                if isinstance(content, str):
                    if content:
                        reply.text(content)
                elif content:
                    self._read_pieces(content)
                if delta.tool_calls:
                    self.touched += [self._fragment(part, whole) for part in delta.tool_calls]
                elif delta.function_call or delta.audio or delta.images:
                    reply.started = True
            if choice.finish_reason or choice.error:
                if choice.error or choice.finish_reason in _FAILURES:
                    raise fault_in_reply(choice.error or f"Ended with {choice.finish_reason}.")
                self.reason = choice.finish_reason

    def _read_pieces(self, pieces: list[_Piece]) -> None:
        thought = "".join([piece.thought for piece in pieces])
        text = "".join([piece.text or "" for piece in pieces])
        self.listed = thought, text
        if thought:
            self.reply.thinking(thought)
        if text:
            self.reply.text(text)

    def _fragment(self, fragment: _Fragment, whole: bool) -> tuple[int, Block]:
        """Servers repeat ids, leave them out, or put every call at index 0."""
        function = fragment.function or _Function()
        index, call_id, name = fragment.index, fragment.id or None, function.name
        found = None if whole else self._calls.get((index, call_id))
        if found is None and call_id and not whole:
            latest = self._calls.get((index, None))
            if latest and not (name and latest[1].name):
                found = latest
        elif found and name and found[1].name and _starts_again(found[1], function):
            found = None
        if found is None:
            found = self._call_count, self.reply.call(call_id or "", name or "")
            self._call_count += 1
        self._calls[index, call_id] = self._calls[index, None] = found
        block = found[1]
        block.name = block.name or name or ""
        block.id = block.id or call_id or ""
        if arguments := function.arguments:
            text = arguments if isinstance(arguments, str) else codec.encode(arguments).decode()
            block.pieces.append(text)
        return found

    def _add_details(self, details: list[Json]) -> None:
        """OpenRouter streams signed reasoning in fragments, and wants it back in one piece."""
        for detail in details:
            last = self._details[-1] if self._details else {}
            field = next((f for f in ("text", "summary") if isinstance(last.get(f), list)), None)
            if field and all(last.get(key) == detail.get(key) for key in ("type", "index")):
                last[field].append(str(detail.pop(field, None) or ""))
                last.update({key: value for key, value in detail.items() if value})
            else:
                texts = {f: [str(detail[f] or "")] for f in ("text", "summary") if f in detail}
                self._details.append(detail | texts)

    def _finish(self) -> None:
        if self._details:
            for detail in self._details:
                for field in ("text", "summary"):
                    if isinstance(detail.get(field), list):
                        detail[field] = "".join(map(str, detail[field]))
            self.reply.seal(Seal("chat", codec.encode(self._details).decode(), "", self.issuer))
        self.reply.finish(_STOPS.get(self.reason or "", "end"))


def _starts_again(call: Block, function: _Function) -> bool:
    """Whether a named fragment at a known index is another call, or repeats this one's name."""
    if function.name != call.name:
        return True
    arguments = function.arguments
    opens = isinstance(arguments, dict) or (arguments or "").startswith("{") or not call.id
    closed = bool(call.pieces) and call.pieces[-1].rstrip().endswith("}")
    return opens and closed and codec.is_object(call.text)
