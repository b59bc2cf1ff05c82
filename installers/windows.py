"""The Windows installer, compiled from autovane.iss."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from installers.common import DIST, FROZEN, HERE, ICON, VERSION, run
from installers.notices import NOTICES

# Inno Setup's own installer does not put it on PATH.
_USUAL_FOLDERS = (r"%ProgramFiles(x86)%\Inno Setup 6", r"%LOCALAPPDATA%\Programs\Inno Setup 6")


def package() -> Iterator[Path]:
    folders = [*os.get_exec_path(), *map(os.path.expandvars, _USUAL_FOLDERS)]
    compiler = shutil.which("iscc", path=os.pathsep.join(folders))
    if compiler is None:
        sys.exit("Install Inno Setup 6.3 or newer: winget install JRSoftware.InnoSetup")
    bundle, icon = FROZEN / "autovane", ICON.with_suffix(".ico")
    shutil.copy(NOTICES, bundle)
    Image.open(ICON).save(icon)
    name = f"autovane-{VERSION}-windows-x64-setup"
    values = (f"/DVersion={VERSION}", f"/DBundle={bundle}", f"/DIcon={icon}")
    run(compiler, "/Q", f"/O{DIST}", f"/F{name}", *values, HERE / "autovane.iss")
    yield DIST / f"{name}.exe"
