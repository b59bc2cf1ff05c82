"""Turns a reading into one score: the tier picks a band, and the gain a place within it."""

from bisect import bisect_right
from collections.abc import Sequence
from operator import mul
from typing import Final

from autovane_router.engine.model import Reading, sigmoid
from autovane_router.verdict import THRESHOLDS

_BANDS: Final = (0.0, *THRESHOLDS, 1.0)
# The step from easy to hard is the wide one. Each cut lies below the middle of its step, because
# a hard task on a weak model is the costlier mistake.
_LEVELS: Final = (0.1, 0.3, 0.7, 0.9)
_CUTS: Final = (0.1, 0.19, 0.47, 0.78, 0.9)
_GAIN_SHARE: Final = 0.75


def level(tiers: Sequence[float]) -> float:
    return sum(map(mul, tiers, _LEVELS))


def score_of(reading: Reading) -> float:
    at = level(reading.tiers)
    rank = bisect_right(_CUTS[1:-1], at)
    place = (at - _CUTS[rank]) / (_CUTS[rank + 1] - _CUTS[rank])
    return within(rank, _GAIN_SHARE * sigmoid(reading.gain) + (1 - _GAIN_SHARE) * place)


def within(rank: int, place: float) -> float:
    """The score at a place, from 0 to 1, in a tier's band. Rounding keeps it in the band."""
    low, high = _BANDS[rank], _BANDS[rank + 1]
    return low + (high - low) * (0.02 + 0.96 * place)
