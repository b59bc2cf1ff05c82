"""Item ids that we make up. OpenAI would look them up in vain, so they must be recognisable."""

from typing import Final

from autovane_router.protocols.reply import new_id

_MARK: Final = "_av0"  # OpenAI's own ids are hexadecimal


def item_id(prefix: str) -> str:
    return new_id(prefix + _MARK)


def is_ours(item: str | None) -> bool:
    return item is not None and _MARK in item
