"""The one interface that the supervisor has to a running engine."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Executor
from pathlib import Path
from typing import ClassVar, Final, TypeVar

from autovane_router.errors import AutovaneError
from autovane_router.sidecar.config import SidecarConfig, Timing
from autovane_router.sidecar.logs import Log
from autovane_router.sidecar.process import Process
from autovane_router.verdict import Extract, Verdict

T = TypeVar("T")

# After a stall of our own, timers run before the answers that arrived meanwhile are read.
SECOND_LOOK_SECONDS: Final = 0.02


class NotInstalledError(AutovaneError):
    """The engine is not on this machine."""


class CrashError(Exception):
    """A failure that a restart may cure. The message completes "The router …"."""


class Child(ABC):
    """One run of an engine. A subclass supplies the program and the wire."""

    label: ClassVar[str]
    process: Process

    def __init__(
        self, config: SidecarConfig, folder: Path, log: Log, files: Executor, timing: Timing
    ) -> None:
        self._config = config
        self._folder = folder
        self._log = log
        self._files = files
        self._loop = asyncio.get_running_loop()
        self._patience = timing.slow_answer if self._is_slow() else timing.answer
        self._asked = 0
        self._waiting: dict[int, tuple[asyncio.Future[Verdict | None], float]] = {}
        self._timer: asyncio.TimerHandle | None = None
        self.late = asyncio.Event()  # set by a missed deadline, cleared by a good probe
        self._prepare()

    @staticmethod
    @abstractmethod
    def variables(config: SidecarConfig) -> dict[str, str]:
        """What the settings put in the .env."""

    @abstractmethod
    async def launch(self) -> None:
        """Writes the .env and starts the program. An AutovaneError needs a person to act."""

    @abstractmethod
    async def probe(self) -> None:
        """Returns once our own child has answered, however long that takes."""

    @abstractmethod
    def _prepare(self) -> None:
        """Sets `process`, not yet spawned, and the wire's own state."""

    @abstractmethod
    def _is_slow(self) -> bool: ...

    @abstractmethod
    def _send(self, number: int, extract: Extract) -> None:
        """Sends a question, whose reply goes to `_answer`."""

    async def explain_end(self) -> str:
        return self.process.describe_end()

    def ask(self, extract: Extract) -> asyncio.Future[Verdict | None]:
        """Resolves by the deadline. One timer serves all questions, to keep each one cheap."""
        self._asked += 1
        self._send(self._asked, extract)
        answer: asyncio.Future[Verdict | None] = self._loop.create_future()
        self._waiting[self._asked] = (answer, self._loop.time() + self._patience)
        if self._timer is None:
            self._timer = self._loop.call_later(self._patience, self._look_again)
        return answer

    async def stop(self, grace: float) -> None:
        """With any grace, lets the questions already asked be answered first."""
        try:
            if grace and self._waiting:
                await asyncio.wait([answer for answer, _ in self._waiting.values()])
        finally:
            for number in list(self._waiting):
                self._answer(number, None)
            if self._timer:
                self._timer.cancel()
            await self.process.stop(grace)

    def _answer(self, number: int, verdict: Verdict | None) -> None:
        waiting = self._waiting.pop(number, None)
        if waiting and not waiting[0].done():
            waiting[0].set_result(verdict)

    def _look_again(self) -> None:
        self._timer = self._loop.call_later(SECOND_LOOK_SECONDS, self._expire, self._loop.time())

    def _expire(self, now: float) -> None:
        self._timer = None
        for number, (_, deadline) in list(self._waiting.items()):
            if deadline > now:
                self._timer = self._loop.call_at(deadline, self._look_again)
                return
            self._answer(number, None)
            self.late.set()

    async def _on_disk(self, work: Callable[[], T]) -> T:
        """One thread does it all in order, so a cancelled start cannot overwrite a later one."""
        return await self._loop.run_in_executor(self._files, work)
