"""The wheel and a git URL, installed outside the checkout. These tests use the package index.

With AUTOVANE_TEST_EVERY_INSTALLER set, both are tried with pip, pipx and uv.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.installed import Installed, provider

ROOT = Path(__file__).parents[2]
PROGRAMS = "Scripts" if os.name == "nt" else "bin"

pytestmark = pytest.mark.timeout(900)
opt_in = pytest.mark.skipif(
    not os.environ.get("AUTOVANE_TEST_EVERY_INSTALLER"),
    reason="AUTOVANE_TEST_EVERY_INSTALLER is not set",
)


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "-q", *arguments], check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture
def git_url():
    return f"git+{ROOT.as_uri()}"


@pytest.fixture
def folder(tmp_path):
    yield tmp_path / "installed"
    shutil.rmtree(tmp_path / "installed", ignore_errors=True)  # Qt is large, and pytest keeps these


def with_pip(source, folder):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    pip("--python", folder, "install", "--no-compile", source)
    return folder / PROGRAMS


def with_pipx(source, folder):
    places = {f"PIPX_{name}": str(folder / name) for name in ("HOME", "BIN_DIR", "MAN_DIR")}
    subprocess.run(["pipx", "install", source], env=os.environ | places, check=True)
    return folder / "BIN_DIR"


def with_uv(source, folder):
    places = {f"UV_TOOL_{name}": str(folder / name) for name in ("DIR", "BIN_DIR")}
    command = ["uv", "tool", "install", "--python", sys.executable, source]
    subprocess.run(command, env=os.environ | places, check=True)
    return folder / "BIN_DIR"


@pytest.mark.parametrize(
    ("install", "source"),
    [
        (with_pip, "wheel"),
        pytest.param(with_pip, "git_url", marks=opt_in),
        *(
            pytest.param(install, source, marks=opt_in)
            for install in (with_pipx, with_uv)
            for source in ("wheel", "git_url")
        ),
    ],
)
def test_serve_and_the_app_route_a_request(install, source, request, folder, tmp_path):
    programs = install(request.getfixturevalue(source), folder)
    autovane = Installed([shutil.which("autovane", path=programs)], tmp_path / "home")
    with provider() as stand_in:
        autovane.add(stand_in)
        for arguments in (["serve"], []):
            with autovane.running(*arguments):
                autovane.routes()

    # A missing icon or script would show only on the page that needs it.
    resources = next(folder.rglob("autovane_resources"))
    assert files_in(resources) == files_in(ROOT / "resources" / "autovane_resources")


def files_in(folder):
    return {file.relative_to(folder) for file in folder.rglob("*.*") if file.suffix != ".pyc"}
