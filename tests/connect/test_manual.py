"""The examples on the Clients page, run as they are shown."""

import os
import shutil
import subprocess
import sys

from autovane.connect.client import Endpoint
from autovane.connect.manual import recipes
from tests.support.lynkr import four_models
from tests.support.service import running


def test_the_examples_that_are_programs_get_a_reply(paths):
    with four_models.provider() as acme, running(paths, four_models.settings(acme)) as service:
        examples = recipes(Endpoint.of(paths, service.settings, private=False))
        commands = [[sys.executable, "-c", each.text] for each in examples if "SDK" in each.label]
        if os.name == "posix" and shutil.which("curl"):
            commands += [["sh", "-c", each.text] for each in examples if each.label == "curl"]
        environment = os.environ | {"AUTOVANE_TOKEN": service.token, "no_proxy": "127.0.0.1"}
        for command in commands:
            assert b"reply from " in subprocess.check_output(command, env=environment)
        assert len(acme.requests) >= 2
        assert not any(service.token in each.text for each in examples)
