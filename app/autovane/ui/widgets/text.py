"""Labels that never read their text as markup."""

import html
from typing import Literal

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QFont, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QPlainTextEdit, QToolTip, QWidget

from autovane.ui import theme

Style = Literal["body", "note", "strong", "heading", "title"]

_TYPE: dict[Style, tuple[float, QFont.Weight]] = {
    "note": (0.92, QFont.Weight.Normal),
    "strong": (1, QFont.Weight.DemiBold),
    "heading": (1.2, QFont.Weight.DemiBold),
    "title": (1.65, QFont.Weight.DemiBold),
}


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, so make it HTML that shows `text` as it is."""
    return f'<p style="white-space: pre-wrap">{html.escape(text)}</p>' if text else ""


def menu_text(text: str) -> str:
    """For menus, buttons and check boxes, where & and a tab would mark a shortcut."""
    return text.replace("&", "&&").replace("\t", " ")


def set_style_property(widget: QWidget, name: str, value: str | None) -> None:
    if widget.property(name) != value:
        widget.setProperty(name, value)
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().unpolish(widget)
            widget.style().polish(widget)


class Label(QLabel):
    """Plain text that wraps. A note is small and muted."""

    def __init__(
        self,
        text: str = "",
        style: Style = "body",
        *,
        tone: theme.Tone | None = None,
        wrap: bool = True,
        selectable: bool = False,
    ) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setWordWrap(wrap)
        if wrap:
            self.setMinimumWidth(40)  # or one long word would widen the whole page
        if style in _TYPE:
            self.setFont(theme.font(*_TYPE[style]))
        if selectable:
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.set_tone(tone or ("muted" if style == "note" else None))

    def set_tone(self, tone: theme.Tone | None) -> None:
        set_style_property(self, "tone", tone)

    def show_text(self, text: str | None) -> None:
        """Set the text, and take no room without one. The label must already have a parent."""
        self.setText(text or "")
        self.setVisible(bool(text))


class ElidedLabel(Label):
    """One line that loses its middle when short of room, with the whole text as its tooltip."""

    def __init__(
        self, text: str = "", style: Style = "body", *, tone: theme.Tone | None = None
    ) -> None:
        super().__init__(text, style, tone=tone, wrap=False)

    def minimumSizeHint(self) -> QSize:
        return QSize(min(24, self.sizeHint().width()), super().minimumSizeHint().height())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.sizeHint().width() > self.width():
            QToolTip.showText(event.globalPos(), tooltip(self.text()), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        shown = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideMiddle, area.width() + 1
        )
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment() | Qt.TextFlag.TextSingleLine, shown)


class TextView(QPlainTextEdit):
    """Read-only monospaced text: a log, a report, settings to copy."""

    def __init__(self, name: str, text: str = "") -> None:
        super().__init__(text)
        self.setAccessibleName(name)
        self.setReadOnly(True)
        self.setUndoRedoEnabled(False)
        self.setTabChangesFocus(True)
        self.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse
            | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.setFont(theme.monospace())
        self.document().setDocumentMargin(8)
