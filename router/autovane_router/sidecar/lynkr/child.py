"""Lynkr, seen from the supervisor: a guarded Node process that is asked only for the tier."""

import asyncio
from contextlib import suppress
from hashlib import blake2b
from importlib.resources import files
from pathlib import Path
from typing import Final

import aiohttp
from msgspec import DecodeError, Struct, json

from autovane_router.config.files import write_atomically
from autovane_router.sidecar.child import Child, CrashError, NotInstalledError
from autovane_router.sidecar.config import SidecarConfig
from autovane_router.sidecar.environment import clean_environment, write_env_file
from autovane_router.sidecar.lynkr import package, ports, question
from autovane_router.sidecar.lynkr.env import lynkr_variables
from autovane_router.sidecar.lynkr.node import find_node
from autovane_router.sidecar.process import Process
from autovane_router.verdict import TIERS, Extract, Verdict

_GUARD: Final = "lynkr-guard.cjs"
_ANCHOR_CLASSES: Final = ("trivial", "substantive", "heavyweight", "frontier")
_WARM_UP: Final = Extract(("Rename this variable and update its callers.",))
_REMEMBERED: Final = 256
_POLL_SECONDS: Final = 0.05
# Complaints about what the guard keeps from it on purpose; the last comes with every request.
_EXPECTED: Final = ("[ModelRegistry]", "[classifier-setup]", "[IntentScore] Anchor embedding")


class _LogEntry(Struct):
    """The other fields of Lynkr's log lines can quote a prompt, so they are dropped."""

    msg: str = ""


class LynkrChild(Child):
    label = "Lynkr"

    @staticmethod
    def variables(config: SidecarConfig) -> dict[str, str]:
        return lynkr_variables(config)

    def _prepare(self) -> None:
        self.process = Process(self._on_line)
        self._port = 0
        self._port_taken = False
        self._ready = False
        self._calls: set[asyncio.Task[None]] = set()
        # An agent's tool loop asks the same question dozens of times in a row.
        self._verdicts: dict[bytes, Verdict] = {}
        self._http = aiohttp.ClientSession(
            headers={"x-sidecar-token": self._config.bridge_token},
            # Under Node's five seconds, so that we never reuse a connection as it closes.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=2),
        )

    async def launch(self) -> None:
        lynkr = await self._on_disk(lambda: package.installed_in(self._folder))
        if lynkr is None:
            await self._on_disk(lambda: package.refuse_newer(self._folder))
            raise NotInstalledError(
                "Lynkr is not installed, so auto uses the default model. "
                "Install it, or choose the built-in engine."
            )
        node = await asyncio.to_thread(find_node, self._config.node_path)
        await self._on_disk(lambda: self._write_files(lynkr.folder))
        for line in (f"Lynkr {lynkr.version} on Node.js {node.version}.", *lynkr.warnings):
            self._log.write("supervisor", line)
        home = str(self._folder)  # so that it finds nothing in the person's own
        await self.process.spawn(
            [str(node.path), "--require", f"./{_GUARD}", str(lynkr.folder / "index.js")],
            self._folder,
            clean_environment()
            | {"PATH": str(node.path.parent), "HOME": home, "USERPROFILE": home},
        )

    async def probe(self) -> None:
        assert self.process.pid
        # Until our own child holds the port, the token and the prompts could reach a stranger.
        while not await asyncio.to_thread(ports.listens_safely, self.process.pid, self._port):  # noqa: ASYNC110
            await asyncio.sleep(_POLL_SECONDS)
        try:
            async with self._http.get(self._url("/health/live")) as reply:
                await reply.read()
            if reply.status != 200:
                raise CrashError(f"answered its health check with HTTP {reply.status}")
            # Listening is not yet scoring, and its first answer is the slow one.
            if not self._ready and await self._verdict(_WARM_UP) is None:
                raise CrashError("gave no tier for a test prompt")
        except aiohttp.ClientError as error:
            await asyncio.sleep(0.5)  # if it died, that is the better story
            raise CrashError(f"broke off its health check ({type(error).__name__})") from error
        self._ready = True

    async def explain_end(self) -> str:
        if not self._port_taken:
            return await super().explain_end()
        taken = self._port
        with suppress(OSError):
            await self._on_disk(lambda: self._write_env(ports.free_port()))
        return f"found port {taken} taken, and moves to {self._port}"

    async def stop(self, grace: float) -> None:
        try:
            await super().stop(grace)
        finally:
            for call in self._calls:
                call.cancel()
            await self._http.close()

    def _is_slow(self) -> bool:
        return True

    def _send(self, number: int, extract: Extract) -> None:
        call = asyncio.create_task(self._call(number, extract))
        self._calls.add(call)
        call.add_done_callback(self._calls.discard)

    async def _call(self, number: int, extract: Extract) -> None:
        try:
            self._answer(number, await self._verdict(extract))
        except (aiohttp.ClientError, TimeoutError):
            self._answer(number, None)
            self.late.set()

    async def _verdict(self, extract: Extract) -> Verdict | None:
        body = question.request_body(extract)
        if body is None:
            return question.NOTHING_TYPED
        key = blake2b(body).digest()
        if known := self._verdicts.get(key):
            return known
        async with self._http.post(
            self._url("/v1/messages"), data=body, headers={"content-type": "application/json"}
        ) as reply:
            await reply.read()
        verdict = question.read_verdict(reply.headers)
        if verdict is None:
            self._log.write("supervisor", f"Lynkr answered HTTP {reply.status} with no tier.")
        elif verdict.embeddings != "unavailable":
            self._verdicts[key] = verdict
            if len(self._verdicts) > _REMEMBERED:
                del self._verdicts[next(iter(self._verdicts))]
        return verdict

    def _url(self, path: str) -> str:
        return f"http://127.0.0.1:{self._port}{path}"

    def _write_files(self, lynkr: Path) -> None:
        resources = files("autovane_resources")
        write_atomically(self._folder / _GUARD, (resources / _GUARD).read_bytes())
        self._write_env(ports.last_port(self._folder / ".env") or ports.free_port())
        if self._config.embeddings_model:
            # Lynkr's own examples lack one of its four classes, which turns embeddings off.
            examples = json.decode((resources / "anchors.json").read_bytes())
            anchors = {name: examples[t] for name, t in zip(_ANCHOR_CLASSES, TIERS, strict=True)}
            write_atomically(lynkr / "data" / "difficulty-anchors.json", json.encode(anchors))

    def _write_env(self, port: int) -> None:
        self._port = port
        write_env_file(self._folder, {"PORT": str(port), **self.variables(self._config)})

    def _on_line(self, line: str) -> None:
        self._port_taken |= "EADDRINUSE" in line
        if line.startswith("{"):
            try:
                line = json.decode(line, type=_LogEntry).msg
            except DecodeError:
                line = "(a log entry that was too long to read)"
        if not line.startswith(_EXPECTED):
            self._log.write("lynkr", line)
