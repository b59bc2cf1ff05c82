"""`autovane token`, which connected clients run whenever they need it."""

from argparse import Namespace

from autovane_router.config.paths import Paths
from autovane_router.config.tokens import client_token, rotate_client_token


def token(args: Namespace, paths: Paths) -> int:
    if args.rotate:
        from autovane.cli.changes import tell_service

        rotate_client_token(paths)
        tell_service(paths)
    print(client_token(paths))
    return 0
