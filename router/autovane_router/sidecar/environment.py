"""What a child is given: a few harmless variables, and its own .env file."""

import string
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Final
from urllib.parse import quote

from autovane_router.config.files import PRIVATE, write_atomically
from autovane_router.program import child_environment

# An allow-list, because a provider key can hide under any name.
_HARMLESS: Final = frozenset(
    {"LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR", "LD_LIBRARY_PATH"}
    | {"SYSTEMROOT", "WINDIR", "COMSPEC", "PATHEXT", "TEMP", "TMP"}
)
# Between single quotes, Node's dotenv takes everything literally up to the next one.
_LITERAL: Final = string.punctuation.replace("'", "") + " "


def clean_environment(also: Collection[str] = ()) -> dict[str, str]:
    return {
        name: value
        for name, value in child_environment().items()
        if name.upper() in _HARMLESS or name.upper() in also
    }


def write_env_file(folder: Path, variables: Mapping[str, str]) -> None:
    lines = ["# Autovane writes this file each time it starts the engine; edits are lost."]
    lines += [f"{name}='{quote(value, safe=_LITERAL)}'" for name, value in variables.items()]
    write_atomically(folder / ".env", "\n".join([*lines, ""]).encode(), mode=PRIVATE)
