"""The .dmg: the app, beside a link to drag it onto."""

import platform
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from subprocess import CalledProcessError

from installers.common import DIST, FROZEN, VERSION, WORK, run
from installers.notices import NOTICES

_ATTEMPTS = 5


def package() -> Iterator[Path]:
    volume = WORK / "volume"
    app = volume / "Autovane.app"
    run("ditto", FROZEN / app.name, app)
    # PyInstaller signs ad hoc, and only warns when that fails; macOS would call the app damaged.
    run("codesign", "--verify", "--deep", "--strict", app)
    shutil.copy(NOTICES, volume)
    (volume / "Applications").symlink_to("/Applications")
    image = DIST / f"autovane-{VERSION}-macos-{platform.machine()}.dmg"
    options = ("-volname", "Autovane", "-fs", "HFS+", "-format", "ULMO", "-ov")
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            run("hdiutil", "create", "-srcfolder", volume, *options, image)
            break
        except CalledProcessError:  # "Resource busy", while macOS scans the new files
            if attempt == _ATTEMPTS:
                raise
            time.sleep(5 * attempt)
    yield image
