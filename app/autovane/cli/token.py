"""`autovane token`, which connected clients run whenever they need it."""

from argparse import Namespace

from autovane_router.config.paths import Paths
from autovane_router.config.tokens import client_token, rotate_client_token


def token(args: Namespace, paths: Paths) -> int:
    print(_rotated(paths) if args.rotate else client_token(paths))
    return 0


def _rotated(paths: Paths) -> str:
    from contextlib import suppress

    from autovane.cli.changes import tell_service
    from autovane_router.errors import AutovaneError

    # The service knows only the old token until it has been told to read the new one.
    old = None
    with suppress(AutovaneError):
        old = client_token(paths)
    new = rotate_client_token(paths)
    tell_service(paths, old)
    return new
