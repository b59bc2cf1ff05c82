from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QCoreApplication, QEvent, QObject
from PySide6.QtGui import QColor, QTextDocumentFragment

from autovane.ui import background, theme
from autovane.ui.widgets import tooltip
from autovane.ui.widgets.numbers import parse_amount
from autovane_router.errors import AutovaneError


@pytest.mark.parametrize(
    ("typed", "amount"),
    [
        (" $5 ", 5),
        ("0,075", 0.075),
        ("1,200.50", 1200.5),
        ("200,000", 200_000),
        ("1.1K", 1100),
        (" ", None),
    ],
)
def test_amounts_are_read_as_people_type_them(typed, amount):
    assert parse_amount(typed) == amount


@pytest.mark.parametrize("typed", ["-1", "nan", "inf", "1e9", "1.2.3", "five"])
def test_anything_else_is_refused(typed):
    with pytest.raises(ValueError):
        parse_amount(typed)


@given(st.text("<>&\"'/bimg src=;\n", min_size=1).filter(lambda text: text == text.strip()))
def test_a_tooltip_shows_its_text_as_it_is(text):
    assert QTextDocumentFragment.fromHtml(tooltip(text)).toPlainText() == text


@pytest.mark.parametrize("scheme", [theme.LIGHT, theme.DARK])
def test_text_has_the_contrast_that_wcag_asks_for(scheme):
    def luminance(colour):
        linear = [
            part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4
            for part in QColor(colour).getRgbF()[:3]
        ]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    colours = asdict(scheme)
    inks = ("text", "muted", "accent", "success", "warning", "danger")
    pairs = [(colours[i], colours[p]) for i in inks for p in ("window", "card", "sidebar")]
    for pair in [*pairs, ("white", scheme.accent_fill)]:
        darker, lighter = sorted(map(luminance, pair))
        assert lighter / darker >= 4.5, pair


def test_background_work_reports_only_to_a_living_owner(until):
    def refuse():
        raise AutovaneError("No.")

    heard, living, doomed = [], QObject(), QObject()
    for owner in (living, doomed):
        background.run_in_background(owner, lambda: "done", heard.append, heard.append)
        background.run_in_background(owner, refuse, heard.append, heard.append)
    doomed.deleteLater()
    QCoreApplication.sendPostedEvents(doomed, QEvent.Type.DeferredDelete)
    until(background.is_idle)
    assert sorted(heard) == ["No.", "done"]
