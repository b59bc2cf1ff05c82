"""The state of the service, as the window, the tray and the CLI show it."""

from typing import Literal

from msgspec import Struct

from autovane_router.config.settings import Engine

State = Literal["off", "not-installed", "installing", "starting", "healthy", "degraded", "error"]


class RouterStatus(Struct, frozen=True, kw_only=True):
    state: State
    reason: str  # a sentence that a person can act on
    engine: Engine
    restarts: int = 0
    router_pid: int | None = None


class Status(RouterStatus, frozen=True, kw_only=True):
    url: str  # without /v1
    window: bool = False  # False under `autovane serve`
    not_routing: str | None = None  # why `auto` uses the default model: "router starting…"
    problems: tuple[str, ...] = ()  # a broken settings file, a locked keyring, a full disk
    running_replies: int = 0
    last_route: str | None = None  # the latest pill
