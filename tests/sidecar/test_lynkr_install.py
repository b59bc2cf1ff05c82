import asyncio
import json
import sys

import psutil
import pytest

from autovane_router.errors import AutovaneError
from autovane_router.sidecar.lynkr import archive, package
from autovane_router.sidecar.lynkr.package import installed
from autovane_router.sidecar.supervisor import Supervisor
from tests.support.lynkr import package_file, place, tarball

MANIFEST = json.dumps({"name": "lynkr", "version": "9.14.1"})


def releases(paths):
    return list(paths.engine("lynkr").glob("releases/*"))


async def test_install_runs_no_script_and_uninstall_leaves_only_logs(rig, registry, tmp_path):
    home = tmp_path / "home"
    (home / ".npmrc").write_text(f"global=true\nignore-scripts=false\nprefix={home}/global\n")
    rig.configure(engine="lynkr")
    await rig.settled("not-installed")
    await rig.supervisor.install(None)
    await rig.settled("healthy")
    assert "installing" in [status.state for status in rig.seen]
    assert (installed(rig.paths).version, installed(rig.paths).warnings) == ("9.14.1", ())
    assert any("added 1 package" in line for line in rig.supervisor.install_progress.lines)
    assert {path.split("/")[1] for path in registry.asked} == {"lynkr", "stand-in-scorer"}
    assert {path.name for path in home.iterdir()} == {".npmrc", "cache"}

    child = rig.child
    await rig.supervisor.uninstall()
    await rig.settled("not-installed")
    assert not child.is_running()
    assert {path.name for path in rig.paths.engine("lynkr").iterdir()} <= {"logs", "install.lock"}


async def test_a_file_installs_with_no_registry_and_replaces_the_running_copy(
    rig, registry, tmp_path
):
    place(rig.paths)
    old = await rig.start(engine="lynkr")
    await rig.supervisor.install(package_file(tmp_path, version="9.15.0"))
    assert (await rig.settled("healthy")).router_pid != old.router_pid
    assert registry.asked == []
    assert len(releases(rig.paths)) == 1
    assert "made for 9.14.1" in installed(rig.paths).warnings[0]


async def test_a_cancelled_or_failed_install_leaves_the_old_copy_routing(
    rig, registry, monkeypatch
):
    monkeypatch.setenv("ACME_THING", "key-marker")
    place(rig.paths)
    before = await rig.start(engine="lynkr")
    others = set(psutil.Process().children())
    registry.open.clear()
    install = asyncio.create_task(rig.supervisor.install(None))
    await rig.until(lambda: registry.asked)
    [npm] = set(psutil.Process().children()) - others
    assert "key-marker" not in str(npm.environ())
    assert await rig.decide("hello")
    with pytest.raises(AutovaneError, match="being installed"):
        await rig.supervisor.install(None)
    with pytest.raises(AutovaneError, match="Another Autovane"):
        await Supervisor(rig.paths, lambda: None).install(None)
    rig.supervisor.cancel_install()
    with pytest.raises(AutovaneError, match="cancelled"):
        await install
    assert not npm.is_running()

    registry.status = 404
    registry.open.set()
    with pytest.raises(AutovaneError, match=r"E404.*install from a file"):
        await rig.supervisor.install(None)
    assert "E404" in rig.supervisor.install_progress.error
    assert rig.status == before
    assert releases(rig.paths) == [installed(rig.paths).folder.parent]


async def test_a_killed_install_changes_nothing_and_the_next_sweeps_up(rig, registry, tmp_path):
    place(rig.paths)
    before = installed(rig.paths)
    registry.open.clear()
    cli = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "autovane", "router", "install"
    )
    await rig.until(lambda: registry.asked or cli.returncode is not None)
    cli.kill()
    await cli.wait()
    assert installed(rig.paths) == before and len(releases(rig.paths)) == 2
    await rig.start(engine="lynkr")
    with pytest.raises(AutovaneError, match="There is no file"):
        await rig.supervisor.install(tmp_path / "missing.tgz")
    assert releases(rig.paths) == [before.folder.parent]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<html>Sign in</html>", "no archive"),
        (tarball({"package.json": MANIFEST, "index.js": str(list(range(9999)))})[:-99], "damaged"),
        (tarball({"package.json": '{"name": "left-pad"}', "index.js": ""}), "another package"),
        (tarball({"package.json": MANIFEST}), "lacks"),
        (tarball({"../escaped": ""}), "leads out"),
        (tarball({"big": "0" * 200_000}), "holds over"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(archive, "MOST_BYTES", 100_000)
    (tmp_path / "wrong.tgz").write_bytes(content)
    with pytest.raises(AutovaneError, match=rf"not a Lynkr package file: .*{cause}"):
        archive.unpack(tmp_path / "wrong.tgz", tmp_path / "out")
    assert not (tmp_path / "escaped").exists()


def test_a_large_install_is_pointed_out(paths, monkeypatch):
    place(paths)
    monkeypatch.setattr(package, "LARGE_BYTES", installed(paths).size_bytes - 1)
    assert "large install" in installed(paths).warnings[0]


async def test_what_a_newer_autovane_installed_is_left_alone(rig):
    place(rig.paths)
    record = rig.paths.engine("lynkr") / "installed.json"
    record.write_text('{"version": 2}')
    rig.configure(engine="lynkr")
    assert "newer Autovane" in (await rig.settled("error")).reason
    for change in (rig.supervisor.install(None), rig.supervisor.uninstall()):
        with pytest.raises(AutovaneError, match="newer Autovane"):
            await change
    assert record.read_text() == '{"version": 2}' and len(releases(rig.paths)) == 1
