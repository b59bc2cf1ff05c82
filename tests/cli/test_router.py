import signal
import sys
from contextlib import ExitStack

import pytest

from autovane_router.config.store import SettingsStore
from autovane_router.sidecar.lynkr.package import installed
from tests.support import lynkr
from tests.support.service import running, write_settings
from tests.support.waiting import wait_until


@pytest.fixture
def registry(monkeypatch, tmp_path):
    with lynkr.Registry(monkeypatch, tmp_path / "home") as server:
        yield server


@pytest.fixture(params=["alone", "with the service"])
def either_way(request, paths, registry):
    with ExitStack() as stack:
        if request.param == "alone":
            write_settings(paths, "")
        else:
            stack.enter_context(running(paths))
        yield


def test_install_shows_npms_output_and_uninstall_undoes_it(cli, paths, either_way):
    assert "added 1 package" in cli("router", "install").out
    assert installed(paths)
    assert SettingsStore(paths).current.auto.engine == "lynkr"
    cli("router", "uninstall")
    assert (installed(paths), SettingsStore(paths).current.auto.engine) == (None, "builtin")


def test_a_missing_package_file_selects_nothing(cli, paths, either_way):
    assert "absent.tgz" in cli("router", "install", "--from", "absent.tgz", status=1).err
    assert SettingsStore(paths).current.auto.engine == "builtin"


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_cancels_an_install(spawn, paths, registry, either_way):
    registry.open.clear()
    install = spawn("router", "install")
    wait_until(lambda: registry.asked)
    install.send_signal(signal.SIGINT)
    assert (install.wait(30), install.stderr.read()) == (130, "")
    assert installed(paths) is None
    assert not list(paths.engine("lynkr").glob("releases/*"))


def test_restart_waits_for_the_new_engine_and_the_log_follows(cli, spawn, paths, two_models):
    assert "no log" in cli("router", "logs").out
    with running(paths, two_models) as service:
        old = service.status().router_pid
        past = wait_until(lambda: "[supervisor]" in (out := cli("router", "logs").out) and out)
        follower = spawn("router", "logs", "-f")
        assert follower.stdout.readline() in past
        assert cli("router", "restart").out.startswith("healthy")
        new = service.status().router_pid
        assert new not in (old, None)
        with paths.engine_log("builtin").open("a") as log:
            log.write("the end\n")
        assert "the end\n" in follower.stdout
