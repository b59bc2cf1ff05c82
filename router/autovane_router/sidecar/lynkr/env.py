"""Lynkr's .env: four tiers that point at the bridge, and every other feature off."""

from typing import Final

from msgspec import json

from autovane_router.sidecar.config import SidecarConfig
from autovane_router.sidecar.stub import tier_ids

# Of Lynkr's provider types, this one sends a plain Anthropic request to any address.
_PROVIDER: Final = "azure-anthropic"
_OFF: Final = (
    "MEMORY_ENABLED",
    "MEMORY_EXTRACTION_ENABLED",
    "TOOL_RESULT_COMPRESSION_ENABLED",
    "HISTORY_COMPRESSION_ENABLED",
    "PROMPT_CACHE_ENABLED",
    "SEMANTIC_CACHE_ENABLED",
    "TOKEN_BUDGET_ENFORCEMENT",
    "RATE_LIMIT_ENABLED",
    "LARGE_PAYLOAD_OPTIMIZATION",
    "LYNKR_VISIBLE_ROUTING",
    "LYNKR_STICKY_SESSIONS",
    "LYNKR_SESSION_FINGERPRINT",
    "HOT_RELOAD_ENABLED",
    "WORKER_POOL_ENABLED",
    "OVERSIZED_ERROR_LOGGING_ENABLED",
)
# Lynkr swaps in a model of its own choosing unless each one seems able to take anything.
_ABLE_MODEL: Final = {"input": 1, "output": 1, "context": 1_000_000, "vision": True}


def lynkr_variables(config: SidecarConfig) -> dict[str, str]:
    ids = tier_ids(config)
    prices = dict.fromkeys(ids.values(), _ABLE_MODEL)
    return {
        "NODE_ENV": "production",
        "LOG_LEVEL": "warn",
        "MODEL_PROVIDER": _PROVIDER,
        "FALLBACK_PROVIDER": _PROVIDER,
        # Turning this off also turns off the rules that reach COMPLEX and REASONING.
        "FALLBACK_ENABLED": "true",
        "AZURE_ANTHROPIC_ENDPOINT": f"{config.bridge_url}/v1/messages",
        "AZURE_ANTHROPIC_API_KEY": config.bridge_token,
        "LYNKR_OAUTH_PASSTHROUGH_URL": f"{config.bridge_url}/refuse",
        "OLLAMA_ENDPOINT": config.bridge_url,
        "OLLAMA_EMBEDDINGS_MODEL": config.embeddings_model or "",
        **{f"TIER_{tier}": f"{_PROVIDER}:{model}" for tier, model in ids.items()},
        "MODEL_PRICE_OVERRIDES": json.encode(prices).decode(),
        "MCP_MANIFEST_DIRS": "",
        "LYNKR_MAX_LOOP_MESSAGES": "0",
        "SYSTEM_PROMPT_MODE": "static",
        "TOOL_DESCRIPTIONS": "full",
        **dict.fromkeys(_OFF, "false"),
    }
