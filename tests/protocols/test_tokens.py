import json

import pytest

from tests.protocols.samples import CLIENTS, parse

BLOB = "QUJD" * 300_000
HI = CLIENTS["chat"].user("Hi")


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("words", ["Это обычный текст. ", "这是一段普通的文字。", "déjà vu "])
@pytest.mark.parametrize("times", [100, 20_000])
def test_text_counts_the_same_escaped_or_not(client, words, times):
    make = CLIENTS[client]
    body = make.body(make.user(words * times), system="Be brief. " * 300)
    escaped = parse(client, json.dumps(body).encode())
    assert escaped.tokens == pytest.approx(parse(client, body).tokens, rel=0.02)


def _user(part):
    return {"role": "user", "content": [part]}


OPAQUE = {
    "audio": ("chat", _user({"type": "input_audio", "input_audio": {"data": BLOB}})),
    "video": ("chat", _user({"type": "video_url", "video_url": {"url": BLOB}})),
    "signature": ("chat", {"role": "assistant", "reasoning_details": [{"data": BLOB}]}),
    "generated image": ("responses", {"type": "image_generation_call", "result": BLOB}),
    "compaction": ("responses", {"type": "compaction", "encrypted_content": BLOB}),
    "screenshot": (
        "responses",
        {"type": "computer_call_output", "output": {"image_url": f"data:image/png;base64,{BLOB}"}},
    ),
}


@pytest.mark.parametrize(("client", "item"), OPAQUE.values(), ids=OPAQUE)
def test_bytes_that_are_not_text_do_not_fill_the_window(client, item):
    assert parse(client, CLIENTS[client].body([*HI, item, *HI])).tokens < 2000


def test_a_scanned_document_is_not_refused_for_its_size():
    source = {"type": "base64", "media_type": "application/pdf", "data": BLOB * 6}
    body = CLIENTS["messages"].body([_user({"type": "document", "source": source})])
    assert 10_000 < parse("messages", body).tokens < 25_000


@pytest.mark.parametrize(("letter", "tokens"), [("a", 1), ("ж", 1), ("क", 1), ("字", 3)])
def test_a_letter_counts_the_same_in_every_alphabet(letter, tokens):
    body = CLIENTS["chat"].body(CLIENTS["chat"].user(letter * 40_000))
    assert parse("chat", body).tokens == pytest.approx(10_000 * tokens, rel=0.01)
