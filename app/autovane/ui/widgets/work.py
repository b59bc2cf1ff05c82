"""Progress and failure of a form's background work, shown in the form."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QWidget

from autovane.ui.background import run_in_background
from autovane.ui.widgets.layout import column
from autovane.ui.widgets.notices import Banner, Progress
from autovane.ui.widgets.text import Label

T = TypeVar("T")


class Work(QWidget):
    """Hidden while there is nothing to say."""

    failed = Signal()

    def __init__(self, *frozen: QWidget, remedy: QWidget | None = None) -> None:
        """`frozen` are disabled while work runs; `remedy` is a button beside an error."""
        super().__init__()
        self.running = False
        self._frozen = frozen
        self._latest: object = None
        self._focused: QWidget | None = None
        self.step = Label("", "note")
        self.progress = Progress("Working")
        self.error = Banner("danger", *([remedy] if remedy else []))
        self.setLayout(column(self.step, self.progress, self.error, spacing=6))
        self._show("", "")

    def start(self, step: str, work: Callable[[], T], on_done: Callable[[T], object]) -> None:
        ticket = self._latest = object()

        def done(result: T) -> None:
            if ticket is self._latest:
                self._show("", "")
                on_done(result)

        def failed(message: str) -> None:
            if ticket is self._latest:
                self.fail(message)

        self._show(step, "")
        run_in_background(self, work, done, failed)

    def fail(self, message: str) -> None:
        self._show("", message)
        self.failed.emit()

    def cancel(self) -> None:
        """Forget the running work's outcome, and any error."""
        self._latest = None
        self._show("", "")

    def _show(self, step: str, error: str) -> None:
        self.running = bool(step)
        focused = QApplication.focusWidget()
        if self.running and focused and any(each.isAncestorOf(focused) for each in self._frozen):
            # Qt would move the focus on from a disabled control, to wherever Tab leads.
            self._focused = focused
            self.window().setFocus()
        self.step.show_text(step)
        self.progress.setVisible(self.running)
        self.error.show_text(error)
        self.setVisible(bool(step or error))
        for widget in self._frozen:
            widget.setEnabled(not self.running)
        if self._focused and not self.running:
            if self._focused.isVisible():
                self._focused.setFocus()
            self._focused = None
