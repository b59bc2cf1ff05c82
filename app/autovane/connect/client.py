"""What a client's module says about it, and what it is told about Autovane."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Final

from autovane.connect.formats.document import Format, read_text
from autovane_router.config.paths import Paths
from autovane_router.config.settings import Settings
from autovane_router.config.tokens import client_token
from autovane_router.errors import AutovaneError
from autovane_router.program import own_command
from autovane_router.routing.pool import Pool

USUAL_WINDOW: Final = 128_000
USUAL_OUTPUT: Final = 32_000


@dataclass(frozen=True)
class Setting:
    """A value that a connected client must have."""

    file: Path
    format: Format
    keys: tuple[str, ...]
    value: Any
    in_list: bool = False  # `keys` names a list, to which the value is added
    needed: bool = True  # False: the client works just as well once it has been changed


def settings_in(file: Path, format: Format, values: Mapping[str, Any]) -> list[Setting]:
    """A dot in a name goes one table down."""
    return [Setting(file, format, tuple(name.split(".")), value) for name, value in values.items()]


@dataclass(frozen=True)
class Endpoint:
    paths: Paths
    url: str
    token: str
    window: int
    private: bool

    @classmethod
    def of(cls, paths: Paths, settings: Settings, *, private: bool) -> "Endpoint":
        window = context_window(settings, private=private)
        return cls(paths, settings.url, client_token(paths), window, private)

    @property
    def max_output(self) -> int:
        """A model must have room for the reply too, so a small window gets a small limit."""
        return min(USUAL_OUTPUT, self.window // 4)

    def route(self, name: str) -> str:
        return "auto:private" if self.private else name

    def command(self, *arguments: str) -> list[str]:
        # The client is started without our environment.
        moved = os.environ.get("AUTOVANE_HOME", "").strip()
        return [*own_command(), *arguments, *(["--home", str(self.paths.config)] if moved else [])]

    def shell_command(self, *arguments: str) -> str:
        words = self.command(*arguments)
        if sys.platform != "win32":
            return shlex.join(words)
        # Both cmd and Git Bash, either of which may run it, read this form.
        words = [word.replace("\\", "/") for word in words]
        return " ".join(word if shlex.quote(word) == word else f'"{word}"' for word in words)


def context_window(settings: Settings, *, private: bool) -> int:
    """The client must compact while the models for hard turns still have room.

    The cheaper tiers do not count: a turn that outgrows one of them simply moves up.
    """
    lineup = Pool(settings, {}).lineup(private or settings.auto.private)
    picks = lineup.table.picks
    refs = [picks["COMPLEX"].model, picks["REASONING"].model] if picks else lineup.default[:1]
    return min((settings.models[ref].context or USUAL_WINDOW for ref in refs), default=USUAL_WINDOW)


# The data of a file as it would be without our changes; None if there is no such file.
Reader = Callable[[Path, Format], Any]


@dataclass(frozen=True, kw_only=True)
class Client:
    name: str
    label: str
    program: str
    folder: Callable[[], Path]  # where it keeps its settings
    moved_by: str = ""  # the variable that moves that folder
    traces: tuple[str, ...] = ("",)  # in that folder; any of them shows that it has been used
    settings: Callable[[Path, Endpoint, Reader], Iterable[Setting]]
    aliases: Mapping[str, str] = field(default_factory=dict)  # for names it sends regardless
    subscribed: Callable[[Path], bool] = lambda folder: False
    notes: Callable[[Path, Endpoint, Reader], Iterable[str]]

    def wanted_aliases(self, theirs: Iterable[str], *, private: bool) -> dict[str, str]:
        """The narrowest alias wins, so privacy must also take the person's narrower ones."""
        narrower = (
            name
            for name in theirs
            if private and any(fnmatchcase(name.lower(), ours) for ours in self.aliases)
        )
        return {**dict.fromkeys(narrower, "auto"), **self.aliases}

    def is_installed(self) -> bool:
        # An app started from a launcher often lacks the shell's PATH.
        used = any(os.access(self.folder() / trace, os.F_OK) for trace in self.traces)
        return used or shutil.which(self.program) is not None


def folder_from(variable: str, default: str) -> Path:
    named = os.environ.get(variable, "").strip()
    return Path(named).expanduser().absolute() if named else Path.home() / default


def mentions(file: Path, text: str) -> bool:
    """For a file that the client alone writes, and that we need not understand."""
    try:
        return text in (read_text(file) or "")
    except AutovaneError:
        return False
