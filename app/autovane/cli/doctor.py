"""`autovane doctor`."""

from argparse import Namespace

import msgspec

from autovane.checkup import checkup, report
from autovane.cli.output import print_json
from autovane_router.config.paths import Paths


def doctor(args: Namespace, paths: Paths) -> int:
    findings = checkup(paths)
    if args.json:
        print_json(msgspec.to_builtins(findings))
    else:
        print(report(findings))
    return 0 if all(finding.ok for finding in findings) else 1
