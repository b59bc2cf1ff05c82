"""`autovane connect`, `disconnect` and `pill`, run as people and clients run them."""

import json
import subprocess

import httpx
import pytest

from autovane_router.program import own_command
from tests.support.home import home, snapshot  # noqa: F401
from tests.support.lynkr import four_models
from tests.support.service import running

pytestmark = pytest.mark.usefixtures("home")


def run(*arguments, stdin=""):
    command = [*own_command(), *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8")


def test_nothing_changes_until_the_diff_is_accepted(home):  # noqa: F811
    for answer, said in (("", "Add --yes"), ("n\n", "Nothing was changed")):
        refused = run("connect", "codex", stdin=answer)
        assert '+model = "auto"' in refused.stdout
        assert (refused.returncode, said in refused.stderr, snapshot(home)) == (1, True, {})
    assert run("connect", "codex", stdin="Y\n").returncode == 0
    assert snapshot(home)
    assert run("disconnect", "codex").returncode == 0
    assert snapshot(home) == {}


def test_connecting_again_keeps_a_connection_private():
    run("connect", "Claude Code", "--private", "--yes")
    assert "already connected privately" in run("connect", "claude", "--yes").stdout
    assert "is connected." in run("connect", "claude", "--no-private", "--yes").stdout


@pytest.mark.parametrize("stdin", ['{"session_id": "s"}', "", "[]", '{"session_id": 1}'])
def test_the_pill_is_silent_when_nothing_runs(paths, stdin):
    result = run("pill", stdin=stdin)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert not paths.config.exists()


def test_the_pill_names_the_model_that_answered_that_session(paths):
    with four_models.provider() as acme, running(paths, four_models.settings(acme)) as service:
        reply = httpx.post(
            f"{service.settings.url}/v1/messages",
            headers={"x-api-key": service.token, "x-claude-code-session-id": "a&b c"},
            json={
                "model": "auto",
                "max_tokens": 99,
                "messages": [{"role": "user", "content": "Hello"}],
            },
            trust_env=False,
        )
        model = reply.headers["x-autovane-model"].removeprefix("acme/")
        pill = f"Auto → {model} · {reply.headers['x-autovane-tier']}"
        asked = json.dumps({"session_id": "a&b c"})
        assert run("pill", stdin=asked).stdout == f"{pill}\n"
        assert json.loads(run("pill", "--hook", stdin=asked).stdout) == {"systemMessage": pill}
        assert run("pill", stdin='{"session_id": "another"}').stdout == ""
