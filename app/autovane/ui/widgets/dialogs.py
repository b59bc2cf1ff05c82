"""Dialogs. None runs an event loop of its own: the answer arrives in a callback."""

import sys
from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QDialog, QWidget

from autovane.ui.widgets.controls import Button
from autovane.ui.widgets.focus import order_tabs
from autovane.ui.widgets.layout import column, line
from autovane.ui.widgets.text import Label


class Dialog(QDialog):
    """A heading, a `body` to fill and a `footer`. Show it with `open()`; closing deletes it."""

    def __init__(
        self,
        parent: QWidget | None,
        title: str,
        action: str | None = None,
        *,
        width: int = 520,
        danger: bool = False,
        fit: bool = False,
    ) -> None:
        """With an `action` there is that button, which calls `accept`, and Cancel; else Close.

        With `fit`, the height follows the content as it changes.
        """
        super().__init__(parent)
        self._fit = fit
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.heading = Label(title, "heading")
        self.body = column(spacing=12)
        self.cancel_button = Button("Cancel" if action else "Close", self.reject)
        self.footer = line(None, self.cancel_button)
        if action:
            self.action_button = Button(action, self.accept, "danger" if danger else "primary")
            self.footer.insertWidget(1 if sys.platform == "win32" else 2, self.action_button)
        self.footer.setContentsMargins(0, 6, 0, 0)
        box = column(self.heading, self.body, self.footer, spacing=12)
        box.setStretch(1, 1)
        box.addStrut(width - 44)  # unlike a minimum width, this gives way to large type
        box.setContentsMargins(22, 20, 22, 18)
        self.setLayout(box)
        if action:
            (self.cancel_button if danger else self.action_button).setDefault(True)

    def finish(self, _: object = None) -> None:
        """Close as accepted, once the work that `accept` began has succeeded."""
        self.done(QDialog.DialogCode.Accepted)

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Show) and self._fit:
            self.resize(self.width(), self.heightForWidth(self.width()))
        return handled

    def focusNextPrevChild(self, next: bool) -> bool:
        order_tabs(self)
        return super().focusNextPrevChild(next)


def confirm(
    parent: QWidget | None,
    title: str,
    text: str,
    action: str,
    on_yes: Callable[[], object],
    *,
    danger: bool = True,
) -> Dialog:
    dialog = Dialog(parent, title, action, width=420, danger=danger, fit=True)
    dialog.accepted.connect(on_yes)
    return _open_with(dialog, text)


def show_message(parent: QWidget | None, title: str, text: str) -> Dialog:
    return _open_with(Dialog(parent, title, width=420, fit=True), text)


def _open_with(dialog: Dialog, text: str) -> Dialog:
    dialog.setAccessibleDescription(text)
    dialog.body.addWidget(Label(text, selectable=True))
    dialog.open()
    return dialog
