"""Freezes the installed Autovane, and wraps it for this system in dist/."""

import shutil
import sys

from installers import linux, macos, windows
from installers.common import DIST, FROZEN, HERE, ICON, WORK, run
from installers.icons import render_icon

LARGEST_DOWNLOAD = 60_000_000


def main() -> None:
    if WORK.exists():
        shutil.rmtree(WORK)
    DIST.mkdir(exist_ok=True)
    render_icon(ICON, 1024)
    folders = (f"--distpath={FROZEN}", f"--workpath={WORK}")
    run(sys.executable, "-m", "PyInstaller", "--log-level=WARN", *folders, HERE / "autovane.spec")
    package = {"darwin": macos.package, "win32": windows.package}.get(sys.platform, linux.package)
    for download in package():
        size = download.stat().st_size
        print(f"{download}: {size / 1e6:.1f} MB")
        if size > LARGEST_DOWNLOAD:
            sys.exit(f"That is over {LARGEST_DOWNLOAD / 1e6:.0f} MB. See what grew in {FROZEN}.")


main()
