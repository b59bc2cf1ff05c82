"""Times reading a turn, and the pill command. Run: python -m tests.bench.clients"""

import os
import subprocess
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path
from statistics import median

from autovane_router.config.paths import Paths
from autovane_router.program import own_command
from autovane_router.routing.reading import read_turn
from tests.support.scaffolding import bare, claude_code, codex, opencode
from tests.support.service import running


def tool_loop(agent):
    """Its only prompt is at the very start, so all of it must be walked."""
    sent = agent("Fix the typo in notes.txt")
    while len(sent.messages) < 120:
        sent.ran("A line of a source file. " * 260)
    return sent


def time_reading():
    cases = {"one short prompt": bare("Fix the typo in notes.txt")}
    cases["one pasted log"] = bare("A line of a log.\n" * 24_000)
    cases |= {f"{each.__name__} loop": tool_loop(each) for each in (claude_code, codex, opencode)}
    for name, sent in cases.items():
        request = sent.parsed()
        best = min(timeit.repeat(partial(read_turn, request, sent.headers), number=50, repeat=40))
        print(f"{name:20} {request.tokens * 4 / 1000:4.0f} KB {best / 50 * 1e6:6.1f} µs")


def time_pill():
    with tempfile.TemporaryDirectory() as home, running(Paths.under(Path(home))):
        times = []
        for _ in range(40):
            start = time.perf_counter()
            command = [*own_command(), "pill", "--home", home]
            subprocess.run(command, input=b'{"session_id": "s"}', check=True)
            times.append((time.perf_counter() - start) * 1000)
    print(f"pill: median {median(times):.0f} ms, best {min(times):.0f} ms, {os.cpu_count()} cores")


if __name__ == "__main__":
    time_reading()
    time_pill()
