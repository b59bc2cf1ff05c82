"""Standard input and output, for people and for scripts."""

import json
import sys
from collections.abc import Iterable, Sequence


def read_stdin() -> str:
    return sys.stdin.buffer.read().decode("utf-8-sig", errors="replace")


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(plain("  ".join(map(str.ljust, row, widths))).rstrip())


def warn(lines: Iterable[str]) -> None:
    for line in lines:
        print(f"Warning: {plain(line)}", file=sys.stderr)


def plain(text: str) -> str:
    """Text from a provider or from npm must not drive the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
