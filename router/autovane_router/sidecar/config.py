"""What the supervisor is told: the engine to run, and how long to wait for it."""

from msgspec import Struct

from autovane_router.config.settings import Engine
from autovane_router.verdict import Tier


class SidecarConfig(Struct, frozen=True):
    engine: Engine
    bridge_url: str  # ends in /sidecar
    bridge_token: str
    tier_models: dict[Tier, str] = {}
    embeddings_model: str | None = None  # the bare Ollama id
    node_path: str | None = None
    ca_file: str | None = None  # for npm


class Timing(Struct, frozen=True, kw_only=True):
    """Seconds, on the event loop's monotonic clock."""

    answer: float = 0.5  # the built-in engine, scoring by itself
    slow_answer: float = 2.0  # Lynkr, or either engine waiting for embeddings
    start: float = 20.0
    probe_every: float = 5.0
    probe: float = 4.0  # no reply to a probe for this long is a hang
    back_off: tuple[float, ...] = (0.25, 1.0, 3.0)  # one pause for each restart allowed
    stable: float = 300.0  # healthy for this long, the count of restarts resets
    stop: float = 1.0  # from closing stdin to the kill
