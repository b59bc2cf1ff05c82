import functools
import stat
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autovane_router.config import edits
from autovane_router.config.reading import read_settings
from autovane_router.config.settings import Model
from autovane_router.config.source import Source
from autovane_router.config.store import SettingsStore
from autovane_router.config.writing import rewrite
from autovane_router.errors import AutovaneError
from autovane_router.providers.registry import PRESETS, provider_from

COMMENTED = """\
# Mine.
port = 12000  # clear of the others
default_model = "acme/large"

[Auto]
Local-Only = false  # for now
colour = "red"

# Providers
[providers.acme]
kind = "OpenAI"

# At home
[providers.home]
kind = "ollama"

# Models
[models."acme/large"]  # the dear one
input_price = 3

# The end.
"""
INLINE = """\
auto = { sticky = false }
providers.acme = { kind = "openai" }
providers.home.kind = "ollama"
models = { "acme/large" = { context = 5 } }
"""
SCATTERED = """\
[auto.overrides]
simple = "acme/large"
[providers.acme]
kind = "openai"
[models."acme/large"]
[providers.home]
kind = "ollama"
[models."home/b"]
[auto]
sticky = false"""


def test_only_the_changed_keys_are_written(load, paths):
    load(COMMENTED).update(edits.set_auto(local_only=True, daily_cap_usd=5))
    expected = COMMENTED.replace("false", "true").replace('"red"\n', '"red"\ndaily_cap_usd = 5\n')
    assert paths.settings.read_text() == expected


def test_comments_stay_with_their_tables(load, paths):
    added = edits.put_provider(provider_from("groq", "groq"))
    load(COMMENTED).update(edits.combine(edits.remove_provider("acme"), added))
    text = paths.settings.read_text()
    assert "# Providers\n\n# At home\n[providers.home]" in text
    assert text.endswith("\n\n# Models\n\n# The end.\n")
    assert "acme" not in text


@pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks and modes")
def test_line_ends_symlink_and_mode_are_kept(load, paths, tmp_path):
    store = load(COMMENTED.replace("\n", "\r\n"))
    real = paths.settings.rename(tmp_path / "dotfile")
    real.chmod(0o640)
    paths.settings.symlink_to(real)
    store.update(edits.set_aliases({"a": "auto"}))
    content = real.read_bytes()
    assert b'a = "auto"' in content
    assert content.count(b"\n") == content.count(b"\r\n")
    assert stat.S_IMODE(real.stat().st_mode) == 0o640


@pytest.mark.parametrize(
    "faulty", ["port = ", "version = 2\nport = 5", "[auto]\nlocal_onyl = true"]
)
def test_a_faulty_file_is_left_alone_and_the_last_good_settings_stay(load, paths, faulty):
    store = load(COMMENTED)
    paths.settings.write_text(faulty)
    assert store.reload()
    assert (store.current.port, bool(store.problem)) == (12000, True)
    with pytest.raises(AutovaneError, match="line"):
        store.update(edits.set_top(port=1))
    assert paths.settings.read_text() == faulty
    paths.settings.write_text(COMMENTED)
    assert store.reload()
    assert store.problem is None


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (edits.set_top(port=0), "port must be between"),
        (edits.change_model("acme/large", input_price=-1), "input_price"),
        (edits.change_model("acme/none", fast=True), "There are: acme/large"),
        (edits.put_models(Model(ref="nobody/x")), "no provider nobody"),
        (edits.change_provider("home", base_url="no such"), "not a web address"),
        (edits.change_provider("home", base_url="localhost:12000/v1"), "Autovane's own"),
        (edits.change_provider("home", base_url="http://0.0.0.0:12000"), "Autovane's own"),
        (edits.set_top(port=11434), "Autovane's own"),
    ],
)
def test_an_invalid_change_is_refused(load, paths, edit, words):
    with pytest.raises(AutovaneError, match=words):
        load(COMMENTED).update(edit)
    assert paths.settings.read_text() == COMMENTED


def test_listeners_hear_of_real_changes_only(load, paths):
    store, heard = load(COMMENTED), []
    store.on_change = lambda: heard.append(store.current.port)
    assert not store.reload()
    store.update(edits.set_top(port=12000))
    store.update(edits.set_top(port=12001))
    assert not store.reload()
    SettingsStore(paths).update(edits.set_top(port=12002))
    assert store.reload()
    assert heard == [12001, 12002]


def test_reordering_models_is_a_change(load, paths):
    head = '[providers.a]\nkind = "ollama"\n'
    store = load(head + '[models."a/1"]\n[models."a/2"]')
    paths.settings.write_text(head + '[models."a/2"]\n[models."a/1"]\n')
    assert store.reload()
    assert list(store.current.models) == ["a/2", "a/1"]


def test_processes_writing_at_once_lose_nothing(paths):
    script = """
import sys
from autovane_router.config import edits, paths, store
for n in range(8):
    edit = edits.set_aliases({f"{sys.argv[1]}{n}": "auto"})
    store.SettingsStore(paths.Paths.default()).update(edit)
"""
    writers = [subprocess.Popen([sys.executable, "-c", script, name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert len(SettingsStore(paths).current.aliases) == 24


ids = st.sampled_from(["large", "b", "B", "gpt-4.1", "org/m:7b", 'we"ird\\ #[1]', "模型"])
refs = ids.map("home/{}".format)
any_edit = st.one_of(
    st.builds(edits.set_auto, local_only=st.booleans(), daily_cap_usd=st.floats(0, 1e6)),
    st.builds(edits.set_top, default_model=st.none() | st.just("acme/large")),
    st.builds(edits.set_override, st.sampled_from(["SIMPLE", "COMPLEX"]), st.none()),
    st.builds(edits.set_override, st.sampled_from(["SIMPLE", "COMPLEX"]), st.just("x/y")),
    st.builds(edits.set_aliases, st.dictionaries(ids, st.none() | st.just("auto"))),
    st.builds(edits.put_models, st.builds(Model, ref=refs, context=st.none() | st.just(7))),
    st.builds(edits.remove_model, refs | st.just("acme/large")),
    st.builds(edits.remove_provider, st.sampled_from(["acme", "groq"])),
    st.builds(edits.change_provider, st.just("home"), local=st.booleans(), prepaid=st.booleans()),
    st.builds(
        provider_from,
        st.sampled_from(["home", "groq", "llama.cpp"]),
        st.sampled_from(list(PRESETS)),
        st.sampled_from(["127.0.0.1:9", "https://api.groq.com/openai/v1"]),
    ).map(edits.put_provider),
)


@given(
    st.sampled_from([COMMENTED, INLINE, SCATTERED]),
    st.lists(st.lists(any_edit, max_size=3), max_size=3),
)
def test_what_is_saved_reads_back_the_same(text, saves):
    for save in saves:
        before, _ = read_settings(Source(text.encode()))
        wanted = functools.reduce(lambda settings, edit: edit(settings), save, before)
        comments = [line for line in text.splitlines() if line.startswith("#")]
        text = rewrite(text, before, wanted)
        after, _ = read_settings(Source(text.encode()))
        assert after == wanted
        assert set(comments) <= set(text.splitlines())


def test_a_change_does_not_replace_a_file_that_is_away_for_a_moment(paths):
    store = SettingsStore(paths)
    store.update(edits.set_auto(local_only=True))
    paths.settings.unlink()
    with pytest.raises(AutovaneError, match="Put it back"):
        store.update(edits.set_auto(sticky=False))
    assert store.current.auto.local_only
    assert not paths.settings.exists()
