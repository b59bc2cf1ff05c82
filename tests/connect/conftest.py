"""Connecting in a scratch home, with two models configured."""

import pytest

from autovane.connect import checks, connecting
from autovane.connect.registry import CLIENTS
from autovane_router.config.store import SettingsStore
from tests.support.home import home  # noqa: F401

SETTINGS = """
[providers.cloud]
kind = "openai-compatible"
base_url = "https://cloud.example/v1"
[providers.desk]
kind = "ollama"
local = true
[models."cloud/large"]
input_price = 3
output_price = 15
context = 200000
[models."desk/small"]
context = 64000
"""


class Desk:
    def __init__(self, paths):
        self.paths = paths
        paths.config.mkdir(parents=True)
        paths.settings.write_text(SETTINGS)
        self.store = SettingsStore(paths)

    def plan(self, name, private=False):
        return connecting.plan_connect(self.paths, self.store, CLIENTS[name], private=private)

    def connect(self, name, private=False):
        return connecting.connect(self.paths, self.store, CLIENTS[name], private=private)

    def disconnect(self, name):
        return connecting.disconnect(self.paths, self.store, CLIENTS[name])

    def standing(self, name):
        standings = checks.survey(self.paths, self.store.current)
        return next(each for each in standings if each.client.name == name)


@pytest.fixture
def desk(paths, home):  # noqa: F811
    return Desk(paths)
