"""A turn as a short request for Lynkr, and the headers of its reply as a verdict."""

import re
from collections.abc import Mapping
from typing import Final, Literal

from msgspec import json

from autovane_router.verdict import RANK, THRESHOLDS, TIERS, Extract, Verdict

MOST_PROMPTS: Final = 3
LONGEST_RUN: Final = 40
LONGEST_WIDE_RUN: Final = 12

NOTHING_TYPED: Final = Verdict("MEDIUM", sum(THRESHOLDS[:2]) / 2, ("nothing typed to score",))

# Lynkr's tokenizer, if a package brings it along, takes more than quadratic time in the bytes of
# an unbroken run, and the whole process waits. A character outside ASCII can take four bytes.
_LONG_RUN: Final = re.compile(rf"\S{{{LONGEST_RUN}}}(?=\S)")
_LONG_WIDE_RUN: Final = re.compile(rf"[^\s\x00-\x7f]{{{LONGEST_WIDE_RUN}}}(?=\S)")
_SPACES: Final = re.compile(r"\s{2,}")
_LYNKR_BANDS: Final = (0, 20, 51, 76, 101)
_OUR_BANDS: Final = (0.0, *THRESHOLDS, 1.0)
_EMBEDDINGS: Final[dict[str, Literal["off", "used", "unavailable"]]] = {
    "used": "used",
    "unavailable": "unavailable",
}


def request_body(extract: Extract) -> bytes | None:
    """No system prompt and no tools, which would put every agent's turn in one tier."""
    prompts = [text for text in map(_harmless, extract.prompts[-MOST_PROMPTS:]) if text]
    messages = []
    for text in prompts:
        messages += [{"role": "assistant", "content": "ok"}, {"role": "user", "content": text}]
    if not messages:
        return None
    return json.encode({"model": "auto", "max_tokens": 16, "messages": messages[1:]})


def _harmless(prompt: str) -> str:
    text = prompt.encode(errors="replace").decode().strip()  # JSON allows half a surrogate pair
    text = _SPACES.sub(lambda gap: "\n" if "\n" in gap[0] else " ", text)
    return _LONG_RUN.sub(r"\g<0> ", _LONG_WIDE_RUN.sub(r"\g<0> ", text))


def read_verdict(headers: Mapping[str, str]) -> Verdict | None:
    """The tier decides; the score only places the turn inside that tier's band."""
    tier = next((tier for tier in TIERS if tier == headers.get("x-lynkr-tier")), None)
    if tier is None:
        return None
    rank = RANK[tier]
    low, high = _LYNKR_BANDS[rank : rank + 2]
    shown = headers.get("x-lynkr-complexity-score", "")
    # Its rules report 0 or 100 whatever the tier, which says nothing of how near the next one is.
    scored = shown.isdecimal() and max(low, 1) <= int(shown) < min(high, 100)
    place = (int(shown) - low + 0.5) / (high - low) if scored else 0.5
    if scored:
        signal = f"Lynkr scored it {shown} of 100"
    elif headers.get("x-lynkr-risk") == "high":
        signal = "Lynkr saw risky words"
    else:
        signal = "one of Lynkr's keyword rules matched"
    ours = _OUR_BANDS[rank] + place * (_OUR_BANDS[rank + 1] - _OUR_BANDS[rank])
    embeddings = _EMBEDDINGS.get(headers.get("x-autovane-embeddings", ""), "off")
    return Verdict(tier, round(ours, 4), (signal,), embeddings=embeddings)
