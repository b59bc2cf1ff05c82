"""The SVG icons, sharp at any scale."""

from functools import cache
from importlib.resources import files

from PySide6.QtCore import QByteArray, QRectF
from PySide6.QtGui import QIcon, QPainter
from PySide6.QtSvg import QSvgRenderer

_FOLDER = files("autovane_resources") / "icons"


@cache
def icon(name: str) -> QIcon:
    return QIcon(str(_FOLDER / f"{name}.svg"))


def paint_icon(painter: QPainter, name: str, area: QRectF, colour: str) -> None:
    QSvgRenderer(_source(name, colour)).render(painter, area)


@cache
def _source(name: str, colour: str) -> QByteArray:
    svg = (_FOLDER / f"{name}.svg").read_bytes()
    return QByteArray(svg.replace(b"currentColor", colour.encode()))
