"""The editors, on layouts that nobody thought of."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autovane.connect.client import Setting
from autovane.connect.formats import jsonc
from autovane.connect.formats.document import Document
from autovane.connect.formats.tree import ABSENT
from autovane.connect.workspace import File

NAMES = st.sampled_from(["a", "b", "//", "/*", '"', "é,]"])
VALUES = st.recursive(
    st.none() | st.integers(-9, 9) | NAMES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=8,
)
GAPS = st.sampled_from(["", "", " ", "\n", "\n\t", " // §, }\n", '/* § " */', "\r\n  "])


def laid_out(value, draw):
    if not isinstance(value, (dict, list)):
        return json.dumps(value)
    pairs = value.items() if isinstance(value, dict) else [(None, item) for item in value]
    items = [
        draw(GAPS)
        + ("" if key is None else f"{json.dumps(key)}{draw(GAPS)}:{draw(GAPS)}")
        + laid_out(item, draw)
        + draw(GAPS)
        for key, item in pairs
    ]
    inside = ",".join(items) + ("," if items and draw(st.booleans()) else "") + draw(GAPS)
    return f"{{{inside}}}" if isinstance(value, dict) else f"[{inside}]"


@given(st.dictionaries(NAMES, VALUES), NAMES, VALUES, st.data())
def test_jsonc_sets_and_deletes_one_key_in_any_layout(data, key, value, source):
    text = laid_out(data, source.draw)
    assert jsonc.parse(text) == data
    changed = jsonc.put(text, [key], value)
    assert jsonc.parse(changed) == data | {key: value}
    deleted = jsonc.put(changed, [key], ABSENT)
    assert jsonc.parse(deleted) == {name: each for name, each in data.items() if name != key}
    if key not in data:
        assert changed.count("§") == deleted.count("§") == text.count("§")


def round_trip(folder, format, text, settings):
    path = folder / "file"
    path.write_bytes(text.encode())
    wanted = [Setting(path, format, *each) for each in settings]
    connected, record = File.read(path, format, None).connected(wanted)
    path.write_bytes(connected.encode())
    assert File.read(path, format, record).original == text
    return Document(path, format, connected)


@given(st.dictionaries(NAMES, VALUES), VALUES, st.data())
def test_jsonc_comes_back_exactly(tmp_path_factory, data, value, source):
    text = laid_out(data, source.draw)
    settings = [(("a",), value), (("new", "deep"), 1), (("list",), "item", True)]
    round_trip(tmp_path_factory.getbasetemp(), "jsonc", text, settings)


@pytest.mark.parametrize(
    "text",
    [
        "# only a comment",
        "[tui]\nx = 1",
        'providers = { work = { name = "Work" } }\n',
        'providers.work.name = "Work"\nmodel = """\nlong"""\n',
        "[providers.a]\nx = 1\n[tui]\ny = 2\n[providers.b]\nx = 3\n",
        "[providers]\n# none yet\n\n[[list]]\nx = 1\n",
        '[providers.ours] # old\nname = "Old"\n\n[providers.ours.auth]\nx = 1\n\n# next\n[tui]\n',
    ],
)
def test_toml_layouts(tmp_path, text):
    table = {"name": "Ours", "auth": {"args": ["a"]}}
    settings = [(("model",), "auto"), (("providers", "ours"), table)]
    document = round_trip(tmp_path, "toml", text, settings)
    assert (document.get(["model"]), document.get(["providers", "ours"])) == ("auto", table)
    assert document.text.count("# next") == text.count("# next")


@pytest.mark.parametrize(
    "text",
    [
        "# only\n# comments\n",
        "---\n",
        "# old line ends\rmodel: x\rother: 1\r",
        "---\n  other: 1\n  model: x\n...\n",
        "model:\n# nothing\nother:\n",
        "model: >\n  folded\n  text\n\n# next\nother:\n  - 1\n  - {a: 1,\n     b: 2}\n# end",
        "{model: x, other: 1}  # flow\n",
    ],
)
def test_yaml_layouts(tmp_path, text):
    document = round_trip(tmp_path, "yaml", text, [(("model",), "auto"), (("new",), False)])
    assert (document.get(["model"]), document.get(["new"])) == ("auto", False)
    assert document.text.count("#") == text.count("#")


@pytest.mark.parametrize("text", ["[]\n", "  - name: a\n    x: 1\n  # end\n", "-\n  name: a\n"])
def test_yaml_lists(tmp_path, text):
    document = round_trip(tmp_path, "yaml", text, [((), {"name": "ours"}, True)])
    assert document.data[-1] == {"name": "ours"}


def test_windows_line_ends_are_used_for_new_lines_too():
    document = Document(Path("file"), "json", '\ufeff{\r\n\t"a": 1\r\n}')
    document.put(["b", "c"], 2)
    assert document.text == '\ufeff{\r\n\t"a": 1,\r\n\t"b": {\r\n\t\t"c": 2\r\n\t}\r\n}'
