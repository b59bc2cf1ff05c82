"""`autovane auto`: the Auto routing panel's controls."""

from argparse import Namespace

from autovane.cli.changes import apply, assignments
from autovane_router.config import edits
from autovane_router.config.paths import Paths
from autovane_router.config.settings import Auto
from autovane_router.config.store import SettingsStore


def auto_on(args: Namespace, paths: Paths) -> int:
    return _set(paths, enabled=True)


def auto_off(args: Namespace, paths: Paths) -> int:
    return _set(paths, enabled=False)


def auto_policy(args: Namespace, paths: Paths) -> int:
    return _set(paths, policy=args.name)


def auto_set(args: Namespace, paths: Paths) -> int:
    apply(paths, edits.set_auto(**assignments(Auto, args.values)))
    print("Saved.")
    return 0


def auto_override(args: Namespace, paths: Paths) -> int:
    ref = args.model and edits.find_model(SettingsStore(paths).require(), args.model).ref
    apply(paths, edits.set_override(args.tier, ref or None))
    print(f"{args.tier} goes to {ref or 'the automatic pick'}.")
    return 0


def _set(paths: Paths, **fields: object) -> int:
    auto = apply(paths, edits.set_auto(**fields)).auto
    print(f"Auto routing is {'on' if auto.enabled else 'off'}; its policy is {auto.policy}.")
    return 0
