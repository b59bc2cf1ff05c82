import pytest

from autovane_router.config.settings import Settings
from autovane_router.providers.discovery import discover, usual_addresses
from autovane_router.providers.registry import provider_from
from tests.support.json_server import json_server
from tests.support.providers import StandIn
from tests.support.waiting import free_port


def test_running_servers_are_found_until_they_are_added():
    with (
        StandIn("ollama") as ollama,
        StandIn("openai-compatible", key=None, preset="llama.cpp") as llama,
    ):
        addresses = {
            "ollama": ollama.base_url,
            "llama.cpp": llama.base_url,
            "lmstudio": f"127.0.0.1:{free_port()}",
        }
        found = discover(Settings(), addresses)
        added = provider_from("mine", "ollama", f"localhost:{ollama.port}")
        (left,) = discover(Settings(providers={"mine": added}), addresses)
    assert [(f.provider.name, f.provider.local, len(f.models)) for f in found] == [
        ("ollama", True, 2),
        ("llamacpp", True, 2),
    ]
    assert left == found[1]


def test_a_stranger_on_a_usual_port_is_not_called_local():
    with StandIn("openai-compatible", key=None) as proxy:
        assert discover(Settings(), dict.fromkeys(usual_addresses(), proxy.base_url)) == []


def test_an_empty_server_says_what_to_do():
    with json_server({"/api/tags": {"models": []}}) as server:
        (found,) = discover(Settings(), {"ollama": server.url})
    assert "no chat model yet" in found.problem


def test_a_key_in_the_environment_is_offered_and_never_shown(monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", " secret\r")
    monkeypatch.setenv("GROQ_API_KEY", "")
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "has-no-endpoint")
    (found,) = discover(Settings(), {})
    assert (found.provider.kind, found.key) == ("gemini", "secret")
    assert "secret" not in repr(found)
    assert discover(Settings(providers={"g": found.provider}), {}) == []


def test_a_key_goes_with_the_address_beside_it_and_nobody_is_called(monkeypatch):
    with json_server({}) as gateway:
        monkeypatch.setenv("OPENAI_API_KEY", "secret")
        monkeypatch.setenv("OPENAI_BASE_URL", gateway.url)
        (found,) = discover(Settings(), {})
    provider = found.provider
    assert (provider.kind, provider.base_url) == ("openai-compatible", f"{gateway.url}/v1")
    assert (provider.local, gateway.seen) == (False, [])


def test_a_shell_that_is_set_up_for_autovane_offers_nothing(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "av-0123")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "anything")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", Settings().url)
    assert discover(Settings(), {}) == []


@pytest.mark.parametrize(
    ("host", "address"),
    [
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("localhost:5000", "http://localhost:5000"),
        ("https://far.test", "http://127.0.0.1:11434"),
    ],
)
def test_ollama_host_moves_the_search_within_this_machine(monkeypatch, host, address):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert usual_addresses()["ollama"] == address
