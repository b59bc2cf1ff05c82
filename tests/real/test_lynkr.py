"""The real Lynkr. Set AUTOVANE_TEST_LYNKR_PACKAGE to its package file (see docs/lynkr.md)."""

import json
import os
from pathlib import Path

import psutil
import pytest
from PySide6.QtWidgets import QFileDialog

from autovane_router.sidecar.lynkr.package import PINNED_VERSION, installed
from tests.support.lynkr import PROMPTS, LoopbackServer, embedder, four_models
from tests.support.lynkr.four_models import MODELS
from tests.support.lynkr.panel import open_panel
from tests.support.providers import Status
from tests.support.service import running
from tests.support.waiting import wait_until

PACKAGE = os.environ.get("AUTOVANE_TEST_LYNKR_PACKAGE")
pytestmark = pytest.mark.skipif(not PACKAGE, reason="AUTOVANE_TEST_LYNKR_PACKAGE is not set")


def agent_request():
    """All that Lynkr would cut, replace or add to if the request passed through it."""
    history = []
    for turn in range(60):
        history += [
            {"role": "user", "content": f"prompt-marker {turn}"},
            {"role": "assistant", "content": f"answer {turn}"},
        ]
    tool = {"name": "my_tool", "description": "Mine.", "parameters": {"type": "object"}}
    return {
        "messages": [{"role": "system", "content": "Be brief."}, *history, *history[:1]],
        "tools": [{"type": "function", "function": tool}],
        "tool_choice": "required",
        "stop": ["END"],
    }


def test_install_route_fall_back_and_quit(qtbot, paths):
    with (
        four_models.provider() as acme,
        open_panel(qtbot, paths, four_models.settings(acme, 'engine = "lynkr"')) as panel,
    ):
        client = panel.client
        panel.shows("not-installed")
        panel.click(panel.lynkr.file_button)
        dialog = panel.lynkr.findChild(QFileDialog)
        dialog.fileSelected.emit(str(Path(PACKAGE).absolute()))
        dialog.close()
        panel.until(lambda: panel.tray.state in ("healthy", "error") or panel.lynkr.error.text())
        assert panel.tray.state == "healthy", (panel.lynkr.error.text(), panel.tray.toolTip())
        assert (installed(paths).version, installed(paths).warnings) == (PINNED_VERSION, ())
        lynkr = psutil.Process(panel.service.status().router_pid)
        addresses = [c.laddr.ip for c in lynkr.net_connections() if c.status == psutil.CONN_LISTEN]
        assert addresses == ["127.0.0.1"]

        for tier, prompt in PROMPTS.items():
            headers = client.ask(prompt).headers
            assert (headers["x-autovane-tier"], headers["x-autovane-model"]) == (tier, MODELS[tier])

        sent = agent_request()
        assert "x-autovane-tier" in client.ask(**sent).headers
        received = json.loads(acme.requests[-1].raw)
        assert received == {"model": acme.requests[-1].model, **sent}

        # A stalled Lynkr would miss its deadline, and the reply would have no tier.
        for word in ("a" * 8000, "漢" * 8000):
            assert "x-autovane-tier" in client.ask(word).headers

        acme.script("complex", Status(429, retry_after=60))
        headers = client.ask(PROMPTS["COMPLEX"]).headers
        assert headers["x-autovane-model"] == MODELS["REASONING"]
        assert headers["x-autovane-fallback"] == MODELS["COMPLEX"]
        panel.until(lambda: "↷" in panel.tray.toolTip())

        assert panel.service.status().router_pid == lynkr.pid
        family = [lynkr, *lynkr.children(recursive=True)]
        with qtbot.waitSignal(panel.desktop.finished, timeout=30_000):
            panel.tray.quit_action.trigger()
    assert not any(process.is_running() for process in family)
    files = [path for path in paths.data.rglob("*") if path.is_file()]
    assert not [path for path in files if b"prompt-marker" in path.read_bytes()]


class Ollama(LoopbackServer):
    up = True

    def respond(self, request):
        if not self.up or request.path != "/api/embed":
            return 404, b"{}"
        vectors = list(map(embedder(384), json.loads(request.body)["input"]))
        return 200, json.dumps({"embeddings": vectors}).encode()


def test_embeddings_decide_and_come_back_after_an_outage(paths):
    with four_models.provider() as acme, Ollama() as ollama:
        text = four_models.settings(acme, 'engine = "lynkr"\nembeddings_model = "home/all-minilm"')
        text += f'\n[providers.home]\nkind = "ollama"\nlocal = true\nbase_url = "{ollama.url}"'
        with running(paths, text) as service:
            service.install_lynkr(Path(PACKAGE).absolute())

            def scored(country):
                verdict = service.explain(f"What is the capital of {country}?").verdict
                return verdict and (verdict.tier, verdict.embeddings)

            wait_until(lambda: scored("France") == ("COMPLEX", "used"))
            ollama.up = False
            assert scored("Peru") == ("SIMPLE", "unavailable")
            ollama.up = True
            wait_until(lambda: scored("Peru") == ("COMPLEX", "used"))
