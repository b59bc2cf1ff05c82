import pytest

from autovane_router.config import edits
from autovane_router.config.keys import KeyringError, KeyStore
from autovane_router.config.settings import DEFAULT_PORT, Model, Settings
from autovane_router.config.store import SettingsStore
from autovane_router.errors import AutovaneError
from autovane_router.providers.setup import delete_provider, new_provider, save_provider
from tests.support.keyring import secret_service


@pytest.fixture
def stores(paths):
    return SettingsStore(paths), KeyStore(paths)


def test_a_new_provider_gets_a_free_name():
    assert new_provider("Llama.cpp", ()).name == "llamacpp"
    assert new_provider("openai", ("OpenAI", "openai-2")).name == "openai-3"


@pytest.mark.parametrize(
    ("preset", "name", "words"),
    [
        ("openai", " Taken", "already"),
        ("openai", "a/b", "cannot hold"),
        ("azure", None, "base URL"),
        ("antropic", None, 'Did you mean "anthropic"'),
    ],
)
def test_a_new_provider_is_checked(preset, name, words):
    with pytest.raises(AutovaneError, match=words):
        new_provider(preset, ("taken",), name=name)


def test_saving_and_deleting_keep_the_settings_and_the_keyring_in_step(stores):
    store, _ = stores
    with secret_service() as ring:
        provider = new_provider("openai", (), key_env="OLD_KEY")
        save_provider(*stores, provider, "sk-1", [Model(ref="openai/m")])
        save_provider(*stores, store.current.providers["openai"], None)
        assert ring.secrets() == {"openai": "sk-1"}
        assert store.current.providers["openai"].key_env is None
        store.update(edits.set_top(default_model="openai/m"))
        store.update(edits.set_override("SIMPLE", "openai/m"))
        delete_provider(*stores, "openai")
        assert (store.current, ring.secrets()) == (Settings(), {})


def test_a_key_left_by_an_earlier_provider_is_not_inherited(stores):
    with secret_service() as ring:
        stores[1].set("custom", "sk-old")
        save_provider(*stores, new_provider("openai-compatible", (), base_url="new.test"), None)
        assert ring.secrets() == {}


def test_a_provider_that_points_back_at_us_saves_no_key(stores):
    with secret_service() as ring:
        provider = new_provider("openai", (), base_url=f"localhost:{DEFAULT_PORT}/v1")
        with pytest.raises(AutovaneError, match="Autovane's own"):
            save_provider(*stores, provider, "sk-1")
        assert ring.secrets() == {}


def test_without_a_keyring_no_provider_is_half_saved(stores, paths):
    with pytest.raises(KeyringError):
        save_provider(*stores, new_provider("openai", ()), "sk-1")
    assert not paths.settings.exists()
