import socket
import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from autovane_router.config import edits
from tests.support.providers import Cut, Reply, Status
from tests.support.waiting import free_port
from tests.support.window import choose, click, two_models

EASY = "Say hello"


@pytest.fixture
def desktop(provider, launch):
    return launch(two_models(provider, '[auto.overrides]\nmedium = "acme/small"'))


@pytest.fixture
def chat(desktop):
    return desktop.window.show_page("chat")


def send(chat, text=EASY):
    QTest.keyClicks(chat.composer.prompt, text)
    QTest.keyClick(chat.composer.prompt, Qt.Key.Key_Return)
    return chat.replies[-1]


def answer(chat, until, text=EASY):
    reply = send(chat, text)
    until(lambda: reply.done)
    return reply


def test_a_reply_streams_and_ends_with_its_pill_and_cost(chat, provider, until, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    gate = threading.Event()
    provider.script("small", Reply("A reply of several words", gate=gate))
    reply = send(chat)
    until(lambda: reply.text)
    assert not reply.done and chat.composer.stop_button.isVisible()
    gate.set()
    until(lambda: reply.done)
    assert reply.text == "A reply of several words"
    assert reply.pill.text().startswith("Auto → small · ")
    assert reply.cost.text() == "<$0.0001"


def test_a_fallback_is_marked_and_priced_by_the_model_that_answered(chat, provider, until):
    provider.script("small", Status(429, retry_after=60), repeat=True)
    reply = answer(chat, until)
    assert reply.pill.text().startswith("Auto → large") and reply.pill.text().endswith("↷")
    assert reply.cost.text() == "$0.0200"  # 10 tokens at $1,000 and 5 at $2,000 a million


def test_turns_share_history_and_a_session_until_a_new_chat(desktop, chat, provider, until):
    def conversation(reply):
        return desktop.link.service.finished_turn(reply.stream.turn_id).conversation

    first, second = answer(chat, until), answer(chat, until, "Again")
    sent = [message["content"] for message in provider.requests[-1].json["messages"]]
    assert sent == [EASY, "reply from small", "Again"]
    session = conversation(first)
    assert session and session == conversation(second)
    click(chat.new_button)
    assert conversation(answer(chat, until)) != session
    assert len(provider.requests[-1].json["messages"]) == 1


def test_stop_hangs_up_on_the_provider_and_keeps_the_text(chat, provider, until):
    provider.script("small", Reply("Never to be finished", gate=threading.Event()))
    reply = send(chat)
    until(lambda: reply.text)
    click(chat.composer.stop_button)
    until(lambda: reply.done and provider.requests[-1].hung_up and reply.pill.text())
    assert reply.remark.text() == "Stopped." and not reply.error.text()


def test_a_broken_reply_shows_its_error_and_can_be_retried(chat, provider, until):
    provider.script("small", Cut(after_content=True))
    assert answer(chat, until).error.text()
    click(chat.replies[0].retry_button)
    until(lambda: not chat.busy)
    assert [reply.text for reply in chat.replies] == ["reply from small"]
    assert len(provider.requests[-1].json["messages"]) == 1


def test_a_named_model_has_no_pill_and_stays_picked_when_it_goes(desktop, chat, until):
    choose(chat.composer.picker, "acme/large")
    reply = answer(chat, until)
    assert reply.cost.text() == "large · $0.0200"
    assert not reply.pill.isVisible() and not reply.weak_button.isVisible()
    desktop.link.edit(edits.change_model("acme/large", enabled=False))
    until(lambda: chat.composer.picker.currentText() == "large (unavailable)")
    assert answer(chat, until).error.text()


def test_the_picker_says_why_auto_is_not_routing(desktop, chat, until):
    assert chat.composer.picker.currentText() == "Auto"
    desktop.link.edit(edits.set_auto(engine="lynkr"))
    until(lambda: chat.composer.picker.currentText() == "Auto (router not installed)")


def test_feedback_reaches_the_learner(desktop, chat, until):
    before = desktop.link.service.learner.summary()
    reply = answer(chat, until)
    click(reply.weak_button)
    until(lambda: reply.thanks.text() == "Noted: too weak")
    assert desktop.link.service.learner.summary() != before


def test_a_program_that_took_the_port_gets_neither_prompt_nor_token(provider, launch, until):
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        desktop = launch(f"port = {squatter.getsockname()[1]}\n{two_models(provider)}")
        assert "in use by another program" in desktop.window.problems.text()
        assert answer(desktop.window.show_page("chat"), until).text
        squatter.setblocking(False)
        with pytest.raises(BlockingIOError):
            squatter.accept()


def test_when_every_model_fails_each_has_its_own_line(chat, provider, until):
    for model in ("small", "large"):
        provider.script(model, Status(429, retry_after=60), repeat=True)
    lines = answer(chat, until).error.text().splitlines()
    assert sorted(line.split()[1] for line in lines[1:]) == ["acme/large", "acme/small"]
