"""Anthropic, and servers that speak its Messages API."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar
from urllib.parse import quote

from autovane_router.config.settings import Model, Provider
from autovane_router.protocols.request import Wire
from autovane_router.providers.kind import Fetch, Listed, Preset, ProviderKind


class Anthropic(ProviderKind):
    wire: ClassVar[Wire] = "messages"
    presets: ClassVar[Mapping[str, Preset]] = {
        "anthropic": Preset(
            label="Anthropic",
            kind="anthropic",
            base_url="https://api.anthropic.com",
            key_variables=("ANTHROPIC_API_KEY",),
            key_page="https://console.anthropic.com/settings/keys",
            address_variable="ANTHROPIC_BASE_URL",
        )
    }

    def base_url(self, origin: str, path: str) -> str:
        return origin + re.sub(r"/v1(/messages|/models)?$", "", path)

    def completion_url(self, provider: Provider, model: Model, stream: bool) -> str:
        return f"{provider.base_url}/v1/messages"

    def headers(self, key: str | None) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})

    def models(self, provider: Provider, fetch: Fetch) -> Iterator[Listed]:
        after = ""
        while True:
            page = fetch(f"{provider.base_url}/v1/models?limit=1000{after}")
            for entry in page["data"]:
                if entry.get("lifecycle") != "retired":
                    yield entry["id"], _facts(entry)
            if not page.get("has_more"):
                return
            after = f"&after_id={quote(page['last_id'], safe='')}"


def _facts(entry: dict[str, Any]) -> dict[str, Any]:
    def supports(capability: str) -> Any:
        return ((entry.get("capabilities") or {}).get(capability) or {}).get("supported")

    return {
        "name": entry.get("display_name"),
        "context": entry.get("max_input_tokens"),
        "max_output": entry.get("max_tokens"),
        "vision": supports("image_input"),
        "thinking": supports("thinking"),
        "effort": supports("effort"),
    }
