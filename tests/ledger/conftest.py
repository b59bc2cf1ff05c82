"""Ledgers that are closed when the test ends."""

from contextlib import ExitStack

import pytest

from autovane_router.ledger.store import Ledger


@pytest.fixture
def reopen(paths):
    """Each call closes the ledger of the one before, as a restart would."""
    with ExitStack() as stack:

        def reopen(on_change=lambda: None):
            stack.close()
            ledger = Ledger(paths.ledger, on_change)
            stack.callback(ledger.close)
            return ledger

        reopen.close = stack.close
        yield reopen


@pytest.fixture
def ledger(reopen):
    return reopen()
