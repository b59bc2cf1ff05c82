"""Filling in what a provider's listing leaves out."""

import re
from typing import Any

from autovane_router.config.settings import Model, Provider
from autovane_router.config.values import read_value
from autovane_router.errors import AutovaneError

_NOT_FOR_CHAT = re.compile(
    r"embed|rerank|moderation|guard|whisper|transcribe|\btts\b|speech|audio|realtime|\blive\b"
    r"|\bimagen?\b|dall-e|\bsora\b|\bveo\b|lyria|orpheus|\bocr\b|nano-banana|robotics|\bomni-\d"
    r"|computer-use|deep-research|search-(preview|api)|turbo-instruct|^(text-)?(davinci|babbage)"
)
_REASONS = {"thinking": True, "effort": True}
# For listings that state no capabilities. Every row that matches applies, later over earlier.
_FAMILIES: tuple[tuple[str, dict[str, Any]], ...] = (
    (r"claude|gemini|gemma-?[3-9]|llama-?4|pixtral|llava|vision|\bvl\b", {"vision": True}),
    (r"gpt-3\.5|gpt-4-turbo", {"max_output": 4096}),
    (r"gpt-4o", {"vision": True, "max_output": 16_384}),
    (r"gpt-4\.1", {"vision": True, "max_output": 32_768}),
    (r"\bgpt-[5-9]", {"vision": True, "max_output": 128_000, **_REASONS}),
    (r"\bgpt-.*chat", {"max_output": 16_384, "thinking": False, "effort": False}),
    (r"(^|/)o[134]\b", {"vision": True, "max_output": 100_000, **_REASONS}),
    (r"\bo[13]-mini", {"vision": False}),
    (r"gpt-oss|gemini-[3-9]", _REASONS),
    (r"gemini-2\.5|claude-3[.-]7|claude-[a-z]+-[4-9]", {"thinking": True}),
    (r"claude-(opus-4[.-][5-9]\b|sonnet-4[.-][6-9]\b|[a-z]+-[5-9])", {"effort": True}),
    (r"deepseek-(reasoner|r1|v[4-9]|flash)|magistral|qwq|thinking", {"thinking": True}),
    (r"^gemma-[23]|compound|chatgpt-|\bo1-(mini|preview)", {"tools": False}),
    (r"haiku|\b(mini|nano|flash|lite|luna|small|instant)\b|ministral", {"fast": True}),
)
_FAST_UP_TO = 15  # billions of parameters, on the person's own machine
_LOCAL_MAX_OUTPUT = 8192
_SMALL_WINDOW = 65_536


def is_for_chat(model_id: str) -> bool:
    return not _NOT_FOR_CHAT.search(model_id.lower())


def describe_model(provider: Provider, model_id: str, listed: dict[str, Any]) -> Model:
    """Blocking. The listing is believed first, then the price data, then the table above."""
    listed = _valid(listed)
    known_as = listed.get("catalog_id", model_id)
    facts: dict[str, Any] = {}
    for pattern, family in _FAMILIES:
        if re.search(pattern, known_as.lower()):
            facts |= family
    if not provider.local:
        from autovane_router.providers.prices import published_facts

        facts |= _valid(published_facts(provider, known_as))
    facts |= listed
    is_local = provider.local and not facts.get("remote")
    if is_local and (size := facts.get("size") or _size_in_name(model_id)):
        facts |= {"size": size, "fast": size <= _FAST_UP_TO}
    # Agents ask for 32,000 tokens of output, which would leave a small window no room for input.
    if window := facts.get("context"):
        if is_local:
            facts["max_output"] = max(1, min(window // 4, _LOCAL_MAX_OUTPUT))
        elif window <= _SMALL_WINDOW and facts.get("max_output", window) > window // 2:
            facts["max_output"] = max(1, window // 4)
    return Model(ref=f"{provider.name}/{model_id}", enabled=False, **facts)


def _size_in_name(model_id: str) -> float | None:
    named = re.search(r"\b(\d{1,4}(\.\d+)?)b\b", model_id.lower())
    return float(named[1]) if named else None


def _valid(facts: dict[str, Any]) -> dict[str, Any]:
    """One odd figure in a listing, such as a window of 0, must not keep the model from saving."""
    valid = {}
    for key, value in facts.items():
        try:
            if value not in (None, ""):
                valid[key] = read_value(Model, key, value)
        except AutovaneError:
            continue
    return valid
