"""opencode: opencode.jsonc or opencode.json."""

from collections.abc import Iterator
from pathlib import Path
from typing import Final

from autovane.connect.client import (
    Client,
    Endpoint,
    Reader,
    Setting,
    folder_from,
    mentions,
    settings_in,
)
from autovane.connect.formats.tree import ABSENT, get

_PROVIDER: Final = "autovane"
_MOVED_BY: Final = "XDG_CONFIG_HOME"


def _file(folder: Path, read: Reader) -> Path:
    """It merges the two, and the one with comments wins."""
    commented = folder / "opencode.jsonc"
    return commented if read(commented, "jsonc") is not None else folder / "opencode.json"


def _settings(folder: Path, endpoint: Endpoint, read: Reader) -> Iterator[Setting]:
    file = _file(folder, read)
    theirs = read(file, "jsonc")
    main, small = endpoint.route("auto"), endpoint.route("auto-small")
    model = {
        "name": "Auto (private)" if endpoint.private else "Auto",
        "limit": {"context": endpoint.window, "output": endpoint.max_output},
        # Without these it replaces images with an error text.
        "modalities": {"input": ["text", "image"], "output": ["text"]},
    }
    values: dict[str, object] = {}
    if get(theirs, ["$schema"]) is ABSENT:
        # Otherwise opencode adds it, and disconnecting would leave the file changed.
        values["$schema"] = "https://opencode.ai/config.json"
    values |= {
        "model": f"{_PROVIDER}/{main}",
        "small_model": f"{_PROVIDER}/{small}",
        f"provider.{_PROVIDER}": {
            "npm": "@ai-sdk/openai-compatible",
            "name": "Autovane",
            "options": {
                "baseURL": f"{endpoint.url}/v1",
                "apiKey": f"{{file:{endpoint.paths.token.as_posix()}}}",
            },
            "models": {small: {"name": "Auto (small)"}, main: model},
        },
    }
    if endpoint.private:
        # An agent or a command may name a cloud model of its own.
        values["enabled_providers"] = [_PROVIDER]
    elif isinstance(get(theirs, ["enabled_providers"]), list):
        yield Setting(file, "jsonc", ("enabled_providers",), _PROVIDER, in_list=True)
    yield from settings_in(file, "jsonc", values)


def _notes(folder: Path, endpoint: Endpoint, read: Reader) -> Iterator[str]:
    yield "Disconnect before removing Autovane: opencode does not start without the token file."
    if endpoint.private:
        yield "Its other providers are switched off while it is connected privately."


def _subscribed(folder: Path) -> bool:
    return mentions(folder_from("XDG_DATA_HOME", ".local/share") / "opencode/auth.json", '"oauth"')


CLIENT = Client(
    name="opencode",
    label="opencode",
    program="opencode",
    folder=lambda: folder_from(_MOVED_BY, ".config") / "opencode",
    moved_by=_MOVED_BY,
    settings=_settings,
    subscribed=_subscribed,
    notes=_notes,
)
