"""Estimates a request's input tokens from its size, since the model is not chosen yet.

An estimate that is too high keeps a request from a model that has room for it, while one that is
too low is put right by the provider's own refusal. So what cannot be judged counts for little.
"""

from typing import Final

from autovane_router.protocols.conversation import Media

_BYTES_PER_TOKEN: Final = 4
_IMAGE_TOKENS: Final = 1500
_DOCUMENT_BYTES_PER_TOKEN: Final = 40
_MOST_DOCUMENT_TOKENS: Final = 20_000  # a larger file is so for its pictures, not for its pages
_SAMPLES: Final = 32
_SAMPLE_BYTES: Final = 512
_TWO_BYTE_LEADS: Final = bytes(range(0xC2, 0xE0))


class Estimate:
    __slots__ = ("_size",)

    def __init__(self, body: bytes) -> None:
        self._size = len(body) - _spare_in_escapes(body) - _spare_in_utf8(body)

    @property
    def tokens(self) -> int:
        return max(1, self._size // _BYTES_PER_TOKEN)

    def leave_out(self, size: int) -> None:
        """For bytes that the model does not read as text."""
        self._size -= size

    def attach(self, media: Media) -> None:
        size = len(media.data)
        document = min(size // _DOCUMENT_BYTES_PER_TOKEN, _MOST_DOCUMENT_TOKENS)
        self._size += (_IMAGE_TOKENS if media.is_image else document) * _BYTES_PER_TOKEN - size


# A letter of an alphabet (below U+1000) counts as one byte, and an ideograph as three, however it
# is written. Samples say whether the body is worth a pass.
def _spare_in_escapes(body: bytes) -> int:
    starts = range(0, len(body), max(_SAMPLE_BYTES, len(body) // _SAMPLES))
    for start in starts:
        if body.find(b"\\u", start, start + _SAMPLE_BYTES) >= 0:
            return 3 * body.count(b"\\u") + 2 * body.count(b"\\u0")
    return 0


def _spare_in_utf8(body: bytes) -> int:
    sample = body[:: len(body) // _SAMPLE_BYTES | 1]
    if sample.isascii() or not _spare_in_letters(sample):
        return 0
    return _spare_in_letters(body)


def _spare_in_letters(text: bytes) -> int:
    return len(text) - len(text.translate(None, _TWO_BYTE_LEADS)) + 2 * text.count(0xE0)
