"""Cases in which a request or a reply could lose its meaning with no error to show for it."""

import json

import pytest

from autovane_router.protocols.errors import ProviderError
from autovane_router.protocols.usage import Usage
from tests.protocols.replies import hear
from tests.protocols.samples import (
    CLIENTS,
    DONE,
    chat_chunk,
    dumps,
    events,
    exchange,
    opened,
    parse,
    relayed,
    reply_body,
    sent,
    sse,
    stream_of,
    target,
)

CHAT, MESSAGES = CLIENTS["chat"], CLIENTS["messages"]
HI = CHAT.user("Hi")
HALF = chat_chunk({"content": "Hal"})


def test_a_stop_of_white_space_is_applied_for_anthropic():
    streamed = opened("chat", "messages", stop=["\n", "END"])
    assert json.loads(streamed.body)["stop_sequences"] == ["END"]
    assert hear("chat", relayed(streamed, stream_of("messages", text=["a\nb"]))).text == "a"


@pytest.mark.parametrize("text", ["one", "one\ntwo"])
def test_text_before_the_providers_own_stop_is_kept(text):
    ending = {"stop_reason": "stop_sequence", "stop_sequence": "END"}
    reply = dumps(json.loads(reply_body("messages", text)) | ending)
    whole = opened("chat", "messages", stream=False, stop=["\n", "END"]).convert(reply)
    assert json.loads(whole)["choices"][0]["message"]["content"] == "one"


@pytest.mark.parametrize("free", [{}, {"additionalProperties": {"type": "string"}}])
def test_a_map_in_a_reply_schema_is_not_closed_to_nothing(free):
    schema = {"type": "object", "properties": {"labels": {"type": "object", **free}}}
    form = {"type": "json_schema", "json_schema": {"schema": schema}}
    body = sent("chat", CHAT.body(HI, response_format=form), "messages")
    assert "output_config" not in body
    assert dumps(schema).decode() in body["system"][0]["text"]


def test_every_alternative_of_a_tool_stays_possible():
    path = {"type": "string"}
    schema = {
        "oneOf": [{"properties": {"do": {"const": "read"}, "path": path}}, {"$ref": "#/$defs/rm"}],
        "$defs": {"rm": {"properties": {"do": {"const": "delete"}, "path": path}}},
    }
    tool = sent("chat", CHAT.body(HI, tools=[CHAT.tool("file", schema)]), "messages")["tools"][0]
    either = {"anyOf": [{"const": "read"}, {"const": "delete"}]}
    assert tool["input_schema"]["properties"] == {"do": either, "path": path}


def test_a_rewritten_chat_request_keeps_its_own_fields():
    turn = {"role": "assistant", "content": "Yes.", "reasoning_content": "Hm."}
    history = [{"role": "system", "content": "Two."}, *HI, turn, *HI]
    own = {"grammar": "root ::= x", "top_k": 3, "chat_template_kwargs": {"enable_thinking": False}}
    body = CHAT.body(history, system="One.", client_metadata={"cwd": "/home"}, **own)
    written = sent("chat", body, target("chat", preset="llama.cpp"))
    assert written["messages"] == [{"role": "system", "content": "One.\n\nTwo."}, *history[1:]]
    assert own.items() <= written.items()
    assert "client_metadata" not in written


def test_an_image_goes_under_the_type_of_its_bytes():
    block = sent("chat", CHAT.body(CHAT.image("/9j/4AAQ")), "messages")["messages"][0]["content"][0]
    assert block["source"]["media_type"] == "image/jpeg"


def test_a_repair_keeps_numbers_as_they_were_written():
    given = b'{"z":0.12345678901234567890123,"n":1208925819614629174706176,"a":1.10,"e":1e999}'
    body = dumps(MESSAGES.body(HI + MESSAGES.calls(("a", "read", "?")) + HI))
    repaired = exchange(parse("messages", body.replace(b'"?"', given)), "messages").body
    assert b"tool_result" in repaired
    assert given in repaired


@pytest.mark.parametrize("blank", [[], "", "\n"])
def test_an_empty_reply_in_the_history_is_filled_for_anthropic(blank):
    history = HI + MESSAGES.said(blank) + HI + MESSAGES.said("")
    written = sent("messages", MESSAGES.body(history), "messages")["messages"]
    assert [message["content"] for message in written] == ["Hi", "(no content)", "Hi", ""]


def test_a_system_block_that_cannot_become_a_reminder_is_not_dropped():
    history = [*HI, {"role": "system", "content": [{"type": "later_kind"}]}]
    with pytest.raises(ProviderError, match="system message"):
        sent("messages", MESSAGES.body(history), target("messages", "claude-haiku-4-5"))


def test_a_marker_on_the_system_prompt_keeps_its_lifetime():
    system = [{"type": "text", "text": "S", "cache_control": {"type": "ephemeral", "ttl": "1h"}}]
    to = target("openrouter", "anthropic/claude-opus-5")
    assert sent("messages", MESSAGES.body(HI, system), to)["messages"][0]["content"] == system


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize(
    "ending", [chat_chunk({}, "abort"), sse({"object": "error", "message": "Died.", "code": 500})]
)
def test_a_reply_that_the_server_gave_up_is_not_passed_as_whole(client, ending):
    with pytest.raises(ProviderError):
        relayed(opened(client, "chat"), [HALF, ending, DONE])


def test_a_stream_cut_in_its_second_choice_is_not_passed_as_whole():
    second = sse({"choices": [{"index": 1, "delta": {"content": "Hal"}}]})
    frames = [HALF, second, chat_chunk({}, "stop")]
    with pytest.raises(ProviderError):
        relayed(opened("chat", "chat", n=2), frames)
    ended = sse({"choices": [{"index": 1, "delta": {}, "finish_reason": "stop"}]})
    assert relayed(opened("chat", "chat", n=2), [*frames, ended]).endswith(DONE)


def test_an_incomplete_response_is_known_by_its_status():
    stream = b"".join(stream_of("responses", text=["Hal"]))
    stream = stream.replace(b'"status":"completed"', b'"status":"incomplete"')
    assert hear("chat", relayed(opened("chat", "responses"), [stream])).stop == "length"


def _call(**function):
    return chat_chunk({"tool_calls": [{"index": 0, "id": "a", "function": function}]})


def test_a_call_gets_empty_arguments_even_with_no_finish_reason():
    stream = relayed(opened("chat", "chat"), [_call(name="read"), DONE])
    assert hear("chat", stream).calls == [("a", "read", {})]


def test_a_call_cut_by_length_is_not_called_completed():
    frames = [HALF, _call(name="read", arguments='{"path":"a'), chat_chunk({}, "length"), DONE]
    output = events(relayed(opened("responses", "chat"), frames))[-1]["response"]["output"]
    assert [item["status"] for item in output] == ["completed", "incomplete"]


def test_thinking_that_shows_only_in_the_total_is_counted():
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 915, "cached_tokens": 4}
    turn = opened("messages", "chat")
    relayed(turn, [HALF, chat_chunk({}, "stop"), sse({"choices": [], "usage": usage}), DONE])
    assert turn.usage == Usage(input=6, output=905, cache_read=4)
