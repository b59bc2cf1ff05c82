"""The statements that change the ledger. The caller holds the transaction."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from typing import Final

from msgspec import json
from msgspec.structs import astuple, replace

from autovane_router.ledger.record import Rating, TurnRecord
from autovane_router.ledger.schema import day_of
from autovane_router.ledger.totals import Totals

_FACETS: Final = "day, client, model, tier, outcome, fell_back, explored"
_MOST: Final = 10**15  # an absurd count from a provider must not overflow SQLite's integers
_SUMS: Final = Totals.__struct_fields__
_ADD_TOTALS: Final = f"""
INSERT INTO totals ({_FACETS}, {", ".join(_SUMS)}) VALUES (?, ?, ?, ?, ?, ?, ?{", ?" * len(_SUMS)})
ON CONFLICT ({_FACETS})
DO UPDATE SET {", ".join(f"{name} = {name} + excluded.{name}" for name in _SUMS)}
"""
_FIND_TOTALS: Final = f"SELECT id FROM totals WHERE ({_FACETS}) = (?, ?, ?, ?, ?, ?, ?)"
# sqlite3 gives up the GIL and takes it back for every row of an executemany, and each time the
# event loop has to hand it over. One JSON array goes in with a single step.
_ADD_TURNS: Final = f"""
INSERT INTO turns (total, id, ended, charged_tokens, record)
SELECT {", ".join(f"json_extract(value, '$[{column}]')" for column in range(5))} FROM json_each(?)
"""


def add_turns(db: sqlite3.Connection, turns: Sequence[TurnRecord], days: Sequence[str]) -> None:
    sums: defaultdict[tuple[object, ...], Totals] = defaultdict(Totals)
    keys = []
    for turn, day in zip(turns, days, strict=True):
        decision = turn.decision
        key = (
            day,
            turn.client,
            turn.model or "",
            decision.tier or "",
            turn.outcome,
            turn.fell_back,
            decision.explored,
        )
        sums[key].add(turn)
        keys.append(key)
    ids = {}
    for facets, totals in sums.items():
        db.execute(_ADD_TOTALS, (*facets, *(min(max(n, 0), _MOST) for n in astuple(totals))))
        (ids[facets],) = db.execute(_FIND_TOTALS, facets).fetchone()
    rows = [
        (ids[key], turn.id, turn.ended, turn.charged_tokens, _encodable(turn))
        for key, turn in zip(keys, turns, strict=True)
    ]
    db.execute(_ADD_TURNS, (json.encode(rows).decode(),))


def _encodable(turn: TurnRecord) -> TurnRecord:
    """These two come from the client, and may hold what UTF-8 cannot."""
    name = turn.conversation
    if turn.route.isascii() and (name is None or name.isascii()):
        return turn
    route, name = (text.encode(errors="replace").decode() for text in (turn.route, name or ""))
    return replace(turn, route=route, conversation=name or None)


def drop_oldest_day(db: sqlite3.Connection, keep_from: float) -> bool:
    """False once no day before that of `keep_from` is left."""
    (day,) = db.execute(
        "SELECT min(day) FROM totals WHERE day < ?", (day_of(keep_from),)
    ).fetchone()
    if day is None:
        return False
    db.execute("DELETE FROM turns WHERE total IN (SELECT id FROM totals WHERE day = ?)", (day,))
    db.execute("DELETE FROM totals WHERE day = ?", (day,))
    return True


def drop_all(db: sqlite3.Connection) -> None:
    db.execute("DELETE FROM turns")
    db.execute("DELETE FROM totals")


def set_rating(db: sqlite3.Connection, turn_id: str, rating: Rating) -> TurnRecord | None:
    # Ids are random, so an index on them would cost every turn a page write. Rated turns are few
    # and mostly recent.
    query = "SELECT number, record FROM turns WHERE id = ? ORDER BY number DESC LIMIT 1"
    found = db.execute(query, (turn_id,)).fetchone()
    if found is None:
        return None
    db.execute("UPDATE turns SET rating = ? WHERE number = ?", (rating, found[0]))
    return json.decode(found[1], type=TurnRecord)
