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
