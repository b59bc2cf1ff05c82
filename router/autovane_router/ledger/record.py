"""One turn as the ledger keeps it. No field holds text from a prompt, a reply or a provider."""

from typing import Literal

from msgspec import Struct

from autovane_router.protocols.usage import Usage
from autovane_router.routing.decision import Decision
from autovane_router.routing.turn import Shape
from autovane_router.verdict import Tier

Rating = Literal["too weak", "overkill"]
Outcome = Literal[
    "answered",
    "cancelled",  # the client hung up
    "broken",  # the reply failed after its first content
    "failed",  # no model answered
    "refused",  # no model was tried
]


class Attempt(Struct, frozen=True, array_like=True):
    """A call that failed."""

    model: str
    reason: str  # in our own words: a provider's message may quote the prompt
    ms: float


class Basis(Struct, frozen=True, array_like=True):
    """The scored turn behind a reply, and the tier that served it: what a rating is about."""

    kind: str
    score: float
    tier: Tier


class TurnRecord(Struct, kw_only=True, omit_defaults=True):
    id: str  # also the reply's x-autovane-turn header
    at: float  # Unix time of arrival
    client: str
    conversation: str | None
    route: str  # the model name that was asked for
    shape: Shape
    decision: Decision
    outcome: Outcome
    model: str | None = None  # who answered
    attempts: tuple[Attempt, ...] = ()
    first_output_ms: float | None = None
    total_ms: float = 0
    usage: Usage | None = None  # None: the provider did not say
    cost: float | None = None  # USD; None is unknown
    baseline_cost: float | None = None  # the same tokens on the default model
    # What the budgets counted: estimates stand in for an unknown price or usage.
    charged_usd: float = 0
    charged_tokens: int = 0
    malformed_calls: int = 0
    basis: Basis | None = None  # set by learning; None if the turn can teach it nothing

    @property
    def ended(self) -> float:
        return self.at + self.total_ms / 1000

    @property
    def fell_back(self) -> bool:
        return self.model is not None and self.model != self.decision.first_choice
