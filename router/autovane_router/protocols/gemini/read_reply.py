"""Reads a generateContent reply. A stream's events have the shape of a whole reply."""

from typing import Any, Final

from msgspec import Raw, Struct, json

from autovane_router.protocols import codec
from autovane_router.protocols.codec import Count
from autovane_router.protocols.conversation import Seal
from autovane_router.protocols.errors import ProviderError
from autovane_router.protocols.faults import fault_in_reply, stray_fault
from autovane_router.protocols.reply import Reader, Stop, new_id
from autovane_router.protocols.usage import Usage

_STOPS: Final[dict[str, Stop]] = {
    "STOP": "end",
    "MAX_TOKENS": "length",
    "SAFETY": "refusal",
    "RECITATION": "refusal",
    "LANGUAGE": "refusal",
    "BLOCKLIST": "refusal",
    "PROHIBITED_CONTENT": "refusal",
    "SPII": "refusal",
    "IMAGE_SAFETY": "refusal",
}


class _Call(Struct, gc=False):
    name: str = ""
    args: Raw = codec.ABSENT


class _Part(Struct, rename="camel", gc=False):
    text: str | None = None
    thought: bool | None = None
    thought_signature: str | None = None
    function_call: _Call | None = None


class _Content(Struct, gc=False):
    parts: list[_Part] | None = None


class _Candidate(Struct, rename="camel", gc=False):
    content: _Content | None = None
    finish_reason: str | None = None


class _Counts(Struct, rename="camel", gc=False):
    prompt_token_count: Count = None  # includes what was cached
    cached_content_token_count: Count = None
    candidates_token_count: Count = None  # leaves out the thinking
    thoughts_token_count: Count = None


class _Feedback(Struct, rename="camel", gc=False):
    block_reason: str | None = None


class _Response(Struct, rename="camel", gc=False):
    candidates: list[_Candidate] | None = None
    usage_metadata: _Counts | None = None
    prompt_feedback: _Feedback | None = None
    error: Any = None


_RESPONSE: Final = json.Decoder(_Response, strict=False)


class GeminiReader(Reader):
    def event(self, data: bytes) -> None:
        response = codec.decode(_RESPONSE, data)
        if response.error:
            raise fault_in_reply(response.error)
        if response.usage_metadata is not None:
            self._count(response.usage_metadata)
        if response.candidates:
            candidate = response.candidates[0]
            for part in (candidate.content.parts or ()) if candidate.content else ():
                self._add(part)
            if candidate.finish_reason:
                self._finish(candidate.finish_reason)
        elif response.prompt_feedback and response.prompt_feedback.block_reason:
            self.reply.finish("refusal")

    def whole(self, body: bytes) -> None:
        self.event(body)
        if not self.reply.done:
            raise stray_fault(body)

    def _add(self, part: _Part) -> None:
        if part.text:
            (self.reply.thinking if part.thought else self.reply.text)(part.text)
        elif called := part.function_call:
            # Gemini's own ids are optional and short, and the signature is kept by this one.
            call_id = new_id("call_")
            if part.thought_signature:
                self.reply.seal(Seal("gemini", part.thought_signature, call_id, self.issuer))
            call = self.reply.call(call_id, called.name)
            if called.args != codec.ABSENT:
                call.pieces.append(codec.text_of(called.args))
            call.complete = True

    def _count(self, counts: _Counts) -> None:
        cached = counts.cached_content_token_count or 0
        thinking = self.reply.thinking_tokens = counts.thoughts_token_count or 0
        fresh = max(0, (counts.prompt_token_count or 0) - cached)
        usage = Usage(fresh, (counts.candidates_token_count or 0) + thinking, cached)
        if usage.total:
            self.reply.usage = usage

    def _finish(self, reason: str) -> None:
        if reason not in _STOPS:
            self.reply.lost_calls += "CALL" in reason
            raise ProviderError("transient", f"Gemini ended its reply with {reason[:80]}.")
        self.reply.finish(_STOPS[reason])
