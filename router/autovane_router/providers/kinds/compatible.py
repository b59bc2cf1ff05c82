"""Any server that speaks OpenAI's Chat Completions."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from autovane_router.config.settings import Model, Provider
from autovane_router.protocols.request import Wire
from autovane_router.providers.kind import Fetch, Listed, Preset, ProviderKind, fetch_optional

_CHAT = "/chat/completions"
_ENDPOINT = re.compile(r"/(chat/completions|completions|responses|models|embeddings)$")


class Compatible(ProviderKind):
    wire: ClassVar[Wire] = "chat"
    default_path = "/v1"
    presets: ClassVar[Mapping[str, Preset]] = {
        "deepseek": Preset(
            label="DeepSeek",
            kind="openai-compatible",
            base_url="https://api.deepseek.com/v1",
            key_variables=("DEEPSEEK_API_KEY",),
            key_page="https://platform.deepseek.com/api_keys",
        ),
        "groq": Preset(
            label="Groq",
            kind="openai-compatible",
            base_url="https://api.groq.com/openai/v1",
            key_variables=("GROQ_API_KEY",),
            key_page="https://console.groq.com/keys",
        ),
        "mistral": Preset(
            label="Mistral",
            kind="openai-compatible",
            base_url="https://api.mistral.ai/v1",
            key_variables=("MISTRAL_API_KEY",),
            key_page="https://console.mistral.ai/api-keys",
        ),
        "llama.cpp": Preset(
            label="llama.cpp",
            kind="openai-compatible",
            base_url="http://127.0.0.1:8080/v1",
            local=True,
            signature=("/props", "default_generation_settings"),
        ),
        "lmstudio": Preset(
            label="LM Studio",
            kind="openai-compatible",
            base_url="http://127.0.0.1:1234/v1",
            local=True,
            signature=("/api/v0/models", "data"),
        ),
        "openai-compatible": Preset(label="OpenAI-compatible", kind="openai-compatible"),
    }

    def base_url(self, origin: str, path: str) -> str:
        if path == _CHAT:
            # The only way to tell a server with no version in its path from a bare host.
            return origin + path
        return origin + (_ENDPOINT.sub("", path) or self.default_path)

    def completion_url(self, provider: Provider, model: Model, stream: bool) -> str:
        return provider.base_url.removesuffix(_CHAT) + _CHAT

    def models(self, provider: Provider, fetch: Fetch) -> Iterator[Listed]:
        root = provider.base_url.removesuffix(_CHAT)
        listing = fetch(f"{root}/models")
        origin = root.removesuffix("/v1")
        if provider.preset == "lmstudio" and (native := _lmstudio_models(origin, fetch)):
            yield from native
            return
        entries = listing if isinstance(listing, list) else listing["data"]
        is_llama = any(entry.get("owned_by") == "llamacpp" for entry in entries)
        props = fetch_optional(fetch, f"{origin}/props") if is_llama else {}
        for entry in filter(_chats, entries):
            yield entry["id"], _llama_facts(entry, props) if is_llama else _facts(entry)


def _capabilities(entry: dict[str, Any]) -> dict[str, Any]:
    stated = entry.get("capabilities")
    return stated if isinstance(stated, dict) else {}


def _chats(entry: dict[str, Any]) -> bool:
    return bool(entry.get("active", True) and _capabilities(entry).get("completion_chat", True))


def _facts(entry: dict[str, Any]) -> dict[str, Any]:
    # In order: Groq's name for the window, Mistral's, vLLM's and Together's.
    windows = ("context_window", "max_context_length", "max_model_len", "context_length")
    capabilities = _capabilities(entry)
    return {
        "context": next(filter(None, map(entry.get, windows)), None),
        "max_output": entry.get("max_completion_tokens"),
        "tools": capabilities.get("function_calling"),
        "vision": capabilities.get("vision"),
        "thinking": capabilities.get("reasoning"),
    }


def _llama_facts(entry: dict[str, Any], props: dict[str, Any]) -> dict[str, Any]:
    """The window in use, not the one that the model was trained for."""
    meta = entry.get("meta") or {}
    parameters = meta.get("n_params")
    return {
        "context": props.get("default_generation_settings", {}).get("n_ctx") or meta.get("n_ctx"),
        "vision": props.get("modalities", {}).get("vision"),
        "size": parameters and round(parameters / 1e9, 2),
    }


def _lmstudio_models(origin: str, fetch: Fetch) -> list[Listed]:
    # A model that is loaded on demand gets LM Studio's default window, not its largest.
    default_window = 4096
    return [
        (
            entry["id"],
            {
                "context": entry.get("loaded_context_length") or default_window,
                "vision": entry.get("type") == "vlm",
            },
        )
        for entry in fetch_optional(fetch, f"{origin}/api/v0/models").get("data", ())
        if entry.get("type") != "embeddings"
    ]
