"""The weights file: a row of small integers for each word or pair of words, found by checksum."""

import pkgutil
from bisect import bisect_left
from collections.abc import Callable
from struct import Struct as Layout
from typing import Final, Literal
from zlib import crc32

from msgspec import Struct, msgpack

FILE_NAME: Final = "scorer.msgpack"

# What a row holds. The four tiers' columns start at TIER; the theme follows the weights.
ATTENTION, TIER, FOLLOW_UP, COMPLAINT, EXERCISE, GAIN, THEME = 0, 1, 5, 6, 7, 8, 9
BUCKET_SHIFT: Final = 17

Kind = Literal[
    "chat", "question", "edit", "command", "writing", "coding", "debugging", "design", "systems",
    "maths",
]  # fmt: skip
Row = tuple[int, ...]

_ROW: Final = Layout(f"{THEME}bB")


class Theme(Struct, frozen=True):
    """A family of words, by which a verdict is explained without quoting any."""

    name: str
    kind: Kind
    hard: bool  # it can explain only a verdict on its own side


class Weights(Struct, frozen=True):
    checksums: memoryview  # sorted, 32 bits each, little-endian
    buckets: memoryview  # where the checksums that share their top bits start
    rows: memoryview
    unit: float  # what 1 in a row stands for
    gain_unit: float
    bias: tuple[float, ...]  # by column
    first_sentence: float  # added to its attention
    last_sentence: float
    shape: tuple[float, ...]  # each count's part in the gain
    themes: tuple[Theme, ...]  # theme 0, which most words have, is none of these


def load() -> Weights:
    return msgpack.decode(pkgutil.get_data("autovane_resources", FILE_NAME) or b"", type=Weights)


def finder(weights: Weights) -> Callable[[list[str]], list[Row | None]]:
    """Looks rows up in place: a dict of them would take tens of megabytes, and time to build."""
    checksums, buckets = weights.checksums.cast("I"), weights.buckets.cast("I")
    rows, unpack, size, count = weights.rows, _ROW.unpack_from, _ROW.size, len(checksums)

    def find(keys: list[str]) -> list[Row | None]:
        found: list[Row | None] = []
        for checksum in map(crc32, "\n".join(keys).encode(errors="replace").splitlines()):
            bucket = checksum >> BUCKET_SHIFT
            at = bisect_left(checksums, checksum, buckets[bucket], buckets[bucket + 1])
            found.append(
                unpack(rows, at * size) if at < count and checksums[at] == checksum else None
            )
        return found

    return find
