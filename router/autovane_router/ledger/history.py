"""Reading the ledger, from any thread or process, without holding up its writer."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import date, timedelta
from pathlib import Path
from typing import Final, Literal

from msgspec import DecodeError, Struct, json

from autovane_router.errors import AutovaneError
from autovane_router.ledger import schema
from autovane_router.ledger.record import Rating, TurnRecord
from autovane_router.ledger.totals import Totals

Facet = Literal["day", "client", "model", "tier"]
Result = Literal["answered", "fell back", "failed", "cancelled", "explored"]

RESULTS: Final[dict[Result, str]] = {
    "answered": "outcome = 'answered'",
    "fell back": "fell_back",
    "failed": "outcome IN ('broken', 'failed', 'refused')",
    "cancelled": "outcome = 'cancelled'",
    "explored": "explored",
}
_SUMS: Final = ", ".join(f"total({column})" for column in Totals.__struct_fields__)
_TYPES: Final = tuple(type(default) for default in Totals.__struct_defaults__)
_LAST_NUMBER: Final = 2**63 - 1
_decode = json.Decoder(TurnRecord).decode


class Filter(Struct, frozen=True, kw_only=True):
    """None admits any. Days are local, in ISO form, and both ends count."""

    since: str | None = None
    until: str | None = None
    client: str | None = None
    model: str | None = None
    tier: str | None = None
    result: Result | None = None


class Listed(Struct):
    number: int  # rises in the order that turns were written
    day: str
    rating: Rating | None
    turn: TurnRecord


def first_of_last(days: int) -> str:
    """The day that starts a span of so many days, today included."""
    today = date.today()
    return (today - timedelta(days=min(days, today.toordinal()) - 1)).isoformat()


class History:
    """One consistent view. With no connection it is empty. Blocking."""

    def __init__(self, db: sqlite3.Connection | None) -> None:
        self._db = db

    def totals(self, wanted: Filter) -> Totals:
        return self._sums("''", wanted).get("", Totals())

    def by(self, facet: Facet, wanted: Filter) -> dict[str, Totals]:
        """In the order of the keys. A turn with no model or no tier is under the empty key."""
        return self._sums(facet, wanted)

    def names(self, facet: Facet) -> list[str]:
        query = f"SELECT DISTINCT {facet} FROM totals WHERE {facet} != '' ORDER BY 1"
        return [name for (name,) in self._db.execute(query)] if self._db else []

    def _sums(self, key: str, wanted: Filter) -> dict[str, Totals]:
        if self._db is None:
            return {}
        where, values = _conditions(wanted)
        query = f"SELECT {key}, {_SUMS} FROM totals WHERE {where} GROUP BY 1 ORDER BY 1"
        return {
            name: Totals(*(kind(value) for kind, value in zip(_TYPES, sums, strict=True)))
            for name, *sums in self._db.execute(query, values)
        }

    def turns(self, wanted: Filter, most: int, *, below: Listed | None = None) -> list[Listed]:
        """Newest first, going on from `below`. The time does not grow with the ledger."""
        found: list[Listed] = []
        if self._db is None:
            return found
        where, values = _conditions(wanted)
        days = f"SELECT DISTINCT day FROM totals WHERE {where} AND day <= ? ORDER BY day DESC"
        page = f"""
            SELECT number, rating, record FROM turns WHERE number IN (
                SELECT number FROM turns INDEXED BY turns_by_total
                WHERE total IN (SELECT id FROM totals WHERE day = ? AND {where})
                AND number < ? ORDER BY number DESC LIMIT ?
            ) ORDER BY number DESC"""
        for (day,) in self._db.execute(days, (*values, below.day if below else "~")):
            before = below.number if below and below.day == day else _LAST_NUMBER
            rows = self._db.execute(page, (day, *values, before, most - len(found)))
            for number, rating, record in rows.fetchall():
                with suppress(DecodeError):  # one spoilt row is no reason to hide the rest
                    found.append(Listed(number, day, rating, _decode(record)))
            if len(found) >= most:
                break
        return found


def _conditions(wanted: Filter) -> tuple[str, list[str]]:
    tests = {
        "day >= ?": wanted.since,
        "day <= ?": wanted.until,
        "client = ?": wanted.client,
        "model = ?": wanted.model,
        "tier = ?": wanted.tier,
    }
    chosen = {test: value for test, value in tests.items() if value is not None}
    result = RESULTS[wanted.result] if wanted.result else "1"
    return " AND ".join([*chosen, result]), list(chosen.values())


@contextmanager
def open_history(path: Path) -> Iterator[History]:
    """Changes nothing, so it needs no running service."""
    try:
        if not path.exists():
            yield History(None)
            return
        with closing(schema.connect(path)) as db:
            db.text_factory = lambda text: text.decode(errors="replace")
            db.execute("BEGIN")
            yield History(None if schema.is_blank(db, path) else db)
    except (OSError, sqlite3.Error, schema.DamagedLedgerError) as error:
        if schema.shows_damage(error):
            raise schema.DamagedLedgerError(
                f"{path} is damaged. Autovane sets it aside and starts a new one when it meets "
                "the damage; to do so now, quit Autovane and move that file away."
            ) from None
        raise AutovaneError(f"{path} could not be read: {error}.") from None
