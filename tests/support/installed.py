"""An installed Autovane, driven from outside as a person would: by its command and its port."""

import json
import os
import subprocess
import tempfile
from contextlib import contextmanager

import httpx
import psutil

from tests.support.providers import StandIn
from tests.support.waiting import free_port, wait_until

KEY = "sk-ant-installed-5e0b"
MODELS = ("claude-haiku-4-5", "claude-sonnet-4-5", "claude-opus-4-5")
# What Windows cannot start a program without.
_SYSTEM = ("SYSTEMROOT", "WINDIR", "COMSPEC", "PATHEXT", "TEMP", "TMP")


def provider():
    return StandIn("anthropic", key=KEY, models=MODELS)


class Installed:
    """Nothing of the checkout is in its environment or its working folder."""

    def __init__(self, command, home, **variables):
        self.command = [str(word) for word in command]
        self.home = home
        home.mkdir(parents=True, exist_ok=True)
        self.environment = {name: os.environ[name] for name in _SYSTEM if name in os.environ} | {
            "PATH": os.defpath,
            "HOME": str(home),
            "USERPROFILE": str(home),
            "AUTOVANE_HOME": str(home / "autovane"),
            "LANG": "C.UTF-8",
            "QT_QPA_PLATFORM": "offscreen",
            **variables,
        }
        self.settings = home / "autovane" / "settings.toml"
        self.settings.parent.mkdir(exist_ok=True)
        self.settings.write_text(f"port = {free_port()}\n")

    def call(self, *arguments, stdin=""):
        return subprocess.run(
            [*self.command, *arguments],
            input=stdin,
            env=self.environment,
            cwd=self.home,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )

    def run(self, *arguments, stdin=""):
        result = self.call(*arguments, stdin=stdin)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def start(self, *arguments, command=None, output=subprocess.DEVNULL):
        words = [*(command or self.command), *arguments]
        return psutil.Popen(
            words, env=self.environment, cwd=self.home, stdout=output, stderr=output
        )

    def add(self, stand_in, *, keyring=False):
        command = ("provider", "add", "anthropic", "--base-url", stand_in.base_url)
        if keyring:
            self.run(*command, stdin=KEY)
        else:
            self.environment["STAND_IN_KEY"] = KEY
            self.run(*command, "--key-env", "STAND_IN_KEY")
        self.run("model", "enable", *(f"anthropic/{model}" for model in MODELS))

    def status(self):
        return json.loads(self.call("status", "--json").stdout or "{}")

    @contextmanager
    def running(self, *arguments, command=None):
        """Gives the process once it answers, and expects it to end quietly, with its engine."""
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output:
            process = self.start(*arguments, command=command, output=output)
            try:
                wait_until(lambda: process.poll() is not None or self.status().get("url"), 90)
                assert process.poll() is None
                yield process
            finally:
                children = []
                if process.poll() is None:
                    children = process.children(recursive=True)
                    process.terminate()
                ended = process.wait(60)
                output.seek(0)
                print(printed := output.read())
        assert ended == 0 or os.name == "nt"  # which has no gentle way to end a program
        assert "Traceback" not in printed and "qt.svg" not in printed
        wait_until(lambda: not any(map(_is_alive, children)))

    def routes(self, engine="builtin"):
        """Sends one turn to `auto`, and checks that the engine placed it."""
        wait_until(lambda: {"state": "healthy", "engine": engine}.items() <= self.status().items())
        reply = httpx.post(
            f"{self.status()['url']}/v1/chat/completions",
            json={"model": "auto", "messages": [{"role": "user", "content": "Say hello"}]},
            headers={"x-api-key": self.run("token").strip(), "x-session-id": "first"},
            trust_env=False,
            timeout=60,
        )
        assert reply.status_code == 200, reply.text
        assert reply.headers["x-autovane-tier"] == "SIMPLE"
        assert reply.json()["choices"][0]["message"]["content"] == f"reply from {MODELS[0]}"


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
