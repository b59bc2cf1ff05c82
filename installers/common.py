"""What every step of the build shares: folders, the version and running a tool."""

import subprocess
from importlib.metadata import metadata
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parent
WORK = ROOT / "build" / "work"
DIST = ROOT / "dist"
FROZEN = WORK / "frozen"
ICON = WORK / "autovane.png"
VECTOR_ICON = ROOT / "resources" / "autovane_resources" / "icons" / "autovane.svg"

VERSION = metadata("autovane")["Version"]
SUMMARY = metadata("autovane")["Summary"]


def run(*command: str | Path, cwd: Path = ROOT) -> str:
    return subprocess.check_output(command, cwd=cwd, text=True).strip()
