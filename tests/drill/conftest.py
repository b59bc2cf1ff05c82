"""A provider with two models, and the settings that name it."""

import pytest

from tests.support.providers import StandIn


@pytest.fixture(scope="module")
def acme():
    with StandIn("openai-compatible", key=None) as provider:
        yield provider


@pytest.fixture
def provider(acme):
    acme.reset()
    return acme


@pytest.fixture(scope="module")
def toml(acme):
    return f"""
# A comment of the person's own.
[providers.acme]
kind = "openai-compatible"
base_url = "{acme.base_url}"

[models."acme/small"]
input_price = 1
output_price = 1
vision = true

[models."acme/large"]
input_price = 10
output_price = 10
vision = true
"""
