"""Where a prompt is typed and a model picked."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QPlainTextEdit

from autovane.ui.vocabulary import POLICIES, enabled_models, model_options
from autovane.ui.widgets import Button, Choice, Panel, column, line
from autovane.ui.widgets.controls import is_enter
from autovane_router.config.settings import Settings

_MOST_LINES = 8


class PromptEdit(QPlainTextEdit):
    """Enter submits, Shift+Enter adds a line, and the box grows with the text."""

    submitted = Signal()
    escaped = Signal()
    paged = Signal(int)  # -1 for Page Up, 1 for Page Down

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Message")
        self.setPlaceholderText("Ask anything. Shift+Enter adds a line.")
        self.setProperty("bare", True)
        self.setTabChangesFocus(True)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if is_enter(event) and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.submitted.emit()
        elif event.key() == Qt.Key.Key_Escape:
            self.escaped.emit()
        elif event.key() in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self.paged.emit(-1 if event.key() == Qt.Key.Key_PageUp else 1)
        else:
            super().keyPressEvent(event)

    def _fit(self) -> None:
        lines = min(max(self.document().lineCount(), 2), _MOST_LINES)
        self.setFixedHeight(lines * (self.fontMetrics().lineSpacing() + 1) + 10)


class Composer(Panel):
    def __init__(self) -> None:
        super().__init__("card")
        self.prompt = PromptEdit()
        self.picker = Choice("Model", width=300)
        self.send_button = Button("Send", self.prompt.submitted.emit, "primary")
        self.stop_button = Button("Stop", self.prompt.escaped.emit)
        box = column(self.prompt, line(self.picker, None, self.send_button, self.stop_button))
        box.setContentsMargins(10, 8, 10, 10)
        self.setLayout(box)
        self.set_busy(False)

    def set_busy(self, busy: bool) -> None:
        if self.send_button.hasFocus() or self.stop_button.hasFocus():
            self.prompt.setFocus()
        self.send_button.setVisible(not busy)
        self.stop_button.setVisible(busy)

    def offer(self, settings: Settings, not_routing: str | None) -> None:
        refs = [model.ref for model in enabled_models(settings)]
        auto = (f"Auto ({not_routing})" if not_routing else "Auto", "auto")
        policies = [(f"Auto · {words.label}", f"auto:{name}") for name, words in POLICIES.items()]
        # A model that has gone stays selected: moving to Auto unasked could leave the machine.
        picked = self.picker.value if "/" in (self.picker.value or "") else None
        self.picker.set_options([auto, *policies, *model_options(settings, refs, picked)])
