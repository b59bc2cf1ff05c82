import pytest

from autovane_router.engine.scorer import Scorer


@pytest.fixture(scope="session")
def scorer():
    return Scorer()
