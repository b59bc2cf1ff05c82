"""The built-in engine's wire: each frame is a 4-byte big-endian length, then MessagePack."""

from typing import Final

from msgspec import Struct, msgpack

from autovane_router.verdict import Extract, Verdict

HEADER_BYTES: Final = 4
MAX_FRAME_BYTES: Final = 1 << 20


class Question(Struct, array_like=True):
    id: int
    extract: Extract | None  # None is a health probe


class Answer(Struct, array_like=True):
    id: int  # answers may overtake one another
    verdict: Verdict | None


_encoder = msgpack.Encoder()
decode_question = msgpack.Decoder(Question).decode
decode_answer = msgpack.Decoder(Answer).decode


def encode_frame(message: Question | Answer) -> bytes:
    payload = _encoder.encode(message)
    return len(payload).to_bytes(HEADER_BYTES) + payload


class FrameReader:
    """Cuts a stream of bytes into payloads."""

    def __init__(self) -> None:
        self._rest = b""

    def feed(self, data: bytes) -> list[bytes]:
        data = self._rest + data
        payloads = []
        start = 0
        while (body := start + HEADER_BYTES) <= len(data):
            size = int.from_bytes(data[start:body])
            if size > MAX_FRAME_BYTES:
                raise ValueError(f"a frame of {size} bytes is over the limit")
            if body + size > len(data):
                break
            start = body + size
            payloads.append(data[body:start])
        self._rest = data[start:]
        return payloads
