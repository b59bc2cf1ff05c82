"""Replaces PyInstaller's hook. Leaving a plug-in out here leaves out the libraries it needs."""

import re
from pathlib import Path

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

# All that Autovane draws is widgets and SVG. The rest is for embedded screens, OpenGL or photos.
_WANTED = re.compile(
    r"platforms/(lib)?q(cocoa|windows|xcb|wayland|offscreen)"
    r"|(iconengines|imageformats)/(lib)?qsvg"
    r"|platforminputcontexts/lib(compose|ibus)"
    r"|platformthemes/"
    r"|wayland-decoration-client/"
    r"|wayland-shell-integration/libxdg-shell"
)

hiddenimports, _plugins, datas = add_qt6_dependencies(__file__)
binaries = [plugin for plugin in _plugins if _WANTED.search(Path(plugin[0]).as_posix())]
