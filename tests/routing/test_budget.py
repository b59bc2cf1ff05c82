from datetime import datetime

import pytest

from autovane_router.config.settings import Auto
from autovane_router.routing.budget import Budget, Charge, Spending
from tests.support.pools import FOUR, NOON, decide, model, router_of

EVENING = datetime(2026, 3, 14, 18).timestamp()
HOUR = 3600


def test_the_daily_cap_lifts_at_midnight_and_the_monthly_one_on_the_first():
    budget = Budget(Spending(5, 20), (), EVENING)
    daily, monthly = Auto(daily_cap_usd=5), Auto(monthly_cap_usd=20)
    over = budget.obstacle(daily, 1, 0, EVENING)
    assert "daily spending cap of $5, which lifts at 2026-03-15 00:00" in over.text
    assert over.retry_after == 6 * HOUR
    assert budget.obstacle(daily, 1, 0, EVENING + 6 * HOUR) is None
    assert "lifts at 2026-04-01 00:00" in budget.obstacle(monthly, 1, 0, EVENING + 6 * HOUR).text


def test_a_clock_that_jumps_ahead_and_back_forgives_nothing():
    budget = Budget(Spending(5, 5), (), EVENING)
    assert budget.spending(EVENING + 1000 * HOUR) == Spending(0, 0)
    assert budget.spending(EVENING) == Spending(5, 5)


@pytest.mark.parametrize("auto", [Auto(daily_cap_usd=1), Auto(tokens_per_minute=1000)])
def test_calls_under_way_hold_their_worst_case(auto):
    budget = Budget(Spending(0, 0), (), NOON)
    budget.hold("call", Charge(950, 0.95))
    assert "under way" in budget.obstacle(auto, 100, 0.1, NOON).text
    budget.release("call")
    assert budget.obstacle(auto, 100, 0.1, NOON) is None


def test_the_token_budget_slides():
    auto = Auto(tokens_per_minute=1000)
    budget = Budget(Spending(0, 0), [(NOON - 50, 500), (NOON - 20, 400)], NOON)
    assert budget.obstacle(auto, 100, 0, NOON) is None
    assert budget.obstacle(auto, 200, 0, NOON).retry_after == 10
    assert budget.obstacle(auto, 700, 0, NOON).retry_after == 40
    assert budget.obstacle(auto, 200, 0, NOON + 10) is None
    assert "must be raised" in budget.obstacle(auto, 1001, 0, NOON + 99).text


def test_the_warning_comes_once_at_four_fifths():
    budget, auto = Budget(Spending(0, 0), (), NOON), Auto(daily_cap_usd=10)
    warnings = [budget.charge(auto, Charge(1, 3), NOON) for _ in range(4)]
    assert warnings == [None, None, "$9.00 of the daily cap of $10.00 is spent.", None]


def test_past_a_cap_a_local_model_serves():
    router = router_of([*FOUR, model("home/x")], {"daily_cap_usd": 1})
    router.budget.charge(router.pool.settings.auto, Charge(1, 1), NOON)
    decision = decide(router, "COMPLEX")
    assert (decision.plan, decision.first_choice) == (("home/x",), "c/big")
