"""A real Secret Service of the test's own: a private session bus with GNOME Keyring on it."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

from tests.support.waiting import wait_until

# With no service folders, the bus cannot start a password prompt: a locked keyring stays locked.
BUS_CONFIG = """<busconfig>
  <type>session</type>
  <listen>unix:path={socket}</listen>
  <policy context="default">
    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
  </policy>
</busconfig>"""
PASSWORD = b"test"


class SecretService:
    def __init__(self, folder):
        self.folder = folder
        self.address = f"unix:path={folder / 'bus'}"
        self._daemon = None

    def start(self):
        """Starts the keyring, unlocked."""
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "XDG_RUNTIME_DIR": str(self.folder),
            "DBUS_SESSION_BUS_ADDRESS": self.address,
        }
        command = ["gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"]
        self._daemon = _spawn(command, stdin=subprocess.PIPE, env=environment)
        with self._daemon.stdin as password:
            password.write(PASSWORD)
        wait_until(self._is_open)

    def stop(self):
        _end(self._daemon)

    def lock(self):
        with self._collection() as collection:
            collection.lock()

    def unlock(self):
        self.stop()
        self.start()

    def secrets(self):
        """Every stored secret, by account name."""
        with self._collection() as collection:
            return {
                item.get_attributes()["username"]: item.get_secret().decode()
                for item in collection.get_all_items()
            }

    @contextmanager
    def _collection(self):
        import secretstorage

        with closing(secretstorage.dbus_init()) as connection:
            yield secretstorage.Collection(connection)

    def _is_open(self):
        from jeepney import DBusErrorResponse
        from secretstorage import SecretStorageException

        try:
            with self._collection() as collection:
                return not collection.is_locked()
        except (SecretStorageException, DBusErrorResponse):
            return False


@contextmanager
def secret_service():
    """Points this process and its children at a fresh, unlocked keyring."""
    if not (shutil.which("dbus-daemon") and shutil.which("gnome-keyring-daemon")):
        pytest.skip("needs dbus-daemon and gnome-keyring-daemon")
    with ExitStack() as stack:
        # Not under tmp_path, whose names are too long for a socket's.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="keyring-")))
        config = folder / "bus.conf"
        config.write_text(BUS_CONFIG.format(socket=folder / "bus"))
        stack.callback(_end, _spawn(["dbus-daemon", "--nofork", f"--config-file={config}"]))
        wait_until((folder / "bus").exists)
        service = SecretService(folder)
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setenv("DBUS_SESSION_BUS_ADDRESS", service.address)
        patch.delenv("PYTHON_KEYRING_BACKEND", raising=False)
        stack.callback(service.stop)
        service.start()
        yield service


def _spawn(command, **options):
    quiet = subprocess.DEVNULL
    return subprocess.Popen(command, stdout=quiet, stderr=quiet, **options)


def _end(process):
    if process:
        process.terminate()
        process.wait()
