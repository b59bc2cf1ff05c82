import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autovane_router.config.reading import read_settings
from autovane_router.config.settings import Auto, Model, Provider, Settings
from autovane_router.config.source import MAX_BYTES, SettingsError, Source
from autovane_router.config.store import SettingsStore
from autovane_router.config.values import plain_fields
from autovane_router.providers.registry import KINDS

CLEAN = """\
version = 1
port = 12000
default_model = "acme/large"

[auto]
policy = "balanced"
local_only = true
daily_cap_usd = 2.5

[auto.overrides]
reasoning = "acme/large"

[providers.acme]
kind = "openai-compatible"
base_url = "http://127.0.0.1:9100/v1"
key_env = "ACME_KEY"

[models."acme/large"]
input_price = 3.0
context = 200000
strength = "frontier"

[aliases]
"claude-*" = "auto"
"""
EXPECTED = Settings(
    port=12000,
    default_model="acme/large",
    auto=Auto(
        policy="balanced",
        local_only=True,
        daily_cap_usd=2.5,
        overrides={"REASONING": "acme/large"},
    ),
    providers={
        "acme": Provider(
            name="acme",
            kind="openai-compatible",
            base_url="http://127.0.0.1:9100/v1",
            key_env="ACME_KEY",
        )
    },
    models={
        "acme/large": Model(ref="acme/large", input_price=3, context=200_000, strength="frontier")
    },
    aliases={"claude-*": "auto"},
)
REFERENCE = Path(__file__).parents[2] / "docs" / "reference.md"


def test_no_file_means_the_defaults_and_makes_none(paths):
    store = SettingsStore(paths)
    assert (store.current, store.problem) == (Settings(), None)
    assert not paths.settings.exists()


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("", ""),
        ("version", "\ufeffversion"),
        ("\n", "\r\n"),
        (" = ", "\u00a0=\u00a0"),
        ("\n", " \t\n"),
        ('"balanced"', '" Balanced "'),
        ('"frontier"', '"FRONTIER"'),
        ('"openai-compatible"', '"OpenAI Compatible"'),
        ("true", "True"),
        ("true", '"yes"'),
        ("12000", '"12000"'),
        ("200000", "200000.0"),
        ("3.0", "3"),
        ("local_only", "Local-Only"),
        ("[auto", "[Auto"),
        ("reasoning", "REASONING"),
        ('= "acme/large"', '= "Acme/Large "'),
        ('."acme/large"', '." ACME / large"'),
        ("ACME_KEY", "${ACME_KEY}"),
        ("http://127.0.0.1:9100/v1", " http://127.0.0.1:9100/v1/v1/chat/completions/"),
    ],
)
def test_a_file_as_people_type_it_reads_like_a_clean_one(load, clean, typed):
    store = load(CLEAN.replace(clean, typed))
    assert (store.problem, store.warnings, store.current) == (None, (), EXPECTED)


@pytest.mark.parametrize(
    ("clean", "typed", "line", "words"),
    [
        ('"balanced"', "balanced", 6, "Put text in quotes"),
        ('"balanced"', "“balanced”", 6, "straight quotes"),
        ('"balanced"', '"balnced"', 6, 'Did you mean "balanced"?'),
        ("true", '"maybe"', 7, "true or false"),
        ("2.5", "2,5", 8, "no unit or comma"),
        ("2.5", '"$2.50"', 8, "a number"),
        ("2.5", "-1", 8, "between 0"),
        ("2.5", "nan", 8, "between 0"),
        ("2.5", "true", 8, "a number"),
        ("12000", "70000", 2, "65,535"),
        ("200000", "0", 20, "between 1"),
        ('."acme/large"', ".acme/large", 18, "in quotes"),
        ('."acme/large"', ".large", 18, "does not name a model"),
        ('kind = "openai-compatible"\n', "", 13, "has no kind"),
        ("providers.acme", "providers.llama.cpp", 13, "name with a dot"),
        ("providers.acme", 'providers."a/b"', 13, 'without "/"'),
        ("[providers.acme]", "[[providers.acme]]", 13, "must be a table"),
        ("http://127", "ftp://127", 15, "not a web address"),
        ('key_env = "ACME_KEY"', 'preset = "anthropic"', 16, "preset must be one of"),
        ("local_only = true", "local_only = true\nlocal-only = false", 8, "set twice"),
        ("local_only = true", "local_only = true\nlocal_only = false", 8, "set twice"),
        ("version = 1", "version = 2", 1, "newer Autovane"),
    ],
)
def test_a_fault_is_named_with_its_line(load, clean, typed, line, words):
    problem = load(CLEAN.replace(clean, typed)).problem
    assert f"line {line}:" in problem
    assert words in problem


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[auto]\nlocal_onyl = true", "Did you mean local_only?"),
        ("[auto]\nlocal = true", "local"),
        ("[auto]\nprivate = true", "Did you mean local_only?"),
        ("[auto]\ndaily_cap = 5", "Did you mean daily_cap_usd?"),
        ("[auto]\nmonthly_limit = 5", "Did you mean monthly_cap_usd?"),
        ('[auto]\nbudget = "5"', "Did you mean daily_cap_usd?"),
        ("[auto]\ntoken_per_min = 5", "Did you mean tokens_per_minute?"),
        ("[atuo]\nlocal_only = true", "Did you mean auto?"),
        ("local_only = true", "local_only under [auto]"),
        ("[routing]\nlocal_only = true", "local_only under [auto]"),
        ("[auto.overrides]\nlocal_only = true", "local_only under [auto]"),
        ("[aliases]\ndaily_cap_usd = 5", "daily_cap_usd under [auto]"),
        ('[aliases]\npolicy = "private"', "policy under [auto]"),
        ('[providers.a]\nkind = "ollama"\nlocal_only = true', "local_only under [auto]"),
        ('[providers.a]\nkind = "openai"\nurl = "http://127.0.0.1:9"', "Did you mean base_url?"),
        ('[models."a/b"]\nexclude = true', "Did you mean excluded?"),
        ('[models."a/b"]\ndisabled = true', "Did you mean enabled?"),
    ],
)
def test_a_protection_is_never_lost_to_a_slip(load, text, words):
    assert words in load(text).problem


@given(st.sampled_from(["local_only", "daily_cap_usd", "monthly_cap_usd", "policy"]), st.data())
def test_no_one_letter_slip_in_a_protection_goes_unnoticed(key, data):
    at = data.draw(st.integers(0, len(key) - 1))
    slip = key[:at] + data.draw(st.sampled_from(["", "x", f"x{key[at]}"])) + key[at + 1 :]
    value = {"local_only": "true", "policy": '"private"'}.get(key, "5")
    try:
        settings, _ = read_settings(Source(f"[auto]\n{slip} = {value}".encode()))
    except SettingsError as error:
        assert key in str(error)
    else:
        assert getattr(settings.auto, key) != getattr(Auto(), key)


def test_what_is_harmless_only_warns(load):
    store = load('colour = "red"\nfast_model = "a/b"\n[models."gone/x"]\n')
    assert store.problem is None
    assert store.current.models == {}
    assert sorted(re.search(r"line (\d)", text)[1] for text in store.warnings) == ["1", "2", "3"]


@pytest.mark.parametrize(
    "line",
    [
        'api_key = "sk-SECRET"',
        'key_env = "sk-SECRET"',
        f'key_env = "gsk_SECRET{"a" * 40}"',
        'base_url = "https://me:SECRET@example.com"',
        'local = "SECRET"',
        "key_env = SECRET",
    ],
)
def test_a_key_in_the_file_is_pointed_out_and_never_repeated(load, line):
    store = load(f'[providers.a]\nkind = "openai"\n{line}')
    said = store.problem or store.warnings[0]
    assert "line 3" in said
    assert "SECRET" not in said + repr(store.current)


@pytest.mark.parametrize("kind", KINDS)
def test_only_the_kind_is_required(load, kind):
    store = load(f'[providers.a]\nkind = "{kind}"\n[models."a/b"]')
    provider = store.current.providers["a"]
    assert store.current.models == {"a/b": Model(ref="a/b")}
    assert provider.enabled == bool(provider.base_url) == (not store.warnings)
    assert (provider.local, provider.prepaid) == (kind == "ollama", kind != "openrouter")


@pytest.mark.parametrize(
    ("table", "local"),
    [
        ('kind = "openai-compatible"\npreset = "llama.cpp"', True),
        ('kind = "openai-compatible"\npreset = "LM Studio"', True),
        ('kind = "openai-compatible"\nbase_url = "http://127.0.0.1:8080"', False),
        ('kind = "ollama"\nlocal = false', False),
        ('kind = "ollama"\nbase_url = "https://ollama.com"', False),
    ],
)
def test_local_is_declared_and_never_guessed_from_the_address(load, table, local):
    assert load(f"[providers.a]\n{table}").current.providers["a"].local is local


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN.encode("utf-16"), "UTF-8"),
        (b"#" * (MAX_BYTES + 1), "over 2 MB"),
        (b"a = " + b"[" * 5000, "nested"),
        (b"a" + b".a" * 2000 + b" = 1", "nested"),
        (b"a" + b".a" * 500_000 + b" = 1", "too long"),
    ],
    ids=["utf-16", "large", "deep array", "deep table", "long line"],
)
def test_what_is_no_settings_file_is_refused(load, content, words):
    assert words in load(content).problem


toml_values = st.sampled_from(["1", "-1.5", "true", '""', '"x"', "[]", "{}", "{a=1}", "2020-01-01"])
toml_keys = st.sampled_from(
    [key for struct in (Settings, Auto, Provider, Model) for key in struct.__struct_fields__]
)
toml_lines = st.sampled_from(CLEAN.splitlines()) | st.builds(
    "{} = {}".format, toml_keys, toml_values
)


@given(st.lists(toml_lines, max_size=8))
def test_any_file_loads_or_is_refused_with_a_line(lines):
    try:
        read_settings(Source("\n".join(lines).encode()))
    except SettingsError as error:
        assert re.search(r"line \d+:", str(error))


def test_the_reference_lists_every_setting_and_its_example_loads(load):
    text = REFERENCE.read_text(encoding="utf-8")
    store = load(re.search(r"```toml\n(.*?)```", text, re.DOTALL)[1])
    assert (store.problem, store.warnings) == (None, ())
    keys = [key for struct in (Settings, Auto, Provider, Model) for key in plain_fields(struct)]
    assert [key for key in keys if f"`{key}`" not in text] == []
