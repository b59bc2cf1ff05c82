"""Short forms of names, days and counts, for places with little room."""

from datetime import date

from autovane.ui.theme import Tone
from autovane_router.ledger.record import Outcome, TurnRecord

_TROUBLE: dict[Outcome, tuple[str, Tone]] = {
    "cancelled": ("Cancelled", "muted"),
    "broken": ("Broke off", "danger"),
    "failed": ("Failed", "danger"),
    "refused": ("Refused", "danger"),
}


def client_label(name: str) -> str:
    return "OpenCode" if name == "opencode" else name.replace("-", " ").title()


def day_label(day: date) -> str:
    return f"{day:%b} {day.day}"


def span_label(first: date, last: date) -> str:
    return day_label(first) if first == last else f"{day_label(first)} – {day_label(last)}"


def short(number: float) -> str:
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{letter}"
    return f"{number:.0f}"


def marks(turn: TurnRecord) -> list[tuple[str, Tone]]:
    """What sets the turn apart from a plain answer, the most serious first."""
    found = [_TROUBLE[turn.outcome]] if turn.outcome in _TROUBLE else []
    if turn.fell_back:
        found.append(("↷ Fell back", "warning"))
    if turn.decision.explored:
        found.append(("Explored", "accent"))
    return found
