"""Unpacks a Lynkr package file, leaving out what Lynkr never loads under Autovane."""

import gzip
import json
import shutil
import tarfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Any, Final, NamedTuple

from autovane_router.errors import AutovaneError
from autovane_router.sidecar.lynkr.package import PINNED_VERSION

MOST_BYTES: Final = 1_000_000_000
MOST_FILES: Final = 100_000

# Of 9.14.1's dependencies, these are either never imported or serve features that are off.
_UNUSED_DEPENDENCIES: Final = frozenset(
    {"@azure/openai", "@babel/parser", "@babel/traverse", "@blackwell-systems/gcf"}
    | {"@tencentdb-agent-memory/memory-tencentdb", "compression", "fast-glob", "graphify"}
    | {"hnswlib-node", "js-yaml", "openai", "pino-roll", "undici"}
    # Without its tokenizer Lynkr estimates lengths, scores the same, and needs half the memory.
    | {"js-tiktoken"}
)


class Unpacked(NamedTuple):
    version: str
    complete: bool  # it brought its dependencies along, as for a machine with no registry


def unpack(archive: Path, folder: Path) -> Unpacked:
    """Blocking."""
    try:
        with archive.open("rb") as file:
            try:
                with tarfile.open(fileobj=file) as tar:
                    _extract(tar, folder)
                manifest = _read_manifest(folder)
            except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile, ValueError) as error:
                why = error if type(error) is ValueError else "it is damaged, or no archive"
                raise AutovaneError(
                    f"{archive} is not a Lynkr package file: {why}. "
                    f"Make one with `npm pack lynkr@{PINNED_VERSION}`."
                ) from error
    except (FileNotFoundError, IsADirectoryError) as error:
        raise AutovaneError(f"There is no file {archive}. Choose a lynkr-….tgz file.") from error
    manifest["dependencies"] = {
        name: wanted
        for name, wanted in manifest.get("dependencies", {}).items()
        if name not in _UNUSED_DEPENDENCIES
    }
    # npm looks these up even when it is told to omit them, which fails offline.
    manifest.pop("devDependencies", None)
    manifest.pop("optionalDependencies", None)
    (folder / "package.json").write_text(json.dumps(manifest, indent=2), encoding="utf-8")
    complete = all((folder / "node_modules" / name).is_dir() for name in manifest["dependencies"])
    return Unpacked(manifest["version"], complete)


def _extract(tar: tarfile.TarFile, folder: Path) -> None:
    """Like npm: the top folder's name does not matter, and links are left out."""
    size = 0
    for count, member in enumerate(tar):
        size += member.size
        if size > MOST_BYTES or count >= MOST_FILES:
            raise ValueError(f"it holds over {MOST_BYTES / 1e9:g} GB or {MOST_FILES:,} files")
        parts = PurePosixPath(member.name).parts[1:]
        target = folder.joinpath(*parts)
        if not target.resolve().is_relative_to(folder.resolve()):
            raise ValueError("a path in it leads out of the package")
        if parts and member.isfile() and (content := tar.extractfile(member)):
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as file:
                shutil.copyfileobj(content, file)


def _read_manifest(folder: Path) -> dict[str, Any]:
    if not (folder / "package.json").is_file() or not (folder / "index.js").is_file():
        raise ValueError("it lacks package.json or index.js")
    manifest = json.loads((folder / "package.json").read_bytes())
    match manifest:
        case {"name": "lynkr", "version": str(), **rest} if isinstance(
            rest.get("dependencies", {}), dict
        ):
            return dict(manifest)
    raise ValueError("it holds another package")
