"""Blocking work off the GUI thread, with its outcome delivered back on it."""

import itertools
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Executor
from functools import cache
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from autovane_router.errors import AutovaneError

T = TypeVar("T")
_log = logging.getLogger(__name__)


class _Courier(QObject):
    """Holds owners and callbacks on the GUI thread, so that no worker ever frees a widget."""

    finished = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.numbers = itertools.count()
        self.jobs: dict[int, tuple[QObject, Callable[[], None]]] = {}
        self.finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def _deliver(self, number: int) -> None:
        owner, report = self.jobs.pop(number)
        if isValid(owner):
            report()


_courier = cache(_Courier)


def run_in_background(
    owner: QObject,
    work: Callable[[], T],
    on_done: Callable[[T], object] | None,
    on_error: Callable[[str], object],
    *,
    executor: Executor | None = None,
) -> None:
    """`on_error` gets a sentence to show. Neither callback runs once `owner` is deleted."""
    courier = _courier()
    number = next(courier.numbers)
    outcome: dict[str, Any] = {}

    def run() -> None:
        try:
            outcome["result"] = work()
        except (AutovaneError, OSError) as error:
            outcome["error"] = str(error)
        except Exception as error:
            _log.exception("Background work failed")
            outcome["error"] = f"Something went wrong inside Autovane ({type(error).__name__})."
        if isValid(courier):
            courier.finished.emit(number)

    def report() -> None:
        if "error" in outcome:
            on_error(outcome["error"])
        elif on_done:
            on_done(outcome["result"])

    courier.jobs[number] = (owner, report)
    if executor:
        executor.submit(run)
    else:
        # A daemon, so that a keyring prompt or a silent provider cannot hold up Quit.
        threading.Thread(target=run, name="autovane-background", daemon=True).start()


def is_idle() -> bool:
    """Whether every piece of work has reported back."""
    return not _courier().jobs
