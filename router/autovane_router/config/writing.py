"""Putting changed settings into the text of settings.toml, and leaving the rest as it is."""

from collections.abc import Callable, Mapping
from typing import Any

import tomlkit
from msgspec import Struct

from autovane_router.config.headings import lift_headings, restore_headings
from autovane_router.config.reading import read_provider
from autovane_router.config.settings import FORMAT_VERSION, Model, Provider, Settings
from autovane_router.config.values import plain_fields, read_value, spelling

# tomlkit has four classes of table, for headed, inline, dotted and scattered ones.
Table = Any

_NEW_FILE = f"""\
# Autovane's settings. Changes apply as soon as you save, and your comments are kept.
version = {FORMAT_VERSION}
"""


def rewrite(text: str, old: Settings, new: Settings) -> str:
    """`old` is what `text` reads as."""
    text, headings = lift_headings(text if text.strip() else _NEW_FILE)
    document = tomlkit.parse(text)
    _put(document, _changes(old, new))
    if changes := _changes(old.auto, new.auto):
        _put(_table(document, "auto"), changes)
    if overrides := _difference(old.auto.overrides, new.auto.overrides):
        lowered = {tier.lower(): ref for tier, ref in overrides.items()}
        _put(_table(_table(document, "auto"), "overrides"), lowered)
    for name, provider in _difference(old.providers, new.providers).items():
        _write_provider(_table(document, "providers", group=True), name, provider)
    for ref, model in _difference(old.models, new.models).items():
        _write_model(_table(document, "models", group=True), ref, old.models.get(ref), model)
    if aliases := _difference(old.aliases, new.aliases):
        _put(_table(document, "aliases"), aliases, alike=str.strip)
    return restore_headings(tomlkit.dumps(document), headings)


def _write_provider(providers: Table, name: str, provider: Provider | None) -> None:
    if provider is None:
        _put(providers, {name: None}, alike=str.strip)
        return
    table = _table(providers, name, alike=str.strip)
    if not _stated(table).get("kind"):
        table["kind"] = provider.kind
    # The first three decide what the others default to, so each is read back before the next.
    for key in ("kind", "preset", "base_url", *plain_fields(Provider)):
        stated = _stated(table)
        if key == "kind" and stated["kind"] != provider.kind:
            _put(table, {"kind": provider.kind, "preset": None, "base_url": None})
        elif getattr(read_provider(name, stated), key) != getattr(provider, key):
            _put(table, {key: getattr(provider, key)})


def _stated(table: Table) -> dict[str, Any]:
    written = table.unwrap()
    return {
        key: read_value(Provider, key, written[found])
        for key in plain_fields(Provider)
        if (found := _key(written, key, spelling)) in written
    }


def _write_model(models: Table, ref: str, old: Model | None, new: Model | None) -> None:
    def alike(name: str) -> str:
        provider, _, model_id = name.partition("/")
        return f"{provider.strip().lower()}/{model_id.strip()}"

    if new is None:
        _put(models, {ref: None}, alike)
    else:
        _put(_table(models, ref, alike=alike), _changes(old or Model(ref=ref), new))


def _changes(old: Struct, new: Struct) -> dict[str, Any]:
    values = {key: getattr(new, key) for key in plain_fields(type(new))}
    return {key: value for key, value in values.items() if value != getattr(old, key)}


def _difference(old: Mapping[Any, Any], new: Mapping[Any, Any]) -> dict[str, Any]:
    """The changed entries, with None for a removed one."""
    return {key: new.get(key) for key in {**old, **new} if old.get(key) != new.get(key)}


def _key(table: Table, key: str, alike: Callable[[str], str]) -> str:
    """The key as the file already spells it."""
    if key in table:
        return key
    wanted = alike(key)
    return next((written for written in table if alike(written) == wanted), key)


def _table(
    parent: Table, name: str, *, alike: Callable[[str], str] = spelling, group: bool = False
) -> Table:
    key = _key(parent, name, alike)
    if key not in parent:
        parent[key] = tomlkit.table(is_super_table=True) if group else {}
    return parent[key]


def _put(table: Table, values: Mapping[str, Any], alike: Callable[[str], str] = spelling) -> None:
    for name, value in values.items():
        key = _key(table, name, alike)
        if value is not None:
            table[key] = value
        elif key in table:
            del table[key]
