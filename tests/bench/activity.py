"""The ledger and the Activity page with a million turns.

xvfb-run -a python -m tests.bench.activity [TURNS] [DAYS]
"""

import sys
import tempfile
import time
from itertools import islice
from pathlib import Path
from statistics import median, quantiles

from PySide6.QtWidgets import QApplication

from autovane.ui import background, theme
from autovane.ui.desktop import Desktop
from autovane.ui.link import ServiceLink
from autovane_router.config.paths import Paths
from autovane_router.ledger.store import Ledger
from tests.support.service import running
from tests.support.turns import MODELS, working_days, write

SETTINGS = """
retention_days = 0
[providers.acme]
kind = "openai-compatible"
base_url = "http://127.0.0.1:9/v1"
"""


def fill(paths, count, days):
    ledger, turns, spent = Ledger(paths.ledger, lambda: None), working_days(count, days), 0
    while batch := list(islice(turns, 400)):
        began = time.process_time()
        write(ledger, *batch)
        spent += time.process_time() - began
    ledger.close()
    print(f"Writing: {spent / count * 1e6:.0f} µs of CPU a turn")
    print(f"On disk: {paths.ledger.stat().st_size / count:.0f} bytes a turn")


def timed(action, *arguments):
    """Milliseconds until the action's background work is back and drawn."""
    began = time.perf_counter()
    action(*arguments)
    QApplication.processEvents()
    while not background.is_idle():
        time.sleep(0.0005)
        QApplication.processEvents()
    QApplication.processEvents()
    return (time.perf_counter() - began) * 1000


def pick(choice, value):
    choice.select(value)
    choice.chosen.emit(value)


def measure(window, ledger, count):
    print(f"First open, with its imports: {timed(window.show_page, 'activity'):.0f} ms")
    page = window.pages["activity"]
    filters, bar = page.filters, page.table.verticalScrollBar()
    assert page.table.isVisible()
    print(f"All time: {timed(pick, filters.period, None):.0f} ms")
    jumps = min(1000, count // 20)
    frames = [timed(lambda: bar.setValue(bar.value() + 10)) for _ in range(jumps)]
    assert bar.value() == 10 * jumps
    worst = quantiles(frames, n=100)[-1]
    print(f"Scrolling ten rows a frame: median {median(frames):.1f} ms, p99 {worst:.1f} ms")
    steps = ((filters.result, "explored"), (filters.model, MODELS[3].ref), (filters.tier, "SIMPLE"))
    for choice, value in steps:
        took = timed(pick, choice, value)
        print(f"Adding the filter {value}: {took:.0f} ms, {page.overview.turns.value.text()} turns")
    print(f"Clear history, in the background: {timed(ledger.clear):.0f} ms")


def main(count=1_000_000, days=90):
    app = QApplication([])
    theme.install(app)
    with tempfile.TemporaryDirectory() as folder:
        paths = Paths.under(Path(folder))
        fill(paths, count, days)
        print(f"Opening the ledger: {timed(lambda: Ledger(paths.ledger, int).close()):.0f} ms")
        with running(paths, SETTINGS, window=True) as service:
            desktop = Desktop(link := ServiceLink(service))
            timed(desktop.open)
            measure(desktop.window, service.ledger, count)
            desktop.close()
            link.close()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
