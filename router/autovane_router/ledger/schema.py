"""The ledger's file: its tables, its format version, and telling a bad file from a bad moment."""

import sqlite3
from datetime import date
from pathlib import Path
from typing import Final

from autovane_router.errors import AutovaneError

VERSION: Final = 1

# `totals` has a row for each day and each combination that Activity can filter by, and every turn
# points at its row. Sums never read `turns`, and a filter finds its turns through one index.
_TABLES: Final = f"""
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE totals (
    id INTEGER PRIMARY KEY,
    day TEXT NOT NULL, client TEXT NOT NULL, model TEXT NOT NULL, tier TEXT NOT NULL,
    outcome TEXT NOT NULL, fell_back INTEGER NOT NULL, explored INTEGER NOT NULL,
    requests INTEGER NOT NULL, priced INTEGER NOT NULL, unpriced INTEGER NOT NULL,
    compared INTEGER NOT NULL, input INTEGER NOT NULL, output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL,
    known_usd REAL NOT NULL, compared_usd REAL NOT NULL, baseline_usd REAL NOT NULL,
    UNIQUE (day, client, model, tier, outcome, fell_back, explored)
);
CREATE TABLE turns (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    total INTEGER NOT NULL, id TEXT NOT NULL, ended REAL NOT NULL, charged_tokens INTEGER NOT NULL,
    rating TEXT, record TEXT NOT NULL
);
CREATE INDEX turns_by_total ON turns (total);
CREATE TABLE charges (day TEXT PRIMARY KEY, usd REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE private_sessions (id BLOB PRIMARY KEY) WITHOUT ROWID;
PRAGMA user_version = {VERSION};
COMMIT;
"""
_DAMAGE_CODES: Final = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class NewerLedgerError(AutovaneError):
    """A later release wrote the file."""


class DamagedLedgerError(AutovaneError):
    """The file is not a whole ledger."""


def day_of(unix_time: float) -> str:
    return date.fromtimestamp(unix_time).isoformat()


def connect(path: Path) -> sqlite3.Connection:
    """Never creates the file."""
    address = f"{path.absolute().as_uri()}?mode=rw"
    return sqlite3.connect(address, uri=True, timeout=2, check_same_thread=False)


def is_blank(db: sqlite3.Connection, path: Path) -> bool:
    """Raises unless the file is blank or in today's format."""
    version, objects = db.execute(
        "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
    ).fetchone()
    if version > VERSION:
        raise NewerLedgerError(
            f"{path} was written by a newer Autovane, so it is left as it is and turns are not "
            "recorded. Update Autovane, or move that file away."
        )
    if objects and version != VERSION:
        raise DamagedLedgerError
    return not objects


def prepare(db: sqlite3.Connection, path: Path) -> None:
    """Readies a connection for writing."""
    if is_blank(db, path):
        db.executescript(_TABLES)
    # In WAL mode a power cut can then lose the last batches, but cannot damage the file.
    db.executescript(
        "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = FAST;"
        "PRAGMA journal_size_limit = 4194304;"
    )


def shows_damage(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    lacks_a_part = str(error).startswith(("no such table", "no such column"))
    return isinstance(error, DamagedLedgerError) or code in _DAMAGE_CODES or lacks_a_part
