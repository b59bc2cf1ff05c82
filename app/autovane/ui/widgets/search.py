"""A search box that leads on to its results."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent

from autovane.ui.widgets.controls import TextField, is_enter


class SearchField(TextField):
    """Down, or Enter after some words, emits `left`; that Enter does not also close a dialog."""

    left = Signal()

    def __init__(self, name: str, placeholder: str = "") -> None:
        super().__init__(name, placeholder)
        self.setClearButtonEnabled(True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Down or (is_enter(event) and self.text().strip()):
            self.left.emit()
        else:
            super().keyPressEvent(event)
