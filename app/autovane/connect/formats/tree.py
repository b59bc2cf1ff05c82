"""Addressing a value inside nested tables and lists."""

from collections.abc import Sequence
from typing import Any, Final

Keys = Sequence[str | int]  # an index one past the end of a list appends

ABSENT: Final[Any] = object()


def get(tree: Any, keys: Keys) -> Any:
    for key in keys:
        if isinstance(key, int):
            tree = tree[key] if isinstance(tree, list) and key < len(tree) else ABSENT
        else:
            tree = tree.get(key, ABSENT) if isinstance(tree, dict) else ABSENT
    return tree


def put(tree: Any, keys: Keys, value: Any) -> None:
    """The parent must exist. ABSENT deletes."""
    parent, key = get(tree, keys[:-1]), keys[-1]
    if value is ABSENT:
        del parent[key]
    elif isinstance(parent, list) and key == len(parent):
        parent.append(value)
    else:
        parent[key] = value


def nest(keys: Keys, value: Any) -> Any:
    """`value` inside new containers for `keys`."""
    for key in reversed(keys):
        value = [value] if isinstance(key, int) else {key: value}
    return value
