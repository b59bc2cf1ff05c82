"""The model names that clients may ask for."""

from fnmatch import fnmatchcase
from typing import Final

from msgspec import Struct

from autovane_router.config.settings import POLICIES, Settings
from autovane_router.routing.decision import Method

ROUTES: Final = {
    "auto": "The policy chosen in Settings",
    "auto:tiers": "The cheapest model that is up to the prompt",
    "auto:balanced": "Smart Auto, weighing speed and strength alike",
    "auto:fast": "Smart Auto, favouring speed",
    "auto:quality": "Smart Auto, favouring strength",
    "auto:private": "Smart Auto among local models only",
    "auto-review": "Code review",
    "auto-edit": "Inline edits",
    "auto-small": "Completions, titles and commit messages: the fast model",
}


class Route(Struct, frozen=True):
    """What a name means under the present settings."""

    method: Method
    private: bool = False
    model: str | None = None  # for the method "direct"


def resolve(name: str, settings: Settings) -> Route | None:
    name = name.strip()
    if route := _own_name(name, settings):
        return route
    lowered = name.lower()
    patterns = [each for each in settings.aliases if fnmatchcase(lowered, each.lower())]
    if not patterns:
        return None
    most_specific = max(patterns, key=lambda each: (len(each.replace("*", "")), "*" not in each))
    return _own_name(settings.aliases[most_specific], settings)


def _own_name(name: str, settings: Settings) -> Route | None:
    if name in settings.models:
        return Route("direct", model=name)
    auto = settings.auto
    name = name.lower()
    if name not in ROUTES:
        return None
    if name == "auto-small":
        return Route("small")
    policy = next((each for each in POLICIES if name == f"auto:{each}"), auto.policy)
    unrouted = name in ("auto-review", "auto-edit") and not auto.route_review_and_edits
    method: Method = policy if auto.enabled and not unrouted else "default"
    return Route(method, private=name == "auto:private")
