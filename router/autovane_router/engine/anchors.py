"""Judges a prompt's embedding by the example prompts that it is near."""

import pkgutil
from collections.abc import Sequence
from math import hypot, log
from operator import mul, sub
from statistics import fmean
from typing import Final

from msgspec import json
from msgspec.structs import replace

from autovane_router.engine.model import softmax
from autovane_router.engine.scorer import Thread
from autovane_router.verdict import TIERS, Tier

Vector = Sequence[float]

_WEIGHT: Final = 0.6  # in logits, for a prompt as near to a tier as that tier's own examples are


def examples() -> list[list[str]]:
    """For each tier in order."""
    content = pkgutil.get_data("autovane_resources", "anchors.json") or b""
    by_tier = json.decode(content, type=dict[Tier, list[str]])
    return [by_tier[tier] for tier in TIERS]


class Anchors:
    """Measured from the examples' centre and by their spread, which differ between encoders."""

    def __init__(self, by_tier: Sequence[Sequence[Vector]]) -> None:
        centres = [_mean([_unit(vector) for vector in vectors]) for vectors in by_tier]
        self._middle = _mean(centres)
        self._directions = [list(map(sub, centre, self._middle)) for centre in centres]
        self._spread = fmean(hypot(*direction) ** 2 for direction in self._directions)
        if self._spread < 1e-9:
            raise ValueError("the model gives every prompt the same embedding")

    def nearness(self, vector: Vector) -> list[float]:
        """To each tier: 0 is the average, and 1 is typical of the tier's own examples."""
        offset = [x - middle for x, middle in zip(_unit(vector), self._middle, strict=True)]
        return [sum(map(mul, offset, one)) / self._spread for one in self._directions]


def blend(thread: Thread, nearness: Sequence[float]) -> Thread:
    if thread.task is None:
        return thread
    both = zip(thread.task.tiers, nearness, strict=True)
    tiers = softmax([log(max(chance, 1e-9)) + _WEIGHT * near for chance, near in both])
    return replace(thread, task=replace(thread.task, tiers=tiers))


def _unit(vector: Vector) -> list[float]:
    length = hypot(*vector) or 1
    return [x / length for x in vector]


def _mean(vectors: Sequence[Vector]) -> list[float]:
    return list(map(fmean, zip(*vectors, strict=True)))
