"""Scores a turn: what its task asks, then what the conversation since has shown."""

from collections.abc import Sequence
from typing import Final

from msgspec import Struct

from autovane_router.engine import weights
from autovane_router.engine.model import Model, Reading
from autovane_router.engine.scale import score_of, within
from autovane_router.verdict import MAX_PROMPTS, RANK, Extract, Verdict, clip, tier_for

_MEDIUM: Final = RANK["MEDIUM"]
_TOP: Final = RANK["REASONING"]
_READS_LIKE: Final = (
    "reads like a quick answer or a small edit",
    "reads like routine work",
    "reads like a large or intricate job",
    "reads like a problem that needs careful reasoning",
)
_LEAST_KNOWN: Final = 0.5
_GLANCE_CHARS: Final = 60
_FAILURES_PER_TIER: Final = 2  # one failed tool call is an agent's ordinary day


class Thread(Struct, frozen=True):
    """The task in hand, and how the turns since it lean on it."""

    text: str = ""
    task: Reading | None = None
    newest: Reading | None = None  # if it is a follow-up or a complaint
    complaints: int = 0


class Scorer:
    """Holds no state but the weights, so any number of threads may share one."""

    def __init__(self, model: Model | None = None) -> None:
        self._model = model or Model(weights.load())

    def score(self, extract: Extract) -> Verdict:
        return self.judge(self.follow(extract.prompts), extract.tool_failures)

    def follow(self, prompts: Sequence[str]) -> Thread:
        """Walks back to the latest prompt that stands on its own."""
        newest = None
        complaints = 0
        for prompt in reversed(prompts[-MAX_PROMPTS:]):
            text = clip(prompt)
            # Reading six long prompts whole would be slow, and a reply shows itself at its ends.
            glance = newest is not None and len(text) > 2 * _GLANCE_CHARS
            reading = self._model.read(_ends(text) if glance else text)
            if reading is None:
                continue
            if reading.act == "task":
                return Thread(
                    text, self._model.read(text) if glance else reading, newest, complaints
                )
            newest = newest or reading
            complaints += reading.act == "complaint"
        return Thread(newest=newest, complaints=complaints)

    def judge(self, thread: Thread, tool_failures: int) -> Verdict:
        score, signals, kind = self._alone(thread.task)
        if thread.newest:
            own = self._alone(thread.newest)
            if _rank(own[0]) > max(_rank(score), _MEDIUM):
                score, signals, kind = own
            elif thread.task:
                signals = ["carries on an earlier task, which " + signals[0], *signals[1:]]
            else:
                signals = ["refers to a task that is not in the conversation"]
        if steps := thread.complaints if thread.task else 0:
            again = " more than once" if steps > 1 else ""
            signals.append(f"the answer was called wrong{again}")
        if tool_failures >= _FAILURES_PER_TIER:
            steps += tool_failures // _FAILURES_PER_TIER
            signals.append(f"{tool_failures} tool calls failed in a row")
        if steps:
            score = min(score + steps * (within(1, 0) - within(0, 0)), within(_TOP, 1))
        return Verdict(tier_for(score), round(score, 6), tuple(signals), kind)

    def _alone(self, reading: Reading | None) -> tuple[float, list[str], str]:
        if reading is None:
            return within(_MEDIUM, 0.5), ["has no typed request to go by"], "other"
        score = score_of(reading)
        rank = _rank(score)
        if reading.known < _LEAST_KNOWN and rank <= _MEDIUM:
            return within(_MEDIUM, 0.5), ["has too few familiar words to judge"], "other"
        themes = self._model.themes(reading, rank)[:2]
        signals = [_READS_LIKE[rank], *(f"words of {theme.name}" for theme in themes)]
        return score, signals, themes[0].kind if themes else "other"


def _rank(score: float) -> int:
    return RANK[tier_for(score)]


def _ends(text: str) -> str:
    return f"{text[:_GLANCE_CHARS]}\n{text[-_GLANCE_CHARS:]}"
