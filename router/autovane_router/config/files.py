"""Writing a file so that a crash leaves either the old content or the new."""

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from autovane_router.errors import AutovaneError

PRIVATE = 0o600


def write_atomically(path: Path, content: bytes, *, mode: int | None = None) -> None:
    """Follows a symlink. Without `mode`, a file keeps its own and a new one is private."""
    path = path.resolve()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if mode is None:
        mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else PRIVATE
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps other threads and processes out of a read, change and write of `path`."""
    from filelock import FileLock

    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock"), timeout=30):
            yield
    except OSError as error:
        cause = error.strerror or "another program holds its lock"
        remedy = "Check that its folder can be written to, and try again."
        raise AutovaneError(f"{path} could not be saved: {cause}. {remedy}") from None
