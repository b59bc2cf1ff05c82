import pytest

from autovane_router.config.store import SettingsStore


@pytest.fixture
def load(paths):
    """Writes the settings file, from text or bytes, and opens it."""

    def load(content):
        paths.config.mkdir(parents=True, exist_ok=True)
        paths.settings.write_bytes(content if isinstance(content, bytes) else content.encode())
        return SettingsStore(paths)

    return load
