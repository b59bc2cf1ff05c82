"""An enabled model, with all that routing needs worked out once."""

from collections.abc import Mapping
from statistics import median

from msgspec import Struct

from autovane_router.config.settings import Kind, Model, Settings, Speed, Strength
from autovane_router.routing import traits

# Stands in for the median while no cloud model has a price, so that spending caps still bite.
_TYPICAL_PRICES = (3.0, 15.0)


class Entry(Struct, frozen=True, kw_only=True):
    ref: str
    provider: str
    kind: Kind
    model: Model
    local: bool
    prepaid: bool
    priced: bool  # False: the prices below are the median's
    input_price: float
    output_price: float
    strength: Strength
    speed: Speed
    no_key: str | None  # why it has no usable key
    not_for_auto: str | None  # why no routed name may pick it

    @property
    def price(self) -> float:
        return traits.blend(self.input_price, self.output_price)

    @property
    def candidate(self) -> bool:
        """Whether it may hold a tier."""
        return self.model.tools and not (self.no_key or self.not_for_auto)

    def estimate_usd(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input_price + output_tokens * self.output_price) / 1e6


def build_entries(settings: Settings, key_problems: Mapping[str, str]) -> dict[str, Entry]:
    """`key_problems` maps a provider's name to why it has no usable key."""
    enabled = [
        (model, provider)
        for model in settings.models.values()
        if model.enabled
        and (provider := settings.providers.get(model.provider))
        and provider.enabled
    ]
    usual = _median_prices([model for model, _ in enabled if not settings.is_local(model)])
    entries = {}
    for model, provider in enabled:
        local = settings.is_local(model)
        prices = (0.0, 0.0) if local else model.prices
        input_price, output_price = prices or usual
        entries[model.ref] = Entry(
            ref=model.ref,
            provider=provider.name,
            kind=provider.kind,
            model=model,
            local=local,
            prepaid=provider.prepaid,
            priced=prices is not None,
            input_price=input_price,
            output_price=output_price,
            strength=traits.strength_of(model, local),
            speed=traits.speed_of(model),
            no_key=key_problems.get(provider.name),
            not_for_auto=_not_for_auto(model),
        )
    return entries


def _median_prices(cloud_models: list[Model]) -> tuple[float, float]:
    known = sorted(
        (model.prices for model in cloud_models if model.prices),
        key=lambda pair: traits.blend(*pair),
    )
    if not known:
        return _TYPICAL_PRICES
    middle = known[(len(known) - 1) // 2 : len(known) // 2 + 1]
    return median(pair[0] for pair in middle), median(pair[1] for pair in middle)


def _not_for_auto(model: Model) -> str | None:
    if model.excluded:
        return "is excluded from Auto"
    return "is another router" if traits.is_router(model) else None
