import json
from itertools import product

import pytest

from autovane_router.protocols.history import NO_RESULT
from tests.protocols.samples import CLIENTS, PIXEL, WIRES, exchange, parse, sent, target

every_client = pytest.mark.parametrize("client", CLIENTS)
MISTRAL = target("chat", preset="mistral")


def outline(client, body, to):
    """What the provider gets, read back as (role, call ids) and ("tool", id, text)."""
    to = target(to) if isinstance(to, str) else to
    entries = parse(to.wire, exchange(parse(client, body), to).body).conversation.entries
    return [
        (e.role, [call.id for call in e.calls])
        if hasattr(e, "role")
        else ("tool", e.id, e.parts[0].text)
        for e in entries
    ]


@pytest.mark.parametrize(("client", "wire"), list(product(CLIENTS, CLIENTS)))
def test_results_follow_their_calls_and_an_unanswered_call_gets_an_error(client, wire):
    make = CLIENTS[client]
    calls = make.calls(("a", "read", {}), ("b", "read", {}))
    body = make.body(make.user("Go") + calls + make.user("A notice.") + make.result("b", "ok"))
    assert outline(client, body, wire) == [
        ("user", []),
        ("assistant", ["a", "b"]),
        ("tool", "b", "ok"),
        ("tool", "a", NO_RESULT),
        ("user", []),
    ]


@pytest.mark.parametrize(("client", "wire"), list(product(CLIENTS, CLIENTS)))
def test_a_result_with_no_call_is_kept_as_text(client, wire):
    make = CLIENTS[client]
    body = make.body(make.user("Go") + make.result("lost", "forty-two"))
    assert {entry[0] for entry in outline(client, body, wire)} == {"user"}
    assert "forty-two" in json.dumps(sent(client, body, wire))


@every_client
@pytest.mark.parametrize("to", [MISTRAL, target("azure"), target("messages"), target("responses")])
def test_ids_fit_the_target_are_unique_and_stay_the_same_on_every_turn(client, to):
    make, history, earlier = CLIENTS[client], CLIENTS[client].user("Go"), []
    for call_id in ("functions.read:0", "x" * 90, "call_0", "call_0", "abcDEF123", "call_0"):
        history += make.calls((call_id, "read", {})) + make.result(call_id, "ok")
        now = outline(client, make.body(history), to)
        assert now[: len(earlier)] == earlier
        earlier = now
    ids = [entry[1][0] for entry in earlier if entry[0] == "assistant"]
    assert ids == [entry[1] for entry in earlier if entry[0] == "tool"]
    assert len(set(ids)) == 6
    assert all(to.call_id.fullmatch(call_id) for call_id in ids)
    assert ids[4] == "abcDEF123"


@every_client
def test_a_sound_history_of_the_same_format_is_not_even_rewritten(client):
    make = CLIENTS[client]
    history = make.user("Go") + make.calls(("a", "read", {"n": 1.50})) + make.result("a", "é")
    body = json.dumps(make.body(history, later={"x": [1]}), indent=3).encode()
    forwarded = exchange(parse(client, body), client).body
    spelled = json.dumps({"_": history}, indent=3).encode()[10:-2]
    assert spelled in forwarded
    assert json.loads(forwarded) == json.loads(body) | {"model": "large"}


@every_client
def test_a_repair_keeps_unknown_fields_and_leaves_earlier_turns_alone(client):
    make = CLIENTS[client]
    history = make.user("Go") + make.calls(("a", "read", {})) + make.result("a", "ok")
    history = [entry | {"later": True} for entry in history]
    body = make.body(history + make.calls(("b", "read", {})) + make.user("Stop."))
    assert sent(client, body, client)[make.history][:3] == history


def test_text_before_a_result_is_moved_behind_it_for_anthropic():
    make = CLIENTS["messages"]
    note, result = {"type": "text", "text": "Note."}, make.result("a", "ok")[0]["content"][0]
    body = make.body(make.user("Go") + make.calls(("a", "read", {})) + make.user([note, result]))
    assert sent("messages", body, "messages")["messages"][2:] == make.user([result, note])


def test_results_for_calls_that_the_provider_holds_are_left_alone():
    make = CLIENTS["responses"]
    body = make.body(make.result("a", "ok"), previous_response_id="resp_1")
    assert sent("responses", body, "responses")["input"] == body["input"]


@pytest.mark.parametrize(("client", "wire"), list(product(CLIENTS, WIRES)))
def test_an_image_in_an_old_tool_result_is_seen_and_carried(client, wire):
    make = CLIENTS[client]
    history = make.user("Go") + make.calls(("a", "read", {}), ("b", "read", {}))
    history += make.result("a", [make.picture(PIXEL)]) + make.result("b", "ok")
    body = make.body(history + make.said("A cat.") + make.user("Thanks."))
    assert parse(client, body).has_images
    written = sent(client, body, wire)
    assert json.dumps(written).count(PIXEL) == 1
    if wire in ("chat", "ollama"):
        assert [m["role"] for m in written["messages"][2:5]] == ["tool", "tool", "user"]
        assert PIXEL in json.dumps(written["messages"][4])


@every_client
def test_mistral_never_gets_a_user_message_straight_after_a_result(client):
    make = CLIENTS[client]
    history = make.user("Go") + make.calls(("a", "read", {})) + make.result("a", "ok")
    roles = [entry[0] for entry in outline(client, make.body(history + make.user("And?")), MISTRAL)]
    assert roles == ["user", "assistant", "tool", "assistant", "user"]


@pytest.mark.parametrize(
    ("to", "role"),
    [
        (target("messages", "claude-opus-5-6"), "system"),
        (target("messages", "claude-haiku-4-5"), "user"),
        (target("azure"), "system"),
        (target("responses"), "developer"),
        (target("chat"), "user"),
        (target("gemini"), "user"),
        (target("ollama"), "user"),
    ],
)
def test_a_late_system_message_keeps_its_place(to, role):
    make = CLIENTS["messages"]
    body = make.body([*make.user("Go"), {"role": "system", "content": "Be brief."}], "You code.")
    written = sent("messages", body, to)
    last = (written.get("messages") or written.get("input") or written["contents"])[-1]
    assert last["role"] == role
    assert "Be brief." in json.dumps(last)


def test_gemini_gets_results_in_the_order_of_the_calls():
    make = CLIENTS["chat"]
    history = make.user("Go") + make.calls(("a", "read", {}), ("b", "list", {}))
    body = make.body(history + make.result("b", "B") + make.result("a", "A"))
    parts = [p["functionResponse"] for p in sent("chat", body, "gemini")["contents"][2]["parts"]]
    assert [(p["name"], p["response"]["output"]) for p in parts] == [("read", "A"), ("list", "B")]
