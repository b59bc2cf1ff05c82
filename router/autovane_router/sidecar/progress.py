"""How far an install has come."""

from msgspec import Struct


class InstallProgress(Struct, frozen=True, kw_only=True):
    running: bool = False
    step: str = ""  # what is happening now, or how it ended
    lines: tuple[str, ...] = ()  # npm's latest output
    error: str | None = None
