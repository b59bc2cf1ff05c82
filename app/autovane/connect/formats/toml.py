"""Edits TOML with tomlkit, which keeps comments and order."""

import tomllib
from typing import Any

import tomlkit

from autovane.connect.formats import tree

parse = tomllib.loads


def put(text: str, keys: tree.Keys, value: Any) -> str:
    document = tomlkit.parse(text if text.endswith("\n") or not text else f"{text}\n")
    parent = tree.get(document, keys[:-1])
    if isinstance(value, dict) and isinstance(parent, tomlkit.items.InlineTable):
        table = tomlkit.inline_table()
        table.update(value)
        value = table
    tree.put(document, keys, value)
    return document.as_string()
