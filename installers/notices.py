"""One file with the licence of everything that went into the bundle."""

import platform
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distributions, version
from pathlib import Path

from installers.common import HERE, ROOT, WORK

NOTICES = WORK / "LICENSES.txt"

_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_CREDITS = re.compile(r"^## [^\n]*\bcredits?\b[^\n]*\n(.*?)(?=^## |\Z)", re.I | re.M | re.S)
# Ours opens the file, and Qt's wheels come without theirs.
_GIVEN_APART = {"autovane", "pyside6_essentials", "shiboken6"}


def write_notices(bundled_files: Iterable[str]) -> Path:
    rule = "=" * 80
    sections = _sections({Path(file) for file in bundled_files})
    NOTICES.write_text(
        "\n".join(f"{rule}\n{title}\n{rule}\n\n{text.strip()}\n" for title, text in sections),
        encoding="utf-8",
    )
    return NOTICES


def _sections(bundled: set[Path]) -> Iterator[tuple[str, str]]:
    yield "Autovane", _read(ROOT / "LICENSE")
    for page in sorted(ROOT.glob("docs/*.md")):  # the data behind the classifier, for one
        if credits := _CREDITS.search(_read(page)):
            yield f"Credits: {page.stem}", credits[1]
    qt = version("PySide6-Essentials")
    yield f"Qt and Qt for Python {qt}", _read(HERE / "licences" / "Qt.txt")
    yield "GNU Lesser General Public License 3", _read(HERE / "licences" / "LGPL-3.0.txt")
    yield "GNU General Public License 3", _read(HERE / "licences" / "GPL-3.0.txt")
    python = sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib")
    yield f"Python {platform.python_version()}", _read(Path(python, "LICENSE.txt"))
    for package in sorted(distributions(), key=lambda each: each.name.lower()):
        files = {Path(file.locate()) for file in package.files or ()}
        if files & bundled and package.name.lower() not in _GIVEN_APART:
            yield f"{package.name} {package.version}", _licence_of(package)


def _licence_of(package: Distribution) -> str:
    texts = [
        _read(Path(file.locate()))
        for file in package.files or ()
        if _LICENCE_FILE.search(str(file)) and file.suffix not in (".py", ".pyc")
    ]
    if not texts:
        sys.exit(f"{package.name} is bundled, but has no licence file. Add one in {__name__}.")
    return "\n\n".join(texts)


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
