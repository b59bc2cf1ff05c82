"""A first choice of models, from a listing that may hold hundreds."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from autovane_router.config.settings import Model

# Routers, trial tiers, previews, specialists, and variants that take minutes to answer.
_SPECIAL = re.compile(
    r"(^|/)(auto$|lynkr-|ft:)|:(free|online|batch)|preview|\bexp\b|gpt-.*-(pro|chat|codex)\b"
    r"|cyber|healthcare|\blaw\b|rosalind|mythos|decision|gpt-oss"
)
_MAIN_LINES = re.compile(r"(^|/)(claude-|gpt-\d|gemini-\d|mistral-(small|medium|large))")
_VERSION = re.compile(r"\d{1,9}(?!\d*[bkx])")  # not a size, like 70b or 8x22b
_DATE = re.compile(r"-(\d{4}-\d\d-\d\d|\d{8}|\d{4}|latest)$")


def propose(models: Sequence[Model], most: int = 4) -> list[Model]:
    """Current models that can call tools, spread from cheap to dear so that the tiers differ."""
    pool = _preferring(list(models), lambda model: model.tools)
    pool = _preferring(pool, lambda model: not model.remote)
    sized = sorted((model for model in pool if model.size), key=lambda model: model.size or 0)
    hosted = _current([model for model in pool if not model.size], most)
    hosted.sort(key=_price)
    # A local model only takes the easy turns while there are hosted ones, so one is enough.
    room = max(most - len(hosted), 1 if most > 1 else 0)
    local = sized[-1:] if room == 1 else _spread(sized, room)
    return local + _spread(hosted, most - len(local))


def _current(models: list[Model], most: int) -> list[Model]:
    by_provider = defaultdict(list)
    for model in models:
        by_provider[model.provider].append(model)
    current = []
    for offered in by_provider.values():
        if len(offered) > most:
            offered = _preferring(offered, lambda model: not _SPECIAL.search(_name(model)))
            offered = _preferring(offered, lambda model: model.input_price is not None)
            offered = _preferring(offered, lambda model: bool(_MAIN_LINES.search(_name(model))))
            offered = _newest(offered, most)
        current += offered
    return current


def _newest(models: list[Model], most: int) -> list[Model]:
    """The latest of each line, such as Sonnet or Flash, for each brand's latest lines."""
    brands: dict[str, dict[str, Model]] = defaultdict(dict)
    for model in sorted(models, key=lambda model: (_version(model), -len(model.id)), reverse=True):
        words = re.findall(r"[a-z]+", _DATE.sub("", _name(model))) or [""]
        brands[words[0]].setdefault(" ".join(words), model)
    return [model for lines in brands.values() for model in list(lines.values())[:most]]


def _name(model: Model) -> str:
    return (model.catalog_id or model.id).lower()


def _version(model: Model) -> list[int]:
    return [int(number) for number in _VERSION.findall(_DATE.sub("", _name(model)))]


def _price(model: Model) -> float:
    return math.inf if model.output_price is None else model.output_price


def _preferring(models: list[Model], wanted: Callable[[Model], bool]) -> list[Model]:
    return list(filter(wanted, models)) or models


def _spread(models: list[Model], count: int) -> list[Model]:
    if len(models) <= count:
        return models
    step = (len(models) - 1) / max(count - 1, 1)
    return [models[round(index * step)] for index in range(count)]
