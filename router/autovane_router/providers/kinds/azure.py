"""Azure OpenAI and Foundry, through the v1 API, where a model's id is a deployment's name."""

import re
from collections.abc import Iterator, Mapping
from typing import ClassVar

from autovane_router.config.settings import Model, Provider
from autovane_router.errors import AutovaneError
from autovane_router.providers.addresses import host_of
from autovane_router.providers.dialects import target_for
from autovane_router.providers.kind import Fetch, Listed, Preset, fetch_optional
from autovane_router.providers.kinds.compatible import Compatible

_BELOW_THE_RESOURCE = re.compile(r"/(openai|api/projects|models|v1)(/.*)?$", re.IGNORECASE)


class Azure(Compatible):
    presets: ClassVar[Mapping[str, Preset]] = {
        "azure": Preset(
            label="Azure OpenAI",
            kind="azure",
            key_variables=("AZURE_OPENAI_API_KEY",),
            key_page="https://ai.azure.com",
            address_variable="AZURE_OPENAI_ENDPOINT",
        )
    }

    def base_url(self, origin: str, path: str) -> str:
        if host_of(origin) in ("portal.azure.com", "ai.azure.com", "oai.azure.com"):
            raise AutovaneError(
                "That is the address of the portal's page. Copy the Endpoint or Target URI "
                "shown on it, like https://NAME.openai.azure.com."
            )
        return f"{origin}{_BELOW_THE_RESOURCE.sub('', path)}/openai/v1"

    def completion_url(self, provider: Provider, model: Model, stream: bool) -> str:
        if target_for(provider, model).wire == "responses":
            return f"{provider.base_url}/responses"
        return super().completion_url(provider, model, stream)

    def headers(self, key: str | None) -> dict[str, str]:
        return {"api-key": key} if key else {}

    def models(self, provider: Provider, fetch: Fetch) -> Iterator[Listed]:
        # v1 lists the whole catalogue, deployed or not; only this old version lists deployments.
        url = f"{provider.base_url.removesuffix('/v1')}/deployments?api-version=2023-03-15-preview"
        deployments = fetch_optional(fetch, url).get("data")
        if deployments is not None:
            for entry in deployments:
                yield entry["id"], {"catalog_id": entry.get("model")}
            return
        for entry in fetch(f"{provider.base_url}/models")["data"]:
            if (entry.get("capabilities") or {}).get("chat_completion", True):
                yield entry["id"], {}
