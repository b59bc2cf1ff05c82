import json
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from autovane_router.sidecar.config import SidecarConfig
from autovane_router.sidecar.lynkr.question import read_verdict, request_body
from autovane_router.sidecar.stub import probe_reply, tier_ids
from autovane_router.verdict import TIERS, Extract, tier_for

RUNS = st.lists(st.tuples(st.text(max_size=3), st.integers(1, 300)), max_size=4).map(
    lambda runs: "".join(text * times for text, times in runs)
)


@given(RUNS)
@example("a" * 2000)
@example("漢" * 2000)
def test_lynkr_gets_every_character_but_no_long_run(prompt):
    body = request_body(Extract((prompt,)))
    sent = json.loads(body)["messages"][0]["content"] if body else ""
    assert "".join(sent.split()) == "".join(prompt.split())
    assert not re.search(r"\S{41}|[^\s\x00-\x7f]{13}|\s{2}", sent)


def test_the_request_holds_the_last_prompts_and_nothing_of_the_agent():
    body = json.loads(request_body(Extract(("one", "two", "three", "four \ud83d"))))
    assert [m["content"] for m in body["messages"]] == ["two", "ok", "three", "ok", "four ?"]
    assert body.keys() == {"model", "max_tokens", "messages"}


@given(st.sampled_from(TIERS), st.integers(-5, 200).map(str) | st.text(max_size=5))
def test_the_score_always_lies_in_the_band_of_lynkrs_tier(tier, score):
    verdict = read_verdict({"x-lynkr-tier": tier, "x-lynkr-complexity-score": score})
    assert verdict.tier == tier_for(verdict.score) == tier
    assert 0 < verdict.score < 1


def test_a_higher_score_of_lynkrs_is_a_higher_one_of_ours():
    tiers = ["SIMPLE"] * 20 + ["MEDIUM"] * 31 + ["COMPLEX"] * 25 + ["REASONING"] * 24
    scores = [
        read_verdict({"x-lynkr-tier": tiers[n], "x-lynkr-complexity-score": str(n)}).score
        for n in range(1, 100)
    ]
    assert scores == sorted(set(scores))
    assert read_verdict({"x-lynkr-tier": "EXTREME"}) is None


@pytest.mark.parametrize("body", [b"", b"[]", b'{"model": 1}', b'{"model": "acme/other"}', b"\xff"])
def test_the_stub_answers_for_the_tier_models_alone(body):
    config = SidecarConfig("lynkr", "", "", {"SIMPLE": "acme/小"})
    assert probe_reply(config, body) is None
    assert probe_reply(config, json.dumps({"model": tier_ids(config)["SIMPLE"]}).encode())
