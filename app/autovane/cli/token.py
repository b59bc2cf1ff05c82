"""`autovane token`, which connected clients run whenever they need it."""

from argparse import Namespace

from autovane_router.config.paths import Paths
from autovane_router.config.tokens import client_token, rotate_client_token


def token(args: Namespace, paths: Paths) -> int:
    print(_rotated(paths) if args.rotate else client_token(paths))
    return 0


def _rotated(paths: Paths) -> str:
    from contextlib import suppress

    from autovane_router import control
    from autovane_router.errors import AutovaneError, NotRunningError

    # The service knows only the old token until it has been told to read the new one.
    old = None
    with suppress(AutovaneError):
        old = client_token(paths)
    new = rotate_client_token(paths)
    with suppress(NotRunningError):
        control.call(paths, "POST", "/control/reload", timeout=30, token=old)
    return new
