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


def finder(weights: Weights) -> Callable[[str], Row | None]:
    """Looks rows up in place: a dict of them would take 40 MB and a tenth of a second to build."""
    checksums, buckets = weights.checksums.cast("I"), weights.buckets.cast("I")
    rows, unpack, size = weights.rows, _ROW.unpack_from, _ROW.size

    def find(key: str) -> Row | None:
        checksum = crc32(key.encode("utf-8", "replace"))
        bucket = checksum >> BUCKET_SHIFT
        end = buckets[bucket + 1]
        index = bisect_left(checksums, checksum, buckets[bucket], end)
        return unpack(rows, index * size) if index < end and checksums[index] == checksum else None

    return find
