import stat
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from autovane_router.config.tokens import client_token, rotate_client_token
from autovane_router.errors import AutovaneError


def test_everyone_who_asks_first_gets_the_same_token(paths):
    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(client_token, [paths] * 6))) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs file modes")
def test_rotation_gives_a_new_token_that_only_its_owner_can_read(paths):
    old = client_token(paths)
    paths.token.chmod(0o644)
    assert old != rotate_client_token(paths) == client_token(paths)
    assert stat.S_IMODE(paths.token.stat().st_mode) == 0o600


def test_a_token_saved_by_an_editor_is_the_same_token(paths):
    token = client_token(paths)
    paths.token.write_bytes(f"\ufeff{token}\r\n".encode())
    assert client_token(paths) == token


def test_a_damaged_token_names_the_remedy(paths):
    client_token(paths)
    paths.token.write_bytes(b"one\ntwo\xff")
    with pytest.raises(AutovaneError, match="--rotate"):
        client_token(paths)
