"""Controls with an accessible name, that the wheel leaves alone so that the page scrolls."""

from collections.abc import Callable, Iterable
from typing import Any, Literal

from PySide6.QtCore import QPoint, QPointF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QGuiApplication,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionComboBox,
    QWidget,
)

from autovane.ui import theme
from autovane.ui.widgets.text import menu_text, set_style_property

ButtonKind = Literal["normal", "primary", "danger", "flat", "quiet"]

_COPIED_MS = 1500
_WIDEST_POPUP = 560


def is_enter(event: QKeyEvent) -> bool:
    return event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class Button(QPushButton):
    def __init__(
        self,
        text: str,
        on_click: Callable[[], object] | None = None,
        kind: ButtonKind = "normal",
        *,
        name: str | None = None,
    ) -> None:
        """`name` tells a screen reader which of several like-worded buttons this is."""
        super().__init__(menu_text(text))
        self.setAccessibleName(name or "")
        self.setAutoDefault(False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # the ring is for the keyboard
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.set_kind(kind)
        if on_click:
            self.clicked.connect(lambda: on_click())

    def set_kind(self, kind: ButtonKind) -> None:
        set_style_property(self, "kind", kind)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Left to Qt, Enter on a dialog's Cancel would press the default button.
        if is_enter(event):
            self.click()
        else:
            super().keyPressEvent(event)


class CopyButton(Button):
    def __init__(
        self,
        name: str,
        text: Callable[[], str],
        kind: ButtonKind = "normal",
        *,
        label: str = "Copy",
    ) -> None:
        super().__init__(max(label, "Copied", key=len), self._copy, kind, name=f"Copy {name}")
        self._label = label
        self._text = text
        self._revert = QTimer(self, singleShot=True, interval=_COPIED_MS)
        self._revert.timeout.connect(self._offer)
        self.setMinimumWidth(self.sizeHint().width())
        self._offer()

    def _offer(self) -> None:
        self.setText(self._label)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self._text())
        self.setText("Copied")
        self._revert.start()


class Switch(QCheckBox):
    """Connect to `clicked`, which only a person causes; `setChecked` shows the settings."""

    def __init__(self, name: str, on_click: Callable[[bool], object] | None = None) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setFixedSize(QSize(44, 28))
        if on_click:
            self.clicked.connect(lambda: on_click(self.isChecked()))

    def hitButton(self, pos: QPoint) -> bool:
        return self.rect().contains(pos)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours()
        track = QRectF(self.rect()).adjusted(4, 4, -4, -4)
        radius = track.height() / 2
        knob_x = track.right() - radius if self.isChecked() else track.left() + radius
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1 if self.isEnabled() else 0.4)
            if self.hasFocus():
                painter.setPen(QPen(QColor(colours.accent), 2))
                painter.drawRoundedRect(track.adjusted(-3, -3, 3, 3), radius + 3, radius + 3)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.accent_fill if self.isChecked() else colours.disabled))
            painter.drawRoundedRect(track, radius, radius)
            painter.setBrush(QColor("white"))
            painter.drawEllipse(QPointF(knob_x, track.center().y()), radius - 2.5, radius - 2.5)


class Choice(QComboBox):
    """A dropdown of (label, value). `chosen` carries the value, and only a person causes it."""

    chosen = Signal(object)

    def __init__(
        self,
        name: str,
        options: Iterable[tuple[str, Any]] = (),
        on_choice: Callable[[Any], object] | None = None,
        *,
        width: int = 220,
    ) -> None:
        super().__init__()
        self._options: list[tuple[str, Any]] = []
        self._width = width
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setItemDelegate(QStyledItemDelegate(self))  # the default one ignores the style sheet
        self.setMaxVisibleItems(14)
        self.set_options(options)
        self.activated.connect(self._announce)
        if on_choice:
            self.chosen.connect(on_choice)

    @property
    def value(self) -> Any:
        return self._options[self.currentIndex()][1] if self.currentIndex() >= 0 else None

    def set_options(self, options: Iterable[tuple[str, Any]]) -> None:
        """Keeps the selected value if it is still offered."""
        if (options := list(options)) != self._options:
            value = self.value
            self.clear()
            self._options = options
            self.addItems([label for label, _ in options])
            self.select(value)

    def select(self, value: Any) -> None:
        """Show `value`, or the first option if it is not offered."""
        values = [each for _, each in self._options]
        self.setCurrentIndex(values.index(value) if value in values else 0)

    def sizeHint(self) -> QSize:
        return QSize(self._width, super().minimumSizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return QSize(min(self._width, 130), super().minimumSizeHint().height())

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 28, _WIDEST_POPUP))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        option.currentText = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideRight, self.width() - 42
        )
        with QPainter(self) as painter:
            style = self.style()
            style.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option, painter, self)
            style.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option, painter, self)

    def _announce(self) -> None:
        self.chosen.emit(self.value)


class TextField(QLineEdit):
    def __init__(self, name: str, placeholder: str = "", *, secret: bool = False) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setPlaceholderText(placeholder)
        if secret:
            self.setEchoMode(QLineEdit.EchoMode.Password)


class CopyField(QWidget):
    """A value to paste elsewhere. A secret one is masked."""

    def __init__(self, name: str, text: str = "", *, secret: bool = False) -> None:
        super().__init__()
        self.field = TextField(name, secret=secret)
        self.field.setReadOnly(True)
        self.field.setFont(theme.monospace())
        self.button = CopyButton(name, self.field.text)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(8)
        layout.addWidget(self.field, 1)
        layout.addWidget(self.button)
        self.set_text(text)

    def sizeHint(self) -> QSize:
        return QSize(340, super().sizeHint().height())

    def set_text(self, text: str) -> None:
        if text != self.field.text():
            self.field.setText(text)
            self.field.setCursorPosition(0)
