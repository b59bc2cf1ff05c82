"""Each engine's start-up, round trip, memory and idle CPU, through a real service.

python -m tests.bench.engines [LYNKR_PACKAGE_FILE]
"""

import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

from autovane_router.config.edits import set_auto
from autovane_router.config.paths import Paths
from autovane_router.sidecar.lynkr.package import installed
from autovane_router.verdict import Extract
from tests.support.service import running
from tests.support.waiting import wait_until

QUESTIONS = 1000
SETTLE_SECONDS = 30  # Node tidies its heap for a while after it starts
IDLE_SECONDS = 30


async def round_trips(decide):
    seconds = []
    for number in range(QUESTIONS):
        extract = Extract((f"Why does test {number} fail after the cache is cleared?",))
        began = time.perf_counter()
        assert await decide(extract)
        seconds.append(time.perf_counter() - began)
        await asyncio.sleep(0)
    return seconds


def measure(service):
    service.store.update(set_auto(enabled=False))
    began = time.perf_counter()
    service.store.update(set_auto(enabled=True))
    child = psutil.Process(wait_until(lambda: service.status().router_pid))
    start, at_start = time.perf_counter() - began, child.memory_info().rss
    time.sleep(SETTLE_SECONDS)
    child.cpu_percent()
    time.sleep(IDLE_SECONDS)
    idle = child.cpu_percent()
    cuts = statistics.quantiles(service._loop.run(round_trips(service._supervisor.decide)), n=100)
    print(
        f"{service.status().engine}: healthy in {start:.2f} s; "
        f"p50 {cuts[49] * 1000:.2f} ms, p99 {cuts[98] * 1000:.2f} ms; idle CPU {idle}%; "
        f"{at_start >> 20} MiB at start, {child.memory_info().rss >> 20} MiB after"
    )


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as home,
        running(Paths.under(Path(home)), "[auto]\nenabled = false") as service,
    ):
        measure(service)
        for file in sys.argv[1:]:
            service.store.update(set_auto(enabled=False))
            service.install_lynkr(Path(file).absolute())
            print(f"installed: {installed(service.paths).size_bytes / 1e6:.0f} MB")
            measure(service)
