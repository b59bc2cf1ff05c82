"""Edits TOML with tomlkit, which keeps comments and order."""

import tomllib
from collections import Counter
from contextlib import suppress
from typing import Any

import tomlkit

from autovane.connect.formats import tree

parse = tomllib.loads


def put(text: str, keys: tree.Keys, value: Any) -> str:
    if text and not text.endswith("\n"):
        text += "\n"
    if not isinstance(value, dict):
        return _put(text, keys, value)
    with suppress(ValueError):
        headed, expected = _put(text, keys, value), parse(text)
        tree.put(expected, keys, value)
        if parse(headed) == expected:
            return headed
    # Inside an inline table, or among dotted keys, a [header] cannot stand.
    inline = tomlkit.inline_table()
    inline.update(value)
    return _put(text, keys, inline)


def _put(text: str, keys: tree.Keys, value: Any) -> str:
    document = tomlkit.parse(text)
    tree.put(document, keys, value)
    return _with_comments_kept(text.splitlines(True), document.as_string().splitlines(True))


def _with_comments_kept(before: list[str], after: list[str]) -> str:
    """tomlkit drops with a table the comments under it, which introduce the next one."""
    gone = Counter(before) - Counter(after)
    comments = [line for line in before if line in gone and line.lstrip().startswith("#")]
    spot = len(after)
    while spot and before and after[spot - 1] == before.pop():
        spot -= 1
    return "".join([*after[:spot], *dict.fromkeys(comments), *after[spot:]])
