"""A child process on the event loop: its output as lines, its exit in words, and its end."""

import asyncio
import signal
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Final, cast

from autovane_router.sidecar import tether

_STDOUT: Final = 1
_LONGEST_LINE: Final = 4000
_LAST_WORDS_SECONDS: Final = 0.2


class Process(asyncio.SubprocessProtocol):
    """We signal a child only through this handle, never by a stored pid, a name or a port."""

    def __init__(
        self, on_line: Callable[[str], None], on_stdout: Callable[[bytes], None] | None = None
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._on_line = on_line
        self._on_stdout = on_stdout
        self._unfinished = {1: b"", 2: b""}
        self._transport: asyncio.SubprocessTransport | None = None
        self.pid: int | None = None
        self.ended: asyncio.Future[int] = self._loop.create_future()  # the exit status

    async def spawn(
        self, command: Sequence[str], folder: Path, environment: Mapping[str, str]
    ) -> None:
        await self._loop.subprocess_exec(
            lambda: self, *command, cwd=folder, env=environment, **tether.spawn_options()
        )

    def send(self, data: bytes) -> None:
        if not self._stdin.is_closing():
            self._stdin.write(data)

    async def stop(self, grace: float) -> None:
        """Closes stdin, waits, then kills. The kill happens even if this is cancelled."""
        if self._transport is None:
            return
        try:
            self._stdin.close()
            await asyncio.wait([self.ended], timeout=grace)
        finally:
            if self._transport.get_returncode() is None:
                tether.kill_family(self._transport.get_pid())
        await asyncio.wait([self.ended])

    def describe_end(self) -> str:
        status = self.ended.result()
        if status >= 0:
            return f"exited with status {status}"
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self._stdin = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))
        self.pid = self._transport.get_pid()
        tether.adopt(self.pid)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == _STDOUT and self._on_stdout:
            self._on_stdout(data)
            return
        *lines, unfinished = (self._unfinished[fd] + data).split(b"\n")
        self._unfinished[fd] = unfinished[:_LONGEST_LINE]
        for line in lines:
            if text := line[:_LONGEST_LINE].decode(errors="replace").rstrip():
                self._on_line(text)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if self._unfinished.get(fd):
            self.pipe_data_received(fd, b"\n")

    def process_exited(self) -> None:
        # Its last lines may still be in the pipes, but a grandchild could hold those open.
        self._loop.call_later(_LAST_WORDS_SECONDS, self._finish)

    def connection_lost(self, exc: Exception | None) -> None:
        self._finish()

    def _finish(self) -> None:
        if self._transport and not self.ended.done():
            self.ended.set_result(self._transport.get_returncode() or 0)
            self._transport.close()
