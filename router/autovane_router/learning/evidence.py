"""What people thought of the tiers that served them, as counts with no turn in them."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Final

from msgspec import Meta, Struct

from autovane_router.ledger.record import Basis, Rating
from autovane_router.verdict import RANK, THRESHOLDS

STEPS: Final = 40  # scores are counted in this many bins, and lines move by whole bins
LINES: Final = tuple(round(threshold * STEPS) for threshold in THRESHOLDS)
_NEGLIGIBLE: Final = 0.05

Weight = Annotated[float, Meta(ge=0)]


class Tally(Struct, array_like=True):
    turns: Weight = 0
    too_weak: Weight = 0
    overkill: Weight = 0

    def vote(self, rating: Rating, weight: float) -> None:
        """A negative weight takes a vote back."""
        self.turns = max(self.turns, 1)
        if rating == "too weak":
            self.too_weak = max(0, self.too_weak + weight)
        else:
            self.overkill = max(0, self.overkill + weight)


class Cell(Struct, frozen=True, array_like=True):
    kind: str
    step: Annotated[int, Meta(ge=0, lt=STEPS)]
    rank: Annotated[int, Meta(ge=0, le=len(LINES))]  # of the tier that served


def step_of(score: float) -> int:
    return min(max(int(score * STEPS), 0), STEPS - 1)


def combined(tallies: Iterable[Tally]) -> Tally:
    """No turn counts for more than one vote, however many of its replies were rated."""
    whole = Tally()
    for tally in tallies:
        whole.turns += tally.turns
        whole.too_weak += min(tally.too_weak, tally.turns)
        whole.overkill += min(tally.overkill, tally.turns)
    return whole


class Evidence:
    def __init__(self, cells: Iterable[tuple[Cell, Tally]] = ()) -> None:
        self._by_place: dict[tuple[int, int], dict[str, Tally]] = {}
        for cell, tally in cells:
            self._by_place.setdefault((cell.step, cell.rank), {})[cell.kind] = tally

    def __iter__(self) -> Iterator[tuple[Cell, Tally]]:
        for (step, rank), by_kind in self._by_place.items():
            for kind, tally in by_kind.items():
                yield Cell(kind, step, rank), tally

    def tally_for(self, basis: Basis) -> Tally:
        by_kind = self._by_place.setdefault((step_of(basis.score), RANK[basis.tier]), {})
        return by_kind.setdefault(basis.kind, Tally())

    def served(self, rank: int, steps: range, kind: str | None = None) -> Tally:
        """The turns of one kind, or of all, that a tier served within a span of scores."""
        places = [by_kind for step in steps if (by_kind := self._by_place.get((step, rank)))]
        if kind is None:
            return combined(tally for by_kind in places for tally in by_kind.values())
        return combined(by_kind[kind] for by_kind in places if kind in by_kind)

    def faded(self, share: float) -> "Evidence":
        return Evidence(
            (cell, Tally(tally.turns * share, tally.too_weak * share, tally.overkill * share))
            for cell, tally in self
            if tally.turns > _NEGLIGIBLE
        )
