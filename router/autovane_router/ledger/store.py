"""Writes turns to SQLite in batches, off the request path."""

import sqlite3
import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path

import msgspec

from autovane_router.ledger.record import TurnRecord

_BATCH_SECONDS = 0.25
_SCHEMA = """
CREATE TABLE IF NOT EXISTS turns (at REAL, usd REAL, tokens INTEGER, record BLOB);
CREATE TABLE IF NOT EXISTS private_sessions (id TEXT PRIMARY KEY);
"""


class Ledger:
    def __init__(self, path: Path, on_change: Callable[[], None]) -> None:
        self.retention_days = 0
        self.problem: str | None = None
        self._on_change = on_change
        self._db = sqlite3.connect(path, check_same_thread=False)
        self._db.executescript(_SCHEMA)
        self._turns: deque[TurnRecord] = deque()
        self._sessions: deque[str] = deque()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._write_batches, name="ledger", daemon=True).start()

    def record(self, record: TurnRecord) -> None:
        self._turns.append(record)

    def mark_private(self, session: str) -> None:
        self._sessions.append(session)

    def _write_batches(self) -> None:
        while not self._closed.wait(_BATCH_SECONDS):
            self.flush()

    def flush(self) -> None:
        with self._lock:
            if not (self._turns or self._sessions):
                return
            with self._db:
                while self._turns:
                    turn = self._turns.popleft()
                    row = (
                        turn.at,
                        turn.charged_usd,
                        turn.charged_tokens,
                        msgspec.json.encode(turn),
                    )
                    self._db.execute("INSERT INTO turns VALUES (?, ?, ?, ?)", row)
                while self._sessions:
                    session = (self._sessions.popleft(),)
                    self._db.execute("INSERT OR IGNORE INTO private_sessions VALUES (?)", session)
        self._on_change()

    def charged_since(self, start: float) -> float:
        with self._lock:
            query = "SELECT total(usd) FROM turns WHERE at >= ?"
            return float(self._db.execute(query, (start,)).fetchone()[0])

    def recent_tokens(self, start: float) -> list[tuple[float, int]]:
        with self._lock:
            return list(self._db.execute("SELECT at, tokens FROM turns WHERE at >= ?", (start,)))

    def private_sessions(self) -> set[str]:
        with self._lock:
            return {row[0] for row in self._db.execute("SELECT id FROM private_sessions")}

    def close(self) -> None:
        self._closed.set()
        self.flush()
        with self._lock:
            self._db.close()
