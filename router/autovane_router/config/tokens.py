"""The token that clients present to the bridge."""

import os

from autovane_router.config.paths import Paths
from autovane_router.errors import AutovaneError

TOKEN_PREFIX = "av-"


def client_token(paths: Paths) -> str:
    """The same token every time, made on first use."""
    return _read(paths) or _write(paths, replace=False)


def rotate_client_token(paths: Paths) -> str:
    return _write(paths, replace=True)


def _read(paths: Paths) -> str:
    try:
        token = paths.token.read_text("utf-8-sig", errors="replace").strip()
    except FileNotFoundError:
        return ""
    if not (token.isascii() and token.isprintable()):
        raise AutovaneError(f"{paths.token} holds no usable token. Run `autovane token --rotate`.")
    return token


def _write(paths: Paths, *, replace: bool) -> str:
    # Imported here because clients run `autovane token` often, and it usually only reads.
    from autovane_router.config.files import PRIVATE, locked, write_atomically

    with locked(paths.token):
        if not replace and (made_meanwhile := _read(paths)):
            return made_meanwhile
        token = f"{TOKEN_PREFIX}{os.urandom(24).hex()}"
        write_atomically(paths.token, token.encode(), mode=PRIVATE)
    return token
