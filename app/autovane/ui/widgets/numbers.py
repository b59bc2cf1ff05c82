"""A field for an amount that may also be left empty."""

import re
from collections.abc import Callable

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QToolTip

from autovane.ui.widgets.controls import TextField
from autovane.ui.widgets.text import tooltip

_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([km]?)")
_MULTIPLES = {"": 1, "k": 1_000, "m": 1_000_000}


def parse_amount(text: str) -> float | None:
    """Reads "$1,200.50", "0,5" and "128k". Empty is None; anything else raises ValueError."""
    text = "".join(text.split()).lower().strip("$")
    if not text:
        return None
    text = text.replace(",", "" if _GROUPED.fullmatch(text) else ".")
    if not (match := _NUMBER.fullmatch(text)):
        raise ValueError(text)
    return round(float(match[1]) * _MULTIPLES[match[2]], 9)


class NumberField(TextField):
    """`committed` carries a changed amount, None for empty, once the person has finished typing."""

    committed = Signal(object)

    def __init__(
        self,
        name: str,
        empty: str = "",
        on_commit: Callable[[float | None], object] | None = None,
        *,
        whole: bool = False,
        least: float = 0,
        most: float = 1e9,
    ) -> None:
        """`empty` says what no amount means: "No limit", "Unknown"."""
        super().__init__(name, empty)
        self.value: float | None = None
        self._whole = whole
        self._least = least
        self._most = most
        self.setFixedWidth(120)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.editingFinished.connect(self.commit)
        if on_commit:
            self.committed.connect(on_commit)

    def set_value(self, value: float | None) -> None:
        """Show `value`, unless the person is typing another."""
        self.value = value
        if not self.isModified():
            self.setText("" if value is None else f"{value:.9f}".rstrip("0").rstrip("."))

    def commit(self) -> bool:
        """Take what was typed. If it is no amount in range, say so and put the old one back."""
        self.setModified(False)
        try:
            value = parse_amount(self.text())
            valid = value is None or (
                self._least <= value <= self._most and (value.is_integer() or not self._whole)
            )
        except ValueError:
            valid = False
        if not valid:
            kind = "a whole number" if self._whole else "a number"
            advice = f"Type {kind} from {self._least:,.0f} to {self._most:,.0f}."
            QToolTip.showText(self.mapToGlobal(QPoint(0, self.height() // 2)), tooltip(advice))
            self.set_value(self.value)
            return False
        changed = value != self.value
        self.set_value(int(value) if self._whole and value is not None else value)
        if changed:
            self.committed.emit(self.value)
        return True
