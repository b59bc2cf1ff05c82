"""An engine's log: written with rotation, and followed by the Logs window and the CLI."""

import os
import threading
import time
from concurrent.futures import Executor
from contextlib import suppress
from pathlib import Path
from typing import Final

from autovane_router.config.files import PRIVATE

ROTATE_AT_BYTES: Final = 1 << 20
OLD_FILES: Final = 2
_MOST_WAITING_LINES: Final = 5000
_TAIL_BYTES: Final = 256 << 10


def _rotated(path: Path, age: int) -> Path:
    return path.with_name(f"{path.name}.{age}") if age else path


class Log:
    """Takes lines without blocking. A full disk or a flood costs lines, never the router."""

    def __init__(self, path: Path, writer: Executor, secret: str) -> None:
        self._path = path
        self._writer = writer
        self._secret = secret
        self._waiting: list[str] = []
        self._lock = threading.Lock()

    def write(self, source: str, text: str) -> None:
        line = f"{time.strftime('%Y-%m-%d %H:%M:%S')} [{source}] {text}\n"
        with self._lock:
            if not self._waiting:
                self._writer.submit(self._flush)
            if len(self._waiting) < _MOST_WAITING_LINES:
                self._waiting.append(self.redact(line))

    def redact(self, text: str) -> str:
        return text.replace(self._secret, "[token]") if self._secret else text

    def _flush(self) -> None:
        with self._lock:
            lines, self._waiting = self._waiting, []
        with suppress(OSError):  # no file yet, or on Windows a reader has it open
            if self._path.stat().st_size >= ROTATE_AT_BYTES:
                self._rotate()
        with suppress(OSError):
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(PRIVATE)
            with self._path.open("ab") as file:
                file.write("".join(lines).encode(errors="replace"))

    def _rotate(self) -> None:
        for age in reversed(range(OLD_FILES)):
            with suppress(FileNotFoundError):
                _rotated(self._path, age).replace(_rotated(self._path, age + 1))


class LogTail:
    """Follows a log across rotations, reading a bounded amount however large it grows."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._inode: int | None = None
        self._offset = 0

    def read(self) -> list[str]:
        """Blocking. The last lines at first, and afterwards the whole lines added since."""
        lines = []
        with suppress(OSError):
            previous = _rotated(self._path, 1)
            if previous.stat().st_ino == self._inode:
                lines += self._read_on(previous)
        with suppress(OSError):
            lines += self._read_on(self._path)
        return lines

    def _read_on(self, path: Path) -> list[str]:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            if status.st_ino != self._inode or status.st_size < self._offset:
                self._inode, self._offset = status.st_ino, 0
            start = max(self._offset, status.st_size - _TAIL_BYTES)
            file.seek(start)
            *lines, unfinished = file.read(_TAIL_BYTES).split(b"\n")
            if start > self._offset:
                lines = lines[1:]  # the jump landed inside a line
            self._offset = file.tell() - len(unfinished)
        return [line.decode(errors="replace").rstrip("\r") for line in lines]
