import pytest

from tests.support.environment import forget_provider_variables


@pytest.fixture(autouse=True)
def _bare_environment(monkeypatch):
    forget_provider_variables(monkeypatch)
