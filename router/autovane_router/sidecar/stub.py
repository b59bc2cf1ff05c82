"""The bridge's reply when Lynkr, having chosen a tier, calls that tier's model."""

from urllib.parse import quote

from msgspec import DecodeError, Struct, json

from autovane_router.sidecar.config import SidecarConfig
from autovane_router.verdict import TIERS, Tier


class _Call(Struct):
    model: str


def tier_ids(config: SidecarConfig) -> dict[Tier, str]:
    """Lynkr needs all four, and copies them into headers, which hold only Latin-1."""
    return {
        tier: quote(config.tier_models.get(tier, f"unset/{tier.lower()}"), safe="/:@+")
        for tier in TIERS
    }


def probe_reply(config: SidecarConfig, body: bytes) -> bytes | None:
    """An empty Anthropic message, or None unless the call names one of the tier models."""
    try:
        model = json.decode(body, type=_Call).model
    except (DecodeError, UnicodeDecodeError, RecursionError):
        return None
    if model not in tier_ids(config).values() and model not in config.tier_models.values():
        return None
    return json.encode(
        {
            "id": "msg_stub",
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": [{"type": "text", "text": "ok"}],
            "stop_reason": "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": 0, "output_tokens": 0},
        }
    )
