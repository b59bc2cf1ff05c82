"""What a stand-in can be told to do with a request that it accepts."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Tokens(NamedTuple):
    """Disjoint counts. Each vendor adds them up in its own way."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


USUAL_TOKENS = Tokens(input=10, output=5)


@dataclass(frozen=True)
class Reply:
    text: str | None = None  # None: "reply from <model id>", unless there are calls
    thinking: str | None = None
    calls: Sequence[tuple[str, dict | str]] = ()  # a custom tool's input is a str
    usage: Tokens | None = USUAL_TOKENS  # or anything with its four attributes; None: not reported
    gate: threading.Event | None = None  # pauses after the first content, or before a whole reply
    stop: str = "end"  # or "length", "filter"
    call_ids: Sequence[str] = ()  # in place of the vendor's own style
    pace: float = 0  # seconds between frames


@dataclass(frozen=True)
class Status:
    """An HTTP error in the vendor's own body."""

    status: int
    retry_after: float | None = None
    message: str | None = None
    code: str | None = None  # OpenAI's `error.code`, such as insufficient_quota


@dataclass(frozen=True)
class Fault:
    """A 200 that goes wrong, before or just after the first content of `reply`."""

    after_content: bool = False
    reply: Reply = Reply()


@dataclass(frozen=True)
class ErrorInStream(Fault):
    message: str = "The server had an error while processing your request."


@dataclass(frozen=True)
class Cut(Fault):
    clean: bool = False  # the HTTP body ends properly, only the terminal event is missing


@dataclass(frozen=True)
class Stall(Fault):
    """Silence until the caller hangs up."""


@dataclass(frozen=True)
class Garbage(Fault):
    """Bytes that are not JSON where JSON is due; a stream then carries on to its usual end."""


@dataclass(frozen=True)
class Empty:
    """A 200 with no body."""


@dataclass(frozen=True)
class Raw:
    """A body of the test's own making, which may be endless."""

    chunks: Iterable[bytes]
    status: int = 200
