"""Turns a reading into one score: the tier picks a band, and the gain a place within it."""

from bisect import bisect_right
from operator import mul
from typing import Final

from autovane_router.engine.model import Reading, sigmoid
from autovane_router.verdict import THRESHOLDS

_BANDS: Final = (0.0, *THRESHOLDS, 1.0)
# The step from easy to hard is the wide one. Each cut lies below the middle of its step, because
# a hard task on a weak model is the costlier mistake.
_LEVELS: Final = (0.1, 0.3, 0.7, 0.9)
_CUTS: Final = (0.1, 0.19, 0.45, 0.78, 0.9)
_MOST_MEASURED: Final = 0.7  # the wording always keeps a say


def score_of(reading: Reading) -> float:
    worded = sum(map(mul, reading.tiers, _LEVELS))
    # A set problem's wording says little, so there the measured gain picks MEDIUM or COMPLEX.
    measured = 0.3 + 0.3 * sigmoid(1.5 * (reading.gain - 0.7))
    level = worded + _MOST_MEASURED * reading.exercise * (measured - worded)
    rank = bisect_right(_CUTS[1:-1], level)
    lean = (level - _CUTS[rank]) / (_CUTS[rank + 1] - _CUTS[rank]) - 0.5
    # Typed prompts have a gain near -1. Centred there, they reach both ends of a band, and it is
    # at the ends that learning moves the thresholds.
    return within(rank, sigmoid(0.8 * (reading.gain + 1) + (3 - 2.5 * reading.exercise) * lean))


def within(rank: int, place: float) -> float:
    """The score at a place, from 0 to 1, in a tier's band. Rounding keeps it in the band."""
    low, high = _BANDS[rank], _BANDS[rank + 1]
    return low + (high - low) * (0.002 + 0.996 * place)
