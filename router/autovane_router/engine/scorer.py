"""Scores a turn: what its task asks, then what the conversation since has shown."""

from collections.abc import Sequence
from typing import Final

from msgspec import Struct

from autovane_router.engine import weights
from autovane_router.engine.model import Model, Reading
from autovane_router.engine.scale import score_of, within
from autovane_router.verdict import MAX_PROMPTS, RANK, Extract, Verdict, clip, tier_for

_MEDIUM: Final = RANK["MEDIUM"]
_HIGHEST: Final = within(RANK["REASONING"], 1)
_ONE_TIER: Final = within(1, 0) - within(0, 0)
_READS_LIKE: Final = (
    "reads like a quick answer or a small edit",
    "reads like routine work",
    "reads like a large or intricate job",
    "reads like a problem that needs careful reasoning",
)
_LEAST_KNOWN: Final = 0.5
_GLANCE_CHARS: Final = 50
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
        read = self._model.read
        newest = None
        complaints = 0
        for text in map(clip, reversed(prompts[-MAX_PROMPTS:])):
            # Reading six long prompts whole would be slow, and a reply shows itself at its ends.
            glance = newest is not None and len(text) > 2 * _GLANCE_CHARS
            reading = read(f"{text[:_GLANCE_CHARS]}\n{text[-_GLANCE_CHARS:]}" if glance else text)
            if reading is None:
                continue
            if reading.act == "task":
                return Thread(text, read(text) if glance else reading, newest, complaints)
            newest = newest or reading
            complaints += reading.act == "complaint"
        return Thread(newest=newest, complaints=complaints)

    def judge(self, thread: Thread, tool_failures: int) -> Verdict:
        verdict = self._of_task(thread)
        steps, reasons = 0, []
        if thread.task and thread.complaints:
            steps += thread.complaints
            reasons.append(f"an answer was called wrong{' more than once' * (steps > 1)}")
        if tool_failures >= _FAILURES_PER_TIER:
            steps += tool_failures // _FAILURES_PER_TIER
            reasons.append(f"{tool_failures} tool calls failed in a row")
        if not steps:
            return verdict
        score = min(verdict.score + steps * _ONE_TIER, _HIGHEST)
        return _verdict(score, *verdict.signals, *reasons, kind=verdict.kind)

    def _of_task(self, thread: Thread) -> Verdict:
        if thread.newest is None:
            return self._alone(thread.task) if thread.task else _unsure("no typed request to go by")
        if thread.task:
            task = self._alone(thread.task)
            signals = (f"continues an earlier request, which {task.signals[0]}", *task.signals[1:])
            inherited = _verdict(task.score, *signals, kind=task.kind)
        else:
            inherited = _unsure("continues a request that is not in the conversation")
        # "Yes, and prove it correct" asks for more than the task did.
        own = self._alone(thread.newest)
        return own if RANK[own.tier] > max(RANK[inherited.tier], _MEDIUM) else inherited

    def _alone(self, reading: Reading) -> Verdict:
        score = score_of(reading)
        rank = RANK[tier_for(score)]
        if reading.known < _LEAST_KNOWN and rank <= _MEDIUM:
            return _unsure("has too few familiar words to judge")
        if reading.exercise > 0.5 and reading.tiers[rank] < 0.9:
            side = "helps most" if rank > _MEDIUM else "adds less"
            return _verdict(
                score, f"reads like a set problem, of a sort where a strong model {side}"
            )
        themes = self._model.themes(reading, rank)[:2]
        wording = (f"wording typical of {theme.name}" for theme in themes)
        kind = themes[0].kind if themes else "other"
        return _verdict(score, _READS_LIKE[rank], *wording, kind=kind)


def _unsure(reason: str) -> Verdict:
    return _verdict(within(_MEDIUM, 0.5), reason)


def _verdict(score: float, *signals: str, kind: str = "other") -> Verdict:
    return Verdict(tier_for(score), round(score, 6), signals, kind)
