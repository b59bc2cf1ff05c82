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
_SAMPLES: Final = 128
_SAMPLE_BYTES: Final = 128
_SMALL_SHARE: Final = 0.1
_TWO_BYTE_LEADS: Final = bytes(range(0xC2, 0xE0))


class Estimate:
    __slots__ = ("_size",)

    def __init__(self, body: bytes) -> None:
        self._size = _size_of(body)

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


def _size_of(body: bytes) -> int:
    """Counting through a long body costs more than parsing it, so samples serve where they can."""
    if len(body) > _SAMPLES * _SAMPLE_BYTES:
        starts = range(0, len(body), len(body) // _SAMPLES)
        sample = b"".join([body[start : start + _SAMPLE_BYTES] for start in starts])
        if (share := _spare(sample) / len(sample)) < _SMALL_SHARE:
            return round(len(body) * (1 - share))
    return len(body) - _spare(body)


def _spare(text: bytes) -> int:
    """A letter of an alphabet counts as one byte and an ideograph as three, however written."""
    spare = 3 * text.count(b"\\u") + 2 * text.count(b"\\u0")
    if not text.isascii():
        spare += len(text) - len(text.translate(None, _TWO_BYTE_LEADS)) + 2 * text.count(0xE0)
    return spare
