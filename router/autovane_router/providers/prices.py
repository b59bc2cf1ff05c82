"""Prices and windows from genai-prices' bundled data. It is slow to import, and never fetches."""

from datetime import UTC, datetime
from typing import Any

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelInfo, TieredPrices

from autovane_router.config.settings import Provider
from autovane_router.providers.registry import preset_of

_PRICES = {
    "input_price": "input_mtok",
    "output_price": "output_mtok",
    "cache_read_price": "cache_read_mtok",
    "cache_write_price": "cache_write_mtok",
}


def published_facts(provider: Provider, model_id: str) -> dict[str, Any]:
    """Empty for an unknown host: what it charges for a well-known model is its own affair."""
    info = _find(provider, model_id.lower())
    if info is None:
        return {}
    # At a fixed hour, so that a vendor's peak prices do not depend on when the model was added.
    prices = vars(info.get_prices(datetime.now(UTC).replace(hour=12)))
    facts: dict[str, Any] = {"context": info.context_window}
    for field, name in _PRICES.items():
        price = prices.get(name)
        if isinstance(price, TieredPrices):
            if price.tiers and field in ("input_price", "output_price"):
                facts["long_context_from"] = price.tiers[0].start
                facts[f"long_{field}"] = float(price.tiers[0].price)
            price = price.base
        facts[field] = None if price is None else float(price)
    return facts


def _find(provider: Provider, model_id: str) -> ModelInfo | None:
    snapshot = get_snapshot()
    # A vendor behind a company's gateway is still known by its preset.
    by_preset = preset_of(provider).base_url or None
    for vendor_id, url in (None, provider.base_url), (None, by_preset), (provider.kind, None):
        if vendor_id == "openai-compatible":
            break
        try:
            vendor = snapshot.find_provider(None, vendor_id, url)
        except LookupError:
            continue
        return vendor.find_model(model_id, all_providers=snapshot.providers)
    return None
