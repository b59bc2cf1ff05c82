"""Tab order. Qt's follows the order of creation, which lazy pages and rebuilt rows would muddle."""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QWidget


def order_tabs(window: QWidget) -> None:
    """Make Tab follow the layouts of `window` as they are now."""
    for first, second in pairwise(_stops(window)):
        QWidget.setTabOrder(first, second)


def _stops(widget: QWidget) -> Iterator[QWidget]:
    if not widget.isVisible():
        return
    if widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
        yield widget
        return
    layout = widget.layout()
    for child in _laid_out(layout) if layout else _placed(widget):
        yield from _stops(child)


def _laid_out(layout: QLayout) -> Iterator[QWidget]:
    for index in range(layout.count()):
        if item := layout.itemAt(index):
            if widget := item.widget():
                yield widget
            elif inner := item.layout():
                yield from _laid_out(inner)


def _placed(parent: QWidget) -> list[QWidget]:
    children = [c for c in parent.children() if isinstance(c, QWidget) and not c.isWindow()]
    return sorted(children, key=lambda child: (child.y(), child.x()))
