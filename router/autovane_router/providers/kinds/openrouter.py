"""OpenRouter, which resells many vendors' models over Chat Completions."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from autovane_router.config.settings import Provider
from autovane_router.providers.kind import Fetch, Listed, Preset
from autovane_router.providers.kinds.compatible import Compatible


class OpenRouter(Compatible):
    default_path = "/api/v1"
    presets: ClassVar[Mapping[str, Preset]] = {
        "openrouter": Preset(
            label="OpenRouter",
            kind="openrouter",
            base_url="https://openrouter.ai/api/v1",
            prepaid=False,
            key_variables=("OPENROUTER_API_KEY",),
            key_page="https://openrouter.ai/settings/keys",
        )
    }

    def base_url(self, origin: str, path: str) -> str:
        # Anthropic clients are told to use /api, so people paste that too.
        return super().base_url(origin, "" if path == "/api" else path)

    def models(self, provider: Provider, fetch: Fetch) -> Iterator[Listed]:
        fetch(f"{provider.base_url}/key")  # the listing is public, so it proves nothing of the key
        for entry in fetch(f"{provider.base_url}/models")["data"]:
            architecture = entry.get("architecture") or {}
            if architecture.get("output_modalities", ["text"]) != ["text"]:
                continue
            parameters = entry.get("supported_parameters") or ()
            pricing = entry.get("pricing") or {}
            facts = {
                "name": entry.get("name"),
                "context": entry.get("context_length"),
                "max_output": (entry.get("top_provider") or {}).get("max_completion_tokens"),
                "input_price": _per_million(pricing.get("prompt")),
                "output_price": _per_million(pricing.get("completion")),
                "cache_read_price": _per_million(pricing.get("input_cache_read")),
                "cache_write_price": _per_million(pricing.get("input_cache_write")),
                "tools": "tools" in parameters,
                "vision": "image" in architecture.get("input_modalities", ()),
                "thinking": "reasoning" in parameters,
                "effort": "reasoning_effort" in parameters or None,
            }
            yield entry["id"], facts


def _per_million(per_token: Any) -> float | None:
    # Its routers, whose price depends on the model that they pick, say "-1".
    if per_token is None or float(per_token) < 0:
        return None
    return round(float(per_token) * 1e6, 6)
