import signal
import sys

import httpx
import psutil
import pytest

from autovane_router.config.tokens import client_token
from tests.support.json_server import json_server
from tests.support.service import running, write_settings
from tests.support.waiting import free_port, wait_until


@pytest.mark.skipif(sys.platform != "linux", reason="needs signals and memory maps")
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_serve_answers_until_it_is_told_to_stop(cli, spawn, paths, two_models, stop):
    write_settings(paths, two_models)
    server = spawn("serve")
    banner = server.stdout.readline()
    wait_until(lambda: cli("status", "--json").json["state"] == "healthy")
    status = cli("status", "--json").json
    assert f"{status['url']}/v1" in banner
    assert (status["engine"], status["restarts"]) == ("builtin", 0)
    assert "reply from small" in cli("model", "test", "acme/small").out
    assert not [m for m in psutil.Process(server.pid).memory_maps() if "PySide6" in m.path]
    sidecar = psutil.Process(status["router_pid"])
    server.send_signal(stop)
    assert server.wait(30) == 0
    assert "Traceback" not in server.stderr.read()
    assert not sidecar.is_running()
    assert "not running" in cli("status", status=1).err


def test_a_second_service_is_refused(spawn, paths):
    with running(paths):
        second = spawn("serve")
        assert second.wait(30) == 1
    assert "already running" in second.stderr.read()


def test_a_port_file_left_by_a_killed_service_means_not_running(cli, paths):
    paths.data.mkdir()
    paths.lock.touch()
    with json_server({"/control/status": (401, b'{"error": {"message": "no"}}')}) as stranger:
        for port in (free_port(), stranger.server_port):
            paths.control_port.write_text(str(port))
            assert "not running" in cli("status", status=1).err
            cli("route", "hello")


def test_a_token_changed_behind_the_service_is_taken_up(cli, paths):
    with running(paths) as service:
        paths.token.write_text("av-another")
        assert "is off" in cli("auto", "off").out
        assert (service.token, service.settings.auto.enabled) == ("av-another", False)


def test_switches_reach_the_service_at_once(cli, paths, two_models):
    with running(paths, two_models) as service:
        cli("auto", "policy", "Quality")
        cli("auto", "set", "Daily-Cap-USD=2.5", "local_only=no")
        cli("auto", "off")
        auto = service.settings.auto
        assert (auto.policy, auto.daily_cap_usd, auto.enabled) == ("quality", 2.5, False)
        assert cli("status").out.split()[:2] == ["State", "off:"]
        cli("auto", "on")
        assert service.settings.auto.enabled


def test_a_rotated_token_replaces_the_old_one_at_once(cli, paths):
    with running(paths) as service:
        old = cli("token").out.strip()
        assert old != cli("token", "--rotate").out.strip() == client_token(paths)
        refused = httpx.get(
            f"{service.settings.url}/v1/models", headers={"x-api-key": old}, trust_env=False
        )
        assert refused.status_code == 401
        cli("status")
