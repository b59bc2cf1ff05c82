import shlex

import pytest

from autovane_router.config.store import SettingsStore
from autovane_router.providers import discovery
from tests.support.keyring import secret_service
from tests.support.providers import StandIn
from tests.support.service import running, write_settings


def last_command(result):
    return shlex.split(result.out.splitlines()[-1])[1:]


def test_from_a_piped_key_to_a_reply_and_back(cli, paths):
    models = ("claude-haiku-4-5", "claude-sonnet-4-5")
    with secret_service() as ring, StandIn("anthropic", models=models) as vendor, running(paths):
        added = cli("provider", "add", "anthropic", "--base-url", vendor.base_url, stdin="sk-no\n")
        assert "refused the key" in added.err
        cli("provider", "test", status=1)
        cli("provider", "key", "anthropic", stdin="sk-test\r\n")
        assert "accepted the key" in cli("provider", "test").out
        assert ring.secrets() == {"anthropic": "sk-test"}

        (offered,) = cli("model", "list", "anthropic", "--search", "SONNET", "--json").json
        assert (offered["enabled"], offered["input_price"]) == (False, 3)
        assert cli("model", "list", "--json").json == []
        cli("model", "enable", offered["ref"])
        assert "reply from claude-sonnet-4-5" in cli("model", "test", offered["ref"]).out

        cli("provider", "disable", "anthropic")
        cli("model", "test", offered["ref"], status=1)
        cli("provider", "remove", "anthropic")
        assert (ring.secrets(), cli("provider", "list", "--json").json) == ({}, [])


def test_each_step_prints_the_next(cli, monkeypatch):
    with StandIn("ollama", models=("small:latest", "large")) as ollama:
        monkeypatch.setattr(discovery, "usual_addresses", lambda: {"ollama": ollama.base_url})
        add = last_command(cli("provider", "discover"))
        cli(*last_command(cli(*add)))
    assert [line.split()[:3] for line in cli("model", "list").out.splitlines()[1:]] == [
        ["ollama/small:latest", "on", "free"],
        ["ollama/large", "on", "free"],
    ]
    assert "ollama/small:latest" in cli("model", "default", "ollama/small").out
    assert "local" in cli("provider", "list").out


def test_without_a_key_or_a_keyring_nothing_is_added(cli, paths):
    assert "No key was given" in cli("provider", "add", "openai", status=1).err
    assert "key_env" in cli("provider", "add", "openai", stdin="sk-1", status=1).err
    assert not paths.settings.exists()


def test_models_are_edited(cli, paths, two_models):
    write_settings(paths, two_models)
    cli("model", "set", "acme/small", "context=8000", "Strength=MID", "input_price=")
    cli("model", "disable", "acme/small", "acme/large")
    cli("model", "fast", "acme/small")
    cli("model", "default", "acme/large")
    cli("model", "remove", "acme/large")
    cli("provider", "set", "acme", "timeout=30")
    assert "Did you mean acme/large?" in cli("model", "add", "acme/larg").err
    settings = SettingsStore(paths).current
    small = settings.models["acme/small"]
    assert (small.enabled, small.context, small.strength) == (True, 8000, "mid")
    assert (small.input_price, settings.providers["acme"].timeout) == (None, 30)
    assert (settings.fast_model, settings.default_model) == ("acme/small", None)
    assert list(settings.models) == ["acme/small", "acme/larg"]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("model set acme/small contxt=1", 'Did you mean "context"?'),
        ("model set acme/small context=128k", "whole number"),
        ("model set acme/small context", "KEY=VALUE"),
        ("model enable small", "PROVIDER/small"),
        ("model remove acme/none", "There are: acme/small, acme/large"),
        ("provider enable nobody", "There are: acme"),
        ("auto override simple acme/none", "no model acme/none"),
    ],
)
def test_a_slip_is_explained_and_changes_nothing(cli, paths, two_models, command, words):
    write_settings(paths, two_models)
    before = paths.settings.read_text()
    assert words in cli(*command.split(), status=1).err
    assert paths.settings.read_text() == before


def test_names_and_numbers_are_taken_as_people_type_them(cli, paths, two_models):
    write_settings(paths, two_models)
    cli("provider", "enable", " Acme")
    cli("model", "set", "ACME/small", "input_price=.25")
    assert cli("model", "list", "--json").json[0]["input_price"] == 0.25
