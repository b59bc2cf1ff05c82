"""Reads any vendor's error, in a reply or inside a stream, into a ProviderError."""

import re
import string
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Any, Final

from msgspec import json

from autovane_router.protocols import codec
from autovane_router.protocols.errors import FaultKind, ProviderError

_MOST_BYTES: Final = 1 << 20
_MOST_CHARS: Final = 2000
_KEY_CHARACTERS: Final = string.ascii_letters + string.digits + string.punctuation
_LONGEST_WAIT: Final = 86_400.0
_ANY: Final = json.Decoder()

_OVERFLOW: Final = re.compile(
    r"context_length_exceeded|exceed_context_size|prompt is too long|maximum context length"
    r"|exceeds? (?:the )?(?:\w+ ){0,2}context (?:window|length|size|limit)|input is too long"
    r"|input token count.{0,40}exceeds|reduce the length of the messages|context length of only"
    r"|greater than the context length|maximum prompt length|exceeded model token limit"
)
# Not the word "quota" alone: Gemini uses it for its per-minute limits too.
_QUOTA: Final = re.compile(
    r"insufficient[_ ](?:quota|balance|credits)|credit balance is too low|billing_(?:error|hard)"
    r"|reached your specified.{0,30}usage limits"
)
_BAD_KEY: Final = re.compile(
    r"api[_ ]key[_ ](?:not valid|invalid|expired)|(?:invalid|incorrect).api.key"
)
_NO_MODEL: Final = re.compile(
    r"model_not_found|model_decommissioned|not a valid model|invalid.model|model not exist"
    r"|access to (?:the )?model|location is not supported|tool_use_failed"
)
_UNSUPPORTED: Final = re.compile(
    r"not support|n't support|unsupported|only.{0,30} supported|expected last role"
    r"|'tools': array too long|endpoints found that support"
)
_BAD_SEAL: Final = re.compile(
    r"invalid.{0,3}signature|thought.signature|encrypted.content|blocks.{0,60}cannot be modified",
    re.IGNORECASE,
)
_WAIT: Final = re.compile(r"(?:try again in|retry in|retrydelay\W+) ?(\d{1,6}(?:\.\d+)?) ?(ms|s)")
# An error inside a stream has no status of its own.
_STATUS_WORDS: Final = (
    (re.compile(r"rate_limit|resource_exhausted|too_many_requests"), 429),
    (re.compile(r"authentication_error|unauthenticated"), 401),
    (re.compile(r"invalid_request_error|invalid_prompt|invalid_argument"), 400),
)


def read_fault(status: int, headers: Mapping[str, str], body: bytes) -> ProviderError:
    payload = _payload(body)
    text = _shortened(body[:_MOST_BYTES].decode(errors="replace").strip())
    message = _message(payload) or ("" if text.startswith("<") else text) or f"HTTP {status}"
    words = _words(payload, message)
    waits = {k.lower(): v for k, v in headers.items() if k.lower().startswith("retry-after")}
    return ProviderError(
        _kind(status, words),
        message,
        status=status,
        retry_after=_retry_after(waits, words),
        body=None if payload is None else body,
    )


def fault_in_reply(error: object) -> ProviderError:
    """For an error that came with status 200."""
    message = _message(error) or "The provider reported an error."
    words = _words(error, message)
    code = error.get("code") if isinstance(error, dict) else None
    if isinstance(code, int) and 400 <= code < 600:
        status = code
    else:
        status = next((status for sign, status in _STATUS_WORDS if sign.search(words)), 500)
    kind = _kind(status, words)
    return ProviderError(kind, message, status=status, retry_after=_retry_after({}, words))


def stray_fault(data: bytes) -> ProviderError:
    """For bytes that are not of the provider's format. They may hold a reply, so none is quoted."""
    payload = _payload(data)
    if isinstance(payload, list) and payload:
        payload = payload[0]
    if isinstance(payload, dict) and (payload.get("error") or "code" in payload):
        return fault_in_reply(payload.get("error") or payload)
    return ProviderError("failed", "The provider's reply is not in the format of its kind.")


def refuses_seal(error: ProviderError) -> bool:
    return error.status == 400 and _BAD_SEAL.search(error.message) is not None


def _payload(body: bytes) -> Any:
    try:
        payload = codec.decode(_ANY, body) if len(body) <= _MOST_BYTES else None
    except codec.UNREADABLE:
        return None
    return None if payload is None or codec.is_too_deep(body) else payload


def _message(payload: Any) -> str:
    for _ in range(6):
        if isinstance(payload, list) and payload:
            payload = payload[0]
        elif isinstance(payload, dict):
            # OpenRouter says "Provider returned error", and keeps the cause in metadata.raw.
            metadata = payload.get("metadata")
            raw = metadata.get("raw") if isinstance(metadata, dict) else None
            if isinstance(raw, str) and raw:
                payload = _payload(raw.encode()) or raw
            elif "msg" in payload and "loc" in payload:
                payload = f"{payload['msg']}: {payload['loc']}"
            else:
                payload = payload.get("error") or payload.get("message") or payload.get("detail")
    return _shortened(payload) if isinstance(payload, str) else ""


def _shortened(text: str) -> str:
    """Cuts between words: half of a quoted key would escape the bridge's masking."""
    return text if len(text) <= _MOST_CHARS else text[:_MOST_CHARS].rstrip(_KEY_CHARACTERS) + "…"


def _words(payload: Any, message: str) -> str:
    """The message with the codes around it, without any of the request that is echoed there."""
    if isinstance(payload, list) and payload:
        payload = payload[0]
    if isinstance(payload, dict) and isinstance(payload.get("error"), dict):
        payload = payload["error"]
    if not isinstance(payload, dict):
        return message.lower()
    codes = [payload.get(key) for key in ("type", "code", "status", "details")]
    return f"{message} {codec.encode(codes)[:_MOST_CHARS].decode(errors='replace')}".lower()


def _kind(status: int, words: str) -> FaultKind:
    if status == 402 or _QUOTA.search(words):
        return "quota"
    if status == 429:
        return "rate_limit"
    if status == 401 or _BAD_KEY.search(words):
        return "auth"
    if _OVERFLOW.search(words):
        return "overflow"
    if status == 413:
        # Groq answers so when one request is over the account's tokens a minute.
        return "unsupported" if "rate_limit" in words else "overflow"
    if _NO_MODEL.search(words):
        return "failed"
    if status == 403:
        if "moderation" in words or "flagged" in words:
            return "unsupported"
        # A 403 is often about one model, which must not bench the provider's others.
        return "auth" if "key" in words else "failed"
    if status in (400, 404, 422, 500, 501) and _UNSUPPORTED.search(words):
        return "unsupported"
    if status in (400, 422):
        return "bad_request"
    return "transient" if status in (408, 409) or status >= 500 else "failed"


def _retry_after(headers: dict[str, str], words: str) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        value = headers.get(name, "").strip()
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", value):
            return min(float(value) * unit, _LONGEST_WAIT)
        if (date := parsedate_tz(value)) and 1970 < date[0] < 3000:
            return min(max(0.0, mktime_tz(date) - time.time()), _LONGEST_WAIT)
    found = _WAIT.search(words)
    return float(found[1]) * (0.001 if found[2] == "ms" else 1) if found else None
