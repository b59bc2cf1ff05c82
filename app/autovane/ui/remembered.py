"""What the window remembers between launches."""

from pathlib import Path
from typing import get_args

from PySide6.QtCore import QByteArray, QSettings

from autovane.ui.theme import Appearance

_FORMAT = "1"


class Remembered:
    def __init__(self, path: Path) -> None:
        self._file = QSettings(str(path), QSettings.Format.IniFormat)
        # A later release's file is neither read nor overwritten.
        self._ours = str(self._file.value("version", _FORMAT)).strip() == _FORMAT
        self._values = {
            key: str(self._file.value(key)).strip() for key in self._file.allKeys() if self._ours
        }

    def get(self, key: str) -> str:
        return self._values.get(key, "")

    def set(self, key: str, value: str) -> None:
        self._values[key] = value
        if self._ours:
            self._file.setValue("version", _FORMAT)
            self._file.setValue(key, value)

    def flush(self) -> None:
        self._file.sync()

    @property
    def appearance(self) -> Appearance:
        known: dict[str, Appearance] = {name: name for name in get_args(Appearance)}
        return known.get(self.get("appearance").lower(), "system")

    @property
    def geometry(self) -> QByteArray:
        return QByteArray.fromHex(self.get("geometry").encode())

    @geometry.setter
    def geometry(self, geometry: QByteArray) -> None:
        self.set("geometry", bytes(geometry.data()).hex())
