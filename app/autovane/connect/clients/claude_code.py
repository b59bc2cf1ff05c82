"""Claude Code: settings.json."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Final

from autovane.connect.client import (
    USUAL_OUTPUT,
    Client,
    Endpoint,
    Reader,
    Setting,
    folder_from,
    mentions,
    settings_in,
)
from autovane.connect.formats.tree import ABSENT, get

_FILE: Final = "settings.json"
_MOVED_BY: Final = "CLAUDE_CONFIG_DIR"
_CREDENTIALS: Final = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY")
# Left from another gateway or cloud, these would name unknown models or go around Autovane.
_OTHER_MODEL: Final = re.compile(r"ANTHROPIC_DEFAULT_(\w+_)?MODEL|CLAUDE_CODE_SUBAGENT_MODEL")
_OTHER_CLOUD: Final = re.compile(r"CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY)")


def _settings(folder: Path, endpoint: Endpoint, read: Reader) -> list[Setting]:
    theirs = read(folder / _FILE, "json")
    main, small = endpoint.route("auto"), endpoint.route("auto-small")
    env = {}
    for name in their_env if isinstance(their_env := get(theirs, ["env"]), dict) else ():
        if _OTHER_MODEL.fullmatch(name) and not str(their_env[name]).startswith("claude-"):
            env[name] = main
        elif _OTHER_CLOUD.fullmatch(name):
            env[name] = "0"
        elif name == "ANTHROPIC_SMALL_FAST_MODEL":
            env[name] = small
    env |= {
        "ANTHROPIC_BASE_URL": endpoint.url,
        # Unlike the top-level `model`, this also holds when a conversation is resumed.
        "ANTHROPIC_MODEL": main,
        "ANTHROPIC_DEFAULT_HAIKU_MODEL": small,
        # The picker lists only Claude's own names unless it is given one.
        "ANTHROPIC_CUSTOM_MODEL_OPTION": main,
        "ANTHROPIC_CUSTOM_MODEL_OPTION_NAME": "Autovane",
        "CLAUDE_CODE_MAX_CONTEXT_TOKENS": str(endpoint.window),
        "CLAUDE_CODE_GATEWAY_HINT_HEADERS": "1",
        # That line of the system prompt would defeat other providers' prompt caches.
        "CLAUDE_CODE_ATTRIBUTION_HEADER": "0",
        # Only Anthropic's servers judge actions; with this Claude Code asks a model itself.
        "CLAUDE_CODE_AUTO_MODE_SERVER": "0",
    }
    if endpoint.max_output < USUAL_OUTPUT:
        env["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = str(endpoint.max_output)
    if endpoint.private:
        env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
    values: dict[str, object] = {"apiKeyHelper": endpoint.shell_command("token")}
    values |= {f"env.{name}": value for name, value in env.items()}
    if get(theirs, ["statusLine"]) is ABSENT:
        pill = endpoint.shell_command("pill")
        values["statusLine"] = {"type": "command", "command": pill}
    # /model saves its pick here. Owning the key keeps `auto` from outliving the connection.
    picked = Setting(folder / _FILE, "json", ("model",), main, needed=False)
    return [picked, *settings_in(folder / _FILE, "json", values)]


def _notes(folder: Path, endpoint: Endpoint, read: Reader) -> Iterator[str]:
    if get(read(folder / _FILE, "json"), ["statusLine"]) is not ABSENT:
        yield (
            "Your status line stays as it is. To see in it which model answered, pipe its input "
            f"to: {endpoint.shell_command('pill')}"
        )
    # Overriding these would copy the person's keys into our record.
    keys = (get(read(folder / _FILE, "json"), ["env", name]) for name in _CREDENTIALS)
    if all(key is not ABSENT and key for key in keys):
        yield (
            f"Your settings hold both {' and '.join(_CREDENTIALS)}, which leaves no header for "
            "Autovane's token. Remove one of them, or its requests will be refused."
        )
    if endpoint.private:
        yield "Claude Code itself still asks Anthropic about each web address it fetches."


def _subscribed(folder: Path) -> bool:
    # On macOS the login itself is in the keychain, but the account is named in .claude.json.
    states = (folder / ".claude.json", folder.with_name(".claude.json"))
    named = any(mentions(state, '"oauthAccount"') for state in states)
    return named or mentions(folder / ".credentials.json", '"claudeAiOauth"')


CLIENT = Client(
    name="claude-code",
    label="Claude Code",
    program="claude",
    folder=lambda: folder_from(_MOVED_BY, ".claude"),
    moved_by=_MOVED_BY,
    settings=_settings,
    aliases={"claude-*haiku*": "auto-small", "claude-*": "auto"},
    subscribed=_subscribed,
    notes=_notes,
)
