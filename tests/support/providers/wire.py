"""What the vendors' stand-ins share: the request as seen, refusals and signatures."""

import base64
import hashlib
import json
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

IMAGE_TOKENS = 800


@dataclass(frozen=True)
class Spec:
    """A model that a stand-in serves. Rules that go by a model's family follow from its id."""

    id: str
    context: int = 200_000
    max_output: int = 128_000
    tools: bool = True
    vision: bool = True
    thinking: bool = True
    embeddings: bool = False  # Ollama: it embeds and cannot chat
    remote: bool = False  # Ollama: served by its cloud


@dataclass
class Prompt:
    """What the model would have been shown, the same for every vendor."""

    texts: list[tuple[str, str]] = field(default_factory=list)  # role (system, user, assistant)
    images: list[str] = field(default_factory=list)  # base64 data, or a URL
    calls: list[tuple[str, Any]] = field(default_factory=list)  # name, arguments
    results: list[str] = field(default_factory=list)
    thoughts: list[str] = field(default_factory=list)  # replayed thinking that was accepted
    tools: dict[str, dict | None] = field(default_factory=dict)  # None: a custom tool
    hosted_tools: list[str] = field(default_factory=list)
    forces_tool: bool = False
    schema: dict | None = None
    max_output: int | None = None
    effort: str | int | bool | None = None  # a level, a token budget or a switch
    stops: list[str] = field(default_factory=list)
    cache_markers: int = 0
    truncated: bool = False

    def said(self, role):
        return "\n".join(text for speaker, text in self.texts if speaker == role)

    @property
    def tokens(self):
        characters = sum(len(text) for _, text in self.texts) + sum(map(len, self.results))
        characters += len(json.dumps([self.calls, self.tools]))
        return characters // 4 + IMAGE_TOKENS * len(self.images)


@dataclass
class Received:
    method: str
    path: str  # without the query
    query: Mapping[str, str]
    headers: Mapping[str, str]  # case-insensitive
    raw: bytes
    json: Any = None
    model: str | None = None
    stream: bool = False
    prompt: Prompt | None = None
    refused: str | None = None  # the vendor's complaint
    hung_up: bool = False
    bytes_sent: int = 0  # of a Raw reply


class RefusedError(Exception):
    def __init__(self, message, status=400, code=None, **extra):
        super().__init__(message)
        self.message, self.status, self.code, self.extra = message, status, code, extra


class Content(bytes):
    """A frame that carries some of the reply, unlike those that open and close it."""


class Wire:
    """One completion API: `read` accepts or refuses; `frames`, `whole` and `error` answer."""

    content_type = "text/event-stream; charset=utf-8"
    garbage = b'data: {"choices": [\xff\xfe<html>\n\n'
    retry_after_header = True
    shape_status = 400

    def __init__(self):
        self._secret = secrets.token_bytes(16)

    def sign(self, *parts):
        digest = hashlib.blake2b(json.dumps(parts, sort_keys=True).encode(), key=self._secret)
        return base64.b64encode(digest.digest()).decode()

    def address(self, request):
        request.model = request.json.get("model")
        request.stream = request.json.get("stream") is True

    def failed_whole(self, message):
        """The status and body of a reply that fails while it is not being streamed."""
        return 500, self.error(RefusedError(message, 500))


def require(condition, message, status=400, code=None, **extra):
    if not condition:
        raise RefusedError(message, status, code, **extra)


def dump(value):
    # Vendors send U+2028 and the like unescaped.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def sse(data, event=None, end="\n"):
    name = f"event: {event}{end}" if event else ""
    return f"{name}data: {dump(data)}{end}{end}".encode()


def pieces(text):
    """A word at a time, as models stream."""
    return re.findall(r"[^ ]+ *| +", text or "")


def fragments(text):
    """Tool arguments break anywhere, even inside an escape."""
    return [text[start : start + 7] for start in range(0, len(text), 7)]


def call_ids(reply, prefix, length):
    return list(reply.call_ids) or [
        prefix + secrets.token_hex(length)[:length] for _ in reply.calls
    ]


def prompt_tokens(usage):
    return usage.input + usage.cache_read + usage.cache_write


def check_base64(data, message):
    try:
        require(base64.b64decode(data, validate=True), message)
    except ValueError:
        raise RefusedError(message) from None
    return data


def image_at(url, message):
    if url.startswith(("http://", "https://")):
        return url
    found = re.fullmatch(r"data:image/(?:png|jpeg|gif|webp);base64,(.*)", url, re.DOTALL)
    require(found, message)
    return check_base64(found[1], message)


def walk(value):
    """Every object inside a JSON value."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from walk(item)
