import re
import subprocess
import sys
from pathlib import Path

import pytest

from autovane.cli import main
from autovane.cli.parser import build_parser
from autovane_router.config.tokens import client_token
from tests.support.service import write_settings

HEAVY = {"PySide6", "httpx", "genai_prices", "tomlkit", "keyring"}


def imported_by(*argv):
    script = "import sys, autovane.cli as c; c.main(); print(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", script, *argv]
    done = subprocess.run(command, input="{}", capture_output=True, text=True, check=True)
    return set(done.stderr.split())


def test_version(cli):
    assert re.fullmatch(r"autovane \d+\.\d+\S*\n", cli("--version").out)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_it_points_to_serve(cli, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert "autovane serve" in cli(status=1).err


@pytest.mark.parametrize("command", ["token", "pill"])
def test_what_clients_run_on_every_turn_imports_little(paths, command):
    client_token(paths)
    slow = {"msgspec", "asyncio", "ssl", "http.client", "tempfile", "dataclasses"}
    assert imported_by(command) & (HEAVY | slow) == set()


@pytest.mark.parametrize("argv", [("route", "hello"), ("model", "list")])
def test_reading_commands_load_no_heavy_library(argv):
    assert imported_by(*argv) & HEAVY == set()


@pytest.mark.parametrize("argv", [("tiers",), ("auto", "on"), ("provider", "list"), ("route", "x")])
def test_a_broken_file_is_reported_with_its_line(cli, paths, argv):
    write_settings(paths, "[auto")
    assert "line 2" in cli(*argv, status=1).err


def test_a_home_that_cannot_be_written_is_reported(cli, paths):
    paths.config.write_text("a file, not a folder")
    assert str(paths.config) in cli("token", status=1).err


def commands(parser):
    inner = [a.choices for a in parser._actions if isinstance(a.choices, dict)]
    return [c for p in inner[0].values() for c in commands(p)] if inner else [parser.prog]


def test_the_reference_lists_every_command():
    text = (Path(__file__).parents[2] / "docs" / "reference.md").read_text(encoding="utf-8")
    assert [command for command in commands(build_parser()) if command not in text] == []


def test_a_closed_stdin_reads_as_empty(monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    assert main(["route", "--jsonl"]) == 0


@pytest.mark.parametrize("command", ["token", "auto off"])
def test_a_home_that_is_a_file_is_named_with_a_remedy(cli, paths, command):
    paths.config.touch()
    error = cli(*command.split(), status=1).err
    assert str(paths.config) in error
    assert "Check" in error
