import io
import json
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from autovane.cli import main
from tests.support.environment import forget_provider_variables
from tests.support.providers import StandIn


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def _bare_environment(monkeypatch):
    forget_provider_variables(monkeypatch)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs a command in this process, and checks its exit status."""

    def run(*argv, stdin="", status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        result = Result(main(argv), *capsys.readouterr())
        assert result.status == status, result
        return result

    return run


@pytest.fixture
def spawn():
    """Starts a command as a process of its own."""
    with ExitStack() as stack:

        def start(*argv):
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
            process = subprocess.Popen([sys.executable, "-m", "autovane", *argv], **pipes)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def acme():
    with StandIn("openai-compatible") as server:
        yield server


@pytest.fixture
def two_models(acme, monkeypatch):
    monkeypatch.setenv("ACME_KEY", acme.key)
    return f"""
[providers.acme]
kind = "openai-compatible"
base_url = "{acme.base_url}"
key_env = "ACME_KEY"
[models."acme/small"]
input_price = 0.1
output_price = 0.5
[models."acme/large"]
input_price = 3
output_price = 15
"""
