"""Walks a transcript from its end, only as far as routing needs."""

from collections.abc import Iterator, Mapping
from typing import Final

from autovane_router.protocols.request import Glimpse, Request
from autovane_router.routing.reading.agent import plain_ids
from autovane_router.routing.reading.agents import identify
from autovane_router.routing.reading.failures import has_failed
from autovane_router.routing.reading.typed import COMPLAINTS, EXAMPLES_END, STAGED, typed_text
from autovane_router.routing.turn import Shape, Turn
from autovane_router.verdict import MAX_PROMPTS, clip

MAX_FAILURES: Final = 4  # routing makes no difference between longer runs


def read_turn(request: Request, headers: Mapping[str, str]) -> Turn:
    headers = {name.lower(): value for name, value in headers.items()}
    client, purpose = identify(headers, request.system_start().lstrip())
    ending = _Ending()
    ending.read(request.newest_first(tool_text=MAX_FAILURES))
    if purpose == "main":
        purpose = client.purpose(request, headers, ending.last_text)
    session, agent = client.ids(headers)
    shape = Shape(
        purpose=purpose,
        tokens=request.tokens,
        max_output=request.max_output,
        messages=request.message_count,
        prompt_chars=len(ending.prompts[0]) if ending.prompts else 0,
        newly_typed=ending.newly_typed,
        first=ending.first,
        tools=request.tool_count,
        tool_results=ending.results,
        tool_failures=ending.failures,
        images=request.has_images,
    )
    return Turn(
        shape=shape,
        prompts=tuple(map(clip, reversed(ending.prompts))),
        specials=request.specials,
        client=client.name,
        session=session or plain_ids(headers)[0],
        agent=agent,
    )


class _Ending:
    """What the end of a transcript says."""

    def __init__(self) -> None:
        self.prompts: list[str] = []  # newest first
        self.last_text = ""  # the end of the newest user message, as it was sent
        self.newly_typed = False
        self.first = True
        self.results = 0
        self.failures = 0
        self._failing = True  # every result so far has failed

    def read(self, newest_first: Iterator[Glimpse]) -> None:
        at_end = True  # no assistant message lies between here and the end
        replied = False  # the message after this one is the assistant's
        started = False  # False while passing over a prefilled reply
        for message in newest_first:
            role = message.role
            if role == "assistant":
                if started:
                    at_end, replied = False, True
            elif role == "tool":
                started = True
                if at_end or self._failing:
                    self._count(has_failed(message), at_end)
            elif role == "user":
                opening = message.texts[0] if message.texts else ""
                if opening.startswith(EXAMPLES_END):
                    return
                if replied and not opening.startswith(STAGED):
                    self.first = False
                if opening.startswith(COMPLAINTS):
                    self._count(True, at_end)
                elif not opening.startswith(STAGED):
                    self._take(message.texts, at_end, newest=not started)
                started, replied = True, False
                if len(self.prompts) >= MAX_PROMPTS and not self.first:
                    return
        if replied:
            self.first = False

    def _count(self, failed: bool, at_end: bool) -> None:
        self.results += at_end
        self.failures += failed and self._failing
        self._failing &= failed and self.failures < MAX_FAILURES

    def _take(self, texts: tuple[str, ...], at_end: bool, *, newest: bool) -> None:
        if newest and texts:
            self.last_text = texts[-1].lstrip()
        if len(self.prompts) < MAX_PROMPTS and (text := typed_text(texts, newest=newest)):
            self.prompts.append(text)
            self.newly_typed |= at_end and not self.results
            self._failing = False  # the person has seen those failures and moved on
