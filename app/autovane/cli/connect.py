"""`autovane connect` and `autovane disconnect`."""

import sys
from argparse import Namespace

from autovane.cli.changes import tell_service
from autovane.cli.output import plain, warn
from autovane.connect import connecting, records
from autovane.connect.plan import Plan
from autovane.connect.registry import CLIENTS
from autovane_router.config.paths import Paths
from autovane_router.config.store import SettingsStore
from autovane_router.errors import AutovaneError


def connect(args: Namespace, paths: Paths) -> int:
    client, store = CLIENTS[args.client], SettingsStore(paths)
    old = records.load(paths).get(client.name)
    # Bringing a connection up to date must not end its privacy.
    private = bool(old and old.private) if args.private is None else args.private
    plan = connecting.plan_connect(paths, store, client, private=private)
    _show(plan)
    if plan.diff() and not args.yes:
        _confirm(f"Connect {client.label}?")
    connecting.connect(paths, store, client, private=private)
    tell_service(paths)
    how = "connected privately" if private else "connected"
    if plan.diff():
        print(f"{client.label} is {how}. Restart it if it is open, and keep Autovane running.")
    else:
        print(f"{client.label} is already {how}, and up to date.")
    return 0


def disconnect(args: Namespace, paths: Paths) -> int:
    client, store = CLIENTS[args.client], SettingsStore(paths)
    if client.name not in records.load(paths):
        print(f"{client.label} is not connected.")
        return 0
    _show(connecting.plan_disconnect(paths, store, client))
    if sys.stdin.isatty() and not args.yes:
        _confirm(f"Disconnect {client.label}?")
    connecting.disconnect(paths, store, client)
    tell_service(paths)
    print(f"{client.label} is disconnected. Restart it if it is open.")
    return 0


def _show(plan: Plan) -> None:
    warn(plan.warnings)
    if diff := plan.diff():
        for text in (diff, "\n".join(plan.notes)):
            if text:
                print(*map(plain, text.expandtabs().split("\n")), sep="\n", end="\n\n")


def _confirm(question: str) -> None:
    try:
        answer = input(f"{question} [y/N] ")
    except EOFError:
        raise AutovaneError("Nothing was changed. Add --yes to go ahead without asking.") from None
    if answer.strip().lower() not in ("y", "yes"):
        raise AutovaneError("Nothing was changed.")
