"""A real supervisor with short pauses, and the few bridge routes that its children call."""

import asyncio
import json
import threading

import psutil
import pytest
from msgspec.structs import replace

from autovane_router.sidecar.config import SidecarConfig, Timing
from autovane_router.sidecar.stub import probe_reply
from autovane_router.sidecar.supervisor import Supervisor
from autovane_router.verdict import Extract
from tests.support.lynkr import LoopbackServer, Registry

PATIENT = Timing(answer=20, slow_answer=20, probe=20, start=60, back_off=(0, 0, 0))


class Bridge(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.config = SidecarConfig("builtin", f"{self.url}/sidecar", "bridge-token-marker")
        self.legs = []  # the bodies of Lynkr's calls that got a stub
        self.embed = None  # text -> vector; None is an absent Ollama
        self.open = threading.Event()
        self.open.set()

    def respond(self, request):
        given = request.headers.get("x-api-key") or request.headers.get("authorization", "")
        if given.removeprefix("Bearer ") != self.config.bridge_token:
            return 401, b"{}"
        if request.path == "/sidecar/v1/messages" and (
            reply := probe_reply(self.config, request.body)
        ):
            self.legs.append(json.loads(request.body))
            self.open.wait()
            return 200, reply
        if request.path == "/sidecar/api/embed" and self.embed:
            vectors = [self.embed(text) for text in json.loads(request.body)["input"]]
            return 200, json.dumps({"embeddings": vectors}).encode()
        return 404, b"{}"


class Rig:
    def __init__(self, paths, bridge):
        self.paths = paths
        self.bridge = bridge
        self.seen = []
        self.supervisor = None

    def build(self, **timing):
        self.supervisor = Supervisor(
            self.paths, lambda: self.seen.append(self.status), replace(PATIENT, **timing)
        )
        return self

    def configure(self, enabled=True, **fields):
        self.bridge.config = replace(self.bridge.config, **fields)
        self.supervisor.configure(self.bridge.config, enabled)

    async def start(self, **fields):
        self.configure(**fields)
        return await self.settled("healthy")

    async def settled(self, state):
        await self.until(lambda: self.status.state != "starting")
        assert self.status.state == state, self.status
        return self.status

    async def until(self, condition):
        async with asyncio.timeout(60):
            while not condition():  # noqa: ASYNC110
                await asyncio.sleep(0.005)

    async def kill(self):
        pid = self.status.router_pid
        self.child.kill()
        await self.until(lambda: self.status.router_pid != pid)

    def decide(self, *prompts):
        return self.supervisor.decide(Extract(prompts))

    @property
    def status(self):
        return self.supervisor.status

    @property
    def child(self):
        assert self.status.router_pid
        return psutil.Process(self.status.router_pid)

    async def closed_log(self):
        await self.supervisor.aclose()
        return self.paths.engine_log(self.status.engine).read_text()


@pytest.fixture
async def rig(paths):
    with Bridge() as bridge:
        rig = Rig(paths, bridge).build()
        yield rig
        bridge.open.set()
        await rig.supervisor.aclose()


@pytest.fixture
def registry(monkeypatch, tmp_path):
    with Registry(monkeypatch, tmp_path / "home") as registry:
        yield registry
