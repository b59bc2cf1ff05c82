"""From evidence to where the lines between the tiers should lie."""

from collections.abc import Sequence
from math import sqrt
from typing import Annotated, Final

from msgspec import Meta, Struct

from autovane_router.learning.evidence import LINES, STEPS, Evidence, combined

# Distances are in bins of 0.025. A positive shift raises a line, so turns go to cheaper tiers.
MOST_LINE_SHIFT: Final = 3
MOST_KIND_SHIFT: Final = 10
_KIND_SHIFT_A_DAY: Final = 2
_REACH: Final = 5  # how far from a line a turn still speaks about it
_UNMOVED: Final = (0,) * len(LINES)
_BAND: Final = STEPS // (len(LINES) + 1)

ODDS: Final = 2.0  # by how many times one complaint must outweigh the other
_SURE: Final = 2.0  # standard deviations
_SERVED_ENOUGH: Final = 8
_IDLE_PRIOR: Final = 20  # quiet turns assumed at the start, so that a few votes make no habit

LineShift = Annotated[int, Meta(ge=-MOST_LINE_SHIFT, le=MOST_LINE_SHIFT)]
KindShift = Annotated[int, Meta(ge=-MOST_KIND_SHIFT, le=MOST_KIND_SHIFT)]


class Calibration(Struct, frozen=True):
    """How far each line lies from its usual place."""

    shifts: tuple[LineShift, ...] = _UNMOVED
    kinds: dict[str, tuple[KindShift, ...]] = {}  # on top of those; only kinds that have moved

    def __post_init__(self) -> None:
        if any(len(each) != len(LINES) for each in (self.shifts, *self.kinds.values())):
            raise ValueError("one shift is needed for each line")

    def lines(self, kind: str | None = None) -> list[int]:
        own = self.kinds.get(kind, _UNMOVED) if kind else _UNMOVED
        return list(map(sum, zip(LINES, self.shifts, own, strict=True)))

    def rank(self, step: int, kind: str | None = None) -> int:
        return sum(step >= line for line in self.lines(kind))


def around(line: int) -> range:
    return range(line - _REACH, line + _REACH)


def calibrate(current: Calibration, evidence: Evidence) -> Calibration:
    """One day's move towards what the evidence supports, which with none is no shift at all."""
    judge = _Judge(evidence)
    shifts = tuple(
        _towards(shift, judge.best_shift([(rank, LINES[rank])], None, MOST_LINE_SHIFT), 1)
        for rank, shift in enumerate(current.shifts)
    )
    lines = list(enumerate(Calibration(shifts).lines()))
    kinds = {}
    # An engine that names no kinds calls everything "other", which the lines already cover.
    for kind in sorted({cell.kind for cell, _ in evidence} - {"other"} | set(current.kinds)):
        best = judge.best_shift(lines, kind, MOST_KIND_SHIFT)
        moved = []
        for rank, shift in enumerate(current.kinds.get(kind, _UNMOVED)):
            tried = evidence.served(rank, range(STEPS), kind).turns >= _SERVED_ENOUGH
            moved.append(_towards(shift, best if tried else min(best, 0), _KIND_SHIFT_A_DAY))
        if any(moved):
            kinds[kind] = tuple(moved)
    return Calibration(shifts, kinds)


def _towards(value: int, goal: int, most: int) -> int:
    return value + max(-most, min(most, goal - value))


class _Judge:
    """Weighs "too weak" just under a line against "overkill" just over it.

    People also complain where another tier would change nothing. That habit is measured on the
    turns furthest from each complaint, and only what exceeds it counts.
    """

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        ranks = range(len(LINES) + 1)
        middles = [rank * _BAND + _BAND // 2 for rank in ranks]
        easy = combined(evidence.served(rank, range(middles[rank])) for rank in ranks)
        hard = combined(
            evidence.served(rank, range(middles[rank] if rank else 0, STEPS)) for rank in ranks
        )
        self._idle_weak = easy.too_weak / (easy.turns + _IDLE_PRIOR)
        self._idle_overkill = hard.overkill / (hard.turns + _IDLE_PRIOR)

    def best_shift(self, lines: Sequence[tuple[int, int]], kind: str | None, most: int) -> int:
        """The furthest that the lines, each given with the rank under it, may safely move."""
        leanings = {shift: self._leaning(lines, shift, kind) for shift in range(1 - most, most)}
        if dearer := [shift for shift, way in leanings.items() if way < 0 and shift <= 0]:
            return min(dearer) - 1
        cheaper = [shift for shift, way in leanings.items() if way > 0 and shift >= 0]
        return max(cheaper, default=-1) + 1

    def _leaning(self, lines: Sequence[tuple[int, int]], shift: int, kind: str | None) -> int:
        """1 if lines shifted so far should go on up, -1 if down, 0 if the evidence cannot say."""
        served = self._evidence.served
        under = combined(served(rank, around(line + shift), kind) for rank, line in lines)
        over = combined(served(rank + 1, around(line + shift), kind) for rank, line in lines)
        weak = max(0, under.too_weak - self._idle_weak * under.turns)
        overkill = max(0, over.overkill - self._idle_overkill * over.turns)
        # The side that served fewer turns had fewer chances to be complained of.
        chances = min(2, max(0.5, (over.turns + 1) / (under.turns + 1)))
        doubt = _SURE * sqrt(under.too_weak * chances**2 + over.overkill + 1)
        if weak * chances - ODDS * overkill > doubt:
            return -1
        return int(overkill - ODDS * weak * chances > doubt)
