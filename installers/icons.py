"""The app's icon as a PNG, from which PyInstaller makes the .ico and the .icns."""

from pathlib import Path

from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from installers.common import VECTOR_ICON


def render_icon(path: Path, pixels: int) -> None:
    image = QImage(pixels, pixels, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(VECTOR_ICON)).render(painter)
    path.parent.mkdir(parents=True, exist_ok=True)
    if not image.save(str(path)):
        raise OSError(f"Cannot write {path}.")
