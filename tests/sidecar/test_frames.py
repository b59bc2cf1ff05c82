from hypothesis import given
from hypothesis import strategies as st

from autovane_router.engine.frames import FrameReader, Question, decode_question, encode_frame
from autovane_router.verdict import Extract


@given(st.lists(st.text(), max_size=5), st.integers(1, 40))
def test_frames_survive_being_cut_anywhere(prompts, size):
    questions = [Question(n, Extract((prompt,))) for n, prompt in enumerate(prompts)]
    stream = b"".join(map(encode_frame, questions))
    reader = FrameReader()
    payloads = [
        p for at in range(0, len(stream), size) for p in reader.feed(stream[at : at + size])
    ]
    assert list(map(decode_question, payloads)) == questions
