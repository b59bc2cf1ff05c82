import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtGui import QColor, QImage

from autovane.ui.chat.markdown import CodeBlock, MarkdownView
from autovane.ui.chat.segments import Segment, Segmenter

LINES = ["", "text", "- item", "  more", "```", "```py", "   ```", "~~~", "| a |", "word " * 150]


def segments_of(*chunks):
    segmenter = Segmenter()
    for chunk in chunks:
        segmenter.feed(chunk)
    segmenter.finish()
    return [segment for segment in segmenter.segments if segment.text]


@given(st.lists(st.sampled_from(LINES), max_size=40), st.integers(1, 50))
def test_segments_keep_every_word_however_the_text_arrives(lines, size):
    text = "\n".join(lines)
    whole = segments_of(text)
    assert segments_of(*(text[at : at + size] for at in range(0, len(text), size))) == whole

    def words(source):
        return [word for word in source.split() if word[0] not in "`~"]

    assert words("".join(segment.text for segment in whole)) == words(text)


def test_a_fence_inside_a_longer_fence_is_code():
    assert segments_of("````md\n```py\nx\n```\n````\n") == [Segment("```py\nx\n```\n", "md")]


def test_code_in_a_list_item_loses_the_items_indent():
    assert segments_of("1. Run:\r\n   ```sh\r\n   ls\r\n     -l\r\n   ```\r\n    Then stop.") == [
        Segment("1. Run:\n"),
        Segment("ls\n  -l\n", "sh"),
        Segment("Then stop.\n"),
    ]


def test_long_prose_is_cut_and_a_huge_table_repeats_its_head():
    assert max(len(each.text) for each in segments_of("- an item\n" * 2000)) < 3100
    head, row = "| a | b |\n|---|---|\n", "| 1 | 2 |\n"
    assert len(segments_of(head + row * 500)) == 1
    parts = [segment.text for segment in segments_of(head + row * 2000)]
    assert len(parts) > 1 and all(part.startswith(head) for part in parts)
    assert sum(part.count(row) for part in parts) == 2000


def rendered(shown, text):
    view = shown(MarkdownView())
    for character in text:
        view.append(character)
    view.finish()
    return view


def test_markdown_is_drawn_and_code_can_be_copied(shown, qapp):
    prose, code = rendered(shown, "Use **this**:\n```py\nif a < b:\n    pass\n```\n").parts.values()
    assert prose.toPlainText() == "Use this:"
    assert isinstance(code, CodeBlock)
    code.copy_button.click()
    assert qapp.clipboard().text() == "if a < b:\n    pass"


@pytest.mark.parametrize(
    "markup",
    [
        "![cat]({path})",
        "[![a](file://{path})](x)",
        "| a |\n|---|\n| 🙂![b]({path}) |",
        '<img src="{path}">',
    ],
)
def test_no_image_is_loaded(shown, qtbot, tmp_path, markup):
    picture = QImage(200, 200, QImage.Format.Format_RGB32)
    picture.fill(QColor("magenta"))
    path = tmp_path / "picture.png"
    assert picture.save(str(path))
    (prose,) = rendered(shown, markup.format(path=path.as_posix())).parts.values()
    qtbot.wait(1)
    assert "[image" in prose.toPlainText() or "<img src=" in prose.toPlainText()
    assert b"\xff\x00\xff\xff" * 20 not in bytes(prose.grab().toImage().constBits())
    assert prose.height() < 200
