"""OpenAI, through Responses."""

from collections.abc import Mapping
from typing import ClassVar

from autovane_router.config.settings import Model, Provider
from autovane_router.protocols.request import Wire
from autovane_router.providers.kind import Preset
from autovane_router.providers.kinds.compatible import Compatible


class OpenAI(Compatible):
    wire: ClassVar[Wire] = "responses"
    presets: ClassVar[Mapping[str, Preset]] = {
        "openai": Preset(
            label="OpenAI",
            kind="openai",
            base_url="https://api.openai.com/v1",
            key_variables=("OPENAI_API_KEY",),
            key_page="https://platform.openai.com/api-keys",
            address_variable="OPENAI_BASE_URL",
        )
    }

    def base_url(self, origin: str, path: str) -> str:
        return super().base_url(origin, path.removesuffix("/chat/completions"))

    def completion_url(self, provider: Provider, model: Model, stream: bool) -> str:
        return f"{provider.base_url}/responses"
