"""The books of one turn: its calls, their effect on health and budgets, and its record."""

import random
import time

from msgspec.structs import replace

from autovane_router.bridge import faults
from autovane_router.bridge.context import Context
from autovane_router.bridge.links import header_text
from autovane_router.ledger.cost import cost_of
from autovane_router.ledger.record import Attempt, Outcome, TurnRecord
from autovane_router.protocols.errors import ProviderError
from autovane_router.protocols.usage import Usage
from autovane_router.routing.budget import Charge
from autovane_router.routing.capability import output_allowance
from autovane_router.routing.decision import Decision
from autovane_router.routing.entry import Entry
from autovane_router.routing.turn import Turn

_NAME_CHARS = 200
_LONGEST_USUAL_REPLY = 32_000  # when neither the client nor the model states a limit


class Account:
    def __init__(
        self, context: Context, name: str, turn: Turn, decision: Decision, began: float
    ) -> None:
        """`began` is on the monotonic clock."""
        self._context = context
        self._router = context.router
        self._turn = turn
        self._began = self._call_began = began
        self._calling: Entry | None = None
        self.record = TurnRecord(
            id=f"{random.getrandbits(64):016x}",
            at=time.time(),
            client=turn.client,
            conversation=turn.conversation,
            route=name[:_NAME_CHARS],
            shape=turn.shape,
            decision=decision,
            outcome="refused",
        )

    def headers(self) -> dict[str, str]:
        decision = self.record.decision
        headers = {"x-autovane-turn": self.record.id}
        if ref := self.record.model:
            headers["x-autovane-model"] = header_text(ref)
            if decision.tier:
                headers["x-autovane-tier"] = decision.tier
            if decision.first_choice and ref != decision.first_choice:
                headers["x-autovane-fallback"] = header_text(decision.first_choice)
        return headers

    def calling(self, entry: Entry) -> None:
        self._calling, self._call_began = entry, time.monotonic()
        self._router.health.begin(entry, self, self._call_began)
        if not entry.local:
            shape = self._turn.shape
            output = output_allowance(entry, shape, entry.model.max_output or _LONGEST_USUAL_REPLY)
            self._router.budget.hold(self, _charge_for(entry, Usage(shape.tokens, output)))

    def content_arrived(self, entry: Entry) -> None:
        record = self.record
        record.model = entry.ref
        record.first_output_ms = _ms_since(self._began)
        self._router.health.end_trial(entry, self)
        self._router.answered(self._turn, record.decision, entry.ref)
        self._context.journal.answering(
            self._turn, record.decision.pill(entry.ref, entry.model.label)
        )

    def call_failed(
        self, entry: Entry, fault: ProviderError, usage: Usage | None, *, will_retry: bool
    ) -> None:
        reason = faults.summary(fault)
        # Providers do not bill for their errors, but they do for a reply that is of no use.
        if usage and fault.status is None and self._calling and self.record.model is None:
            reason += f", after {usage.total:,} tokens"
            self._charge(entry, usage)
        self.record.attempts += (Attempt(entry.ref, reason, _ms_since(self._call_began)),)
        if not will_retry:
            self._router.health.failed(entry, fault.kind, fault.retry_after, time.monotonic())
            self._context.events.publish("health")
        if self.record.model is None:
            self._end_call()

    def _end_call(self) -> None:
        if self._calling:
            self._router.health.end_trial(self._calling, self)
            self._router.budget.release(self)
            self._calling = None

    def close(self, outcome: Outcome, usage: Usage | None = None, output_seen: int = 0) -> None:
        """`output_seen` estimates the tokens of a reply cut short."""
        record, entry = self.record, self._calling
        self._end_call()
        record.outcome, record.total_ms = outcome, _ms_since(self._began)
        if entry:
            # A client may give up on a hung model before we do.
            waited = time.monotonic() - self._call_began
            if record.model is None and waited >= self._context.limits.first_byte:
                self._router.health.failed(entry, "failed", None, time.monotonic())
            # A provider bills a call that the client abandoned, too.
            record.model, record.usage = entry.ref, usage
            self._price(entry, usage, 0 if usage and outcome == "answered" else output_seen)
            if outcome == "answered" and self._router.health.succeeded(entry, time.monotonic()):
                self._context.events.publish("health")
        self._context.journal.finished(record, self._turn)

    def _price(self, entry: Entry, usage: Usage | None, output_seen: int) -> None:
        record, pool = self.record, self._router.pool
        if usage or entry.local:
            record.cost = cost_of(entry.model, usage or Usage(), local=entry.local)
        default = pool.lineup(False).default
        if usage and default:
            baseline = pool.entries[default[0]]
            record.baseline_cost = cost_of(baseline.model, usage, local=baseline.local)
        counted = usage or Usage(self._turn.shape.tokens)
        self._charge(entry, replace(counted, output=max(counted.output, output_seen)))

    def _charge(self, entry: Entry, usage: Usage) -> None:
        if entry.local:
            return
        charge, auto = _charge_for(entry, usage), self._router.pool.settings.auto
        self.record.charged_usd += charge.usd
        self.record.charged_tokens += charge.tokens
        if warning := self._router.budget.charge(auto, charge, time.time()):
            self._context.events.publish("budget", warning)


def _charge_for(entry: Entry, usage: Usage) -> Charge:
    usd = cost_of(entry.model, usage, local=False)
    return Charge(
        usage.total, entry.estimate_usd(usage.prompt, usage.output) if usd is None else usd
    )


def _ms_since(start: float) -> float:
    return (time.monotonic() - start) * 1000
