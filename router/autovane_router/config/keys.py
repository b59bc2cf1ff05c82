"""Provider keys, in the operating system's keyring and nowhere else."""

import hashlib
import importlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import msgspec

from autovane_router.config.files import locked, write_atomically
from autovane_router.config.paths import Paths
from autovane_router.config.settings import Provider
from autovane_router.errors import AutovaneError
from autovane_router.providers.registry import needs_key

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

# Named here and not looked up: a bundle can lose the package metadata that keyring searches,
# and that search would also turn up plain-text backends.
_NATIVE = {
    "darwin": "keyring.backends.macOS.Keyring",
    "win32": "keyring.backends.Windows.WinVaultKeyring",
}
_SECRET_SERVICE = "keyring.backends.SecretService.Keyring"
_OS_BACKENDS = {
    *_NATIVE.values(),
    _SECRET_SERVICE,
    "keyring.backends.kwallet.DBusKeyring",
    "keyring.backends.libsecret.Keyring",
}
_SWITCHED_OFF = ("keyring.backends.fail.Keyring", "keyring.backends.null.Keyring")
_WITHOUT_KEYRING = "or name an environment variable that holds the key (key_env)"
_INDEX_VERSION = 1
_MAX_KEY_LENGTH = 1280  # what Windows holds in one entry


class KeyringError(AutovaneError):
    """The keyring cannot be used now. That says nothing of whether it holds the key."""


class KeyringLockedError(KeyringError):
    """It works again once the person unlocks it."""


class _Versioned(msgspec.Struct):
    version: int = _INDEX_VERSION


class _Index(_Versioned):
    """Which backend holds each provider's key. No secret is in it."""

    backends: dict[str, str] = {}


def clean_key(pasted: str) -> str:
    """Drops what comes along when a key is copied from a web page, a shell or a header."""
    key = re.sub(r"[\u200b-\u200f\u2060\ufeff]", "", pasted).strip()
    key = re.sub(r"^(export\s+)?[A-Z_]+_(KEY|TOKEN)\s*=\s*", "", key).strip("\"'“”")
    key = re.sub(r"^bearer\s+", "", key, flags=re.IGNORECASE).strip()
    if not re.fullmatch(r"[!-~]+", key) or len(key) > _MAX_KEY_LENGTH:
        raise AutovaneError(
            "That is not a key: it is empty, too long, or holds spaces or unusual characters. "
            "Copy it again from the provider's page."
        )
    return key


class KeyStore:
    """Every method blocks, for as long as an unlock prompt is on the screen."""

    def __init__(self, paths: Paths) -> None:
        self.on_change: Callable[[], None] | None = None
        self._index_path = paths.key_index
        folder = hashlib.sha256(os.fsencode(paths.config.resolve())).hexdigest()[:12]
        self._service = f"Autovane {folder}"

    def get(self, provider: Provider) -> str | None:
        """None when there is no key, as opposed to one that cannot be read."""
        if provider.key_env:
            value = os.environ.get(provider.key_env, "")
            try:
                return clean_key(value) if value.strip() else None
            except AutovaneError:
                return None
        holder = self._index().backends.get(provider.name)
        if holder is None and not needs_key(provider):
            return None  # no unlock prompt for people who only run local models
        with _opened(holder or _preferred_backend()) as backend:
            return backend.get_password(self._service, provider.name)

    def set(self, name: str, key: str) -> None:
        key = clean_key(key)
        holder = self._index().backends.get(name) or _preferred_backend()
        with _opened(holder) as backend:
            backend.set_password(self._service, name, key)
        self._note(name, holder)

    def delete(self, name: str) -> None:
        holder = self._index().backends.get(name)
        if holder is None:
            return
        with _opened(holder) as backend:
            if backend.get_password(self._service, name) is not None:
                backend.delete_password(self._service, name)
        self._note(name, None)

    def check(self) -> None:
        """Raises unless keys can be read now."""
        with _opened(_preferred_backend()) as backend:
            backend.get_password(self._service, "/")

    def _index(self) -> _Index:
        try:
            content = self._index_path.read_bytes()
            if msgspec.json.decode(content, type=_Versioned).version > _INDEX_VERSION:
                raise KeyringError("A newer Autovane stored these keys. Upgrade to use them.")
            return msgspec.json.decode(content, type=_Index)
        except (OSError, msgspec.DecodeError):
            return _Index()  # keys are still found in the usual backend

    def _note(self, name: str, holder: str | None) -> None:
        with locked(self._index_path):
            index = self._index()
            index.backends.pop(name, None)
            if holder:
                index.backends[name] = holder
            write_atomically(self._index_path, msgspec.json.encode(index))
        if self.on_change:
            self.on_change()


def _preferred_backend() -> str:
    chosen = os.environ.get("PYTHON_KEYRING_BACKEND", "").strip()
    if chosen in _SWITCHED_OFF:
        raise KeyringError(
            "The keyring is unavailable: PYTHON_KEYRING_BACKEND switches it off. "
            f"Unset that variable, {_WITHOUT_KEYRING}."
        )
    return chosen if chosen in _OS_BACKENDS else _NATIVE.get(sys.platform, _SECRET_SERVICE)


@contextmanager
def _opened(name: str) -> Iterator["KeyringBackend"]:
    from keyring.errors import KeyringLocked

    if name not in _OS_BACKENDS:
        name = _preferred_backend()
    module, _, backend = name.rpartition(".")
    try:
        yield getattr(importlib.import_module(module), backend)()
    except KeyringLocked:
        raise KeyringLockedError("The keyring is locked. Unlock it and try again.") from None
    except Exception as error:
        # Each backend lets its own library's errors through, and their text could hold the key.
        start = "Start GNOME Keyring, KWallet or KeePassXC"
        remedy = "Allow Autovane to use it" if sys.platform in _NATIVE else start
        raise KeyringError(
            f"The keyring is unavailable ({type(error).__name__}). {remedy}, {_WITHOUT_KEYRING}."
        ) from None
