"""Codex: config.toml, and hooks.json for the pill."""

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

# Codex files each conversation under its provider's name, so this must never change.
PROVIDER: Final = "autovane"
_FILE: Final = "config.toml"
_MOVED_BY: Final = "CODEX_HOME"


def _settings(folder: Path, endpoint: Endpoint, read: Reader) -> list[Setting]:
    program, *arguments = endpoint.command("token")
    values = {
        "model": endpoint.route("auto"),
        "review_model": endpoint.route("auto-review"),
        "model_provider": PROVIDER,
        "model_context_window": endpoint.window,
        # A hosted tool in every request would rule out every provider but OpenAI.
        "web_search": "disabled",
        f"model_providers.{PROVIDER}": {
            "name": "Autovane",
            "base_url": f"{endpoint.url}/v1",
            "wire_api": "responses",
            # Autovane has already tried every model by the time a request fails.
            "request_max_retries": 0,
            "stream_max_retries": 2,
            "auth": {"command": program, "args": arguments},
        },
    }
    pill = {"type": "command", "command": endpoint.shell_command("pill", "--hook"), "timeout": 10}
    hook = {"hooks": [pill]}
    # The profile in use wins over the top of the file, and would lead around Autovane.
    theirs = read(folder / _FILE, "toml")
    profile = get(theirs, ["profile"])
    in_profile = [
        Setting(folder / _FILE, "toml", ("profiles", profile, name), value)
        for name, value in values.items()
        if isinstance(profile, str) and get(theirs, ["profiles", profile, name]) is not ABSENT
    ]
    return [
        *settings_in(folder / _FILE, "toml", values),
        *in_profile,
        Setting(folder / "hooks.json", "json", ("hooks", "Stop"), hook, in_list=True),
    ]


def _notes(folder: Path, endpoint: Endpoint, read: Reader) -> Iterator[str]:
    yield (
        "Codex lists past conversations by provider, so earlier ones are hidden while it is "
        "connected. Nothing is deleted: they are back when you disconnect."
    )
    yield "Codex will ask once whether to trust the hook that shows which model answered."
    yield "Web search is switched off, because only OpenAI can serve it."
    if get(read(folder / _FILE, "toml"), ["profiles"]) is not ABSENT:
        yield "A profile that you choose with -p keeps its own model and provider."


CLIENT = Client(
    name="codex",
    label="Codex",
    program="codex",
    folder=lambda: folder_from(_MOVED_BY, ".codex"),
    moved_by=_MOVED_BY,
    settings=_settings,
    subscribed=lambda folder: mentions(folder / "auth.json", '"refresh_token"'),
    notes=_notes,
)
