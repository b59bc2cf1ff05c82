"""Scores a turn by the length of what was typed."""

import math

from autovane_router.verdict import Extract, Verdict, tier_for


class Scorer:
    def score(self, extract: Extract) -> Verdict:
        words = max((len(prompt.split()) for prompt in extract.prompts), default=12)
        score = min(0.99, math.log1p(words) / 7 + 0.1 * extract.tool_failures)
        return Verdict(tier_for(score), score, (f"{words} words",))
