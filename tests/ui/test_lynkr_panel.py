"""The panel and the tray, with real Node and npm and a stand-in Lynkr package."""

from contextlib import ExitStack

import psutil
import pytest
from dotenv import dotenv_values
from PySide6.QtWidgets import QApplication

from autovane_router.sidecar.config import Timing
from tests.support.lynkr import (
    PROMPTS,
    LoopbackServer,
    Registry,
    fake_node,
    four_models,
    place,
    set_quirks,
)
from tests.support.lynkr.four_models import DEFAULT, MODELS
from tests.support.lynkr.panel import open_panel

LYNKR = 'engine = "lynkr"\n'


@pytest.fixture
def registry(monkeypatch, tmp_path):
    with Registry(monkeypatch, tmp_path / "home") as registry:
        yield registry


@pytest.fixture
def start(qtbot, paths, registry):
    with four_models.provider() as acme, ExitStack() as stack:
        timing = Timing(back_off=(0, 0, 0), slow_answer=20)
        yield lambda auto: stack.enter_context(
            open_panel(qtbot, paths, four_models.settings(acme, auto), timing=timing)
        )


def test_from_off_through_install_restart_and_logs_to_uninstall(start, registry):
    panel = start(LYNKR + "enabled = false")
    panel.shows("off")
    panel.click(panel.router.enabled)
    panel.shows("not-installed")
    assert "not installed" in panel.tray.toolTip()
    assert panel.client.answered_by(PROMPTS["COMPLEX"]) == DEFAULT

    registry.open.clear()
    panel.click(panel.lynkr.install_button)
    panel.shows("installing")
    panel.until(lambda: "Using Node.js" in panel.lynkr.output.toPlainText())
    assert panel.lynkr.progress.isVisible()
    registry.open.set()
    panel.shows("healthy")
    panel.until(lambda: "Version 9.14.1" in panel.lynkr.row.note.text())
    assert panel.lynkr.install_button.text() == "Reinstall"
    assert panel.client.answered_by(PROMPTS["COMPLEX"]) == MODELS["COMPLEX"]
    panel.until(lambda: "COMPLEX" in panel.tray.toolTip())

    first = panel.service.status().router_pid
    panel.click(panel.router.restart_button)
    panel.until(lambda: panel.service.status().router_pid not in (None, first))
    assert not psutil.pid_exists(first)
    panel.click(panel.router.logs_button)
    panel.until(lambda: f"Stopping process {first}" in panel.router.logs.view.toPlainText())
    assert "added 1 package" in panel.router.logs.view.toPlainText()
    panel.router.logs.close()

    panel.click(panel.lynkr.uninstall_button)
    panel.until(QApplication.activeModalWidget)
    panel.click(QApplication.activeModalWidget().action_button)
    panel.until(lambda: "Not installed" in panel.lynkr.row.note.text())
    assert not list(panel.service.paths.engine("lynkr").glob("releases/*"))


def test_a_finished_install_selects_lynkr(start):
    panel = start("")
    panel.shows("healthy")
    panel.click(panel.lynkr.install_button)
    panel.until(lambda: panel.router.engine.value == "lynkr")
    panel.shows("healthy")
    panel.until(lambda: panel.router.reason.text() == "Lynkr is running.")


def test_an_install_from_the_tray_can_be_cancelled(start, registry):
    panel = start(LYNKR)
    panel.shows("not-installed")
    registry.open.clear()
    panel.tray.install_action.trigger()
    panel.shows("installing")
    panel.until(lambda: registry.asked)
    panel.click(panel.lynkr.cancel_button)
    panel.shows("not-installed")
    panel.until(panel.lynkr.install_button.isVisible)
    assert not list(panel.service.paths.engine("lynkr").glob("releases/*"))


def test_a_registry_error_is_shown_with_npms_output(start, registry):
    registry.status = 403
    panel = start(LYNKR)
    panel.click(panel.lynkr.install_button)
    assert "registry refused access" in panel.install_error()
    assert panel.lynkr.output.isVisible() and "403" in panel.lynkr.output.toPlainText()
    panel.shows("not-installed")


def test_an_old_node_is_named_with_the_remedy(start, registry, tmp_path):
    panel = start(LYNKR + f"node_path = '{fake_node(tmp_path / 'old', '18.19.0')}'")
    panel.click(panel.lynkr.install_button)
    error = panel.install_error()
    assert "18.19.0" in error and "Install Node.js 20" in error
    assert registry.asked == []


def test_a_crash_loop_notifies_and_restart_recovers(start, paths, qtbot):
    place(paths)
    panel = start(LYNKR)
    panel.shows("healthy")
    set_quirks(paths, crash=True)
    with qtbot.waitSignal(panel.tray.notified, timeout=60_000) as notice:
        panel.tray.restart_action.trigger()
        panel.shows("starting")
    panel.shows("error")
    assert "after 3 restarts" in notice.args[1] and notice.args[1] in panel.tray.toolTip()
    assert panel.client.answered_by() == DEFAULT

    set_quirks(paths)
    panel.click(panel.router.restart_button)
    panel.shows("healthy")


def test_a_port_clash_counts_as_one_restart(start, paths):
    place(paths)
    env_file = paths.engine("lynkr") / ".env"
    with LoopbackServer() as stranger:
        env_file.write_text(f"PORT='{stranger.server_port}'\n")
        panel = start(LYNKR)
        panel.shows("healthy")
    assert "Restarted 1 time" in panel.router.reason.text()
    assert dotenv_values(env_file)["PORT"] != str(stranger.server_port)


def test_with_too_few_models_it_is_degraded(qtbot, paths):
    place(paths)
    with open_panel(qtbot, paths, f"[auto]\n{LYNKR}") as panel:
        panel.shows("degraded")
        assert "at least 2" in panel.tray.toolTip()
