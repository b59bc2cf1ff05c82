"""The shipped weights, on prompts that they were not trained on."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autovane_router.engine import weights
from autovane_router.verdict import RANK, Extract, tier_for
from tests.engine.prompts import COMPLEX, EASY, HARD, ROUTINE, SIMPLE
from tests.support.scaffolding import AGENTS, bare
from training import data


def rank(scorer, *prompts, failures=0):
    return RANK[scorer.score(Extract(prompts, failures)).tier]


def short(prompt):
    return ascii(prompt[:30])


def test_these_prompts_are_not_in_the_corpus():
    trained = {example.text.casefold() for example in data.corpus()}
    assert not trained & {prompt.casefold() for prompt in EASY + HARD}


@pytest.mark.parametrize("prompt", EASY + HARD, ids=short)
def test_a_plain_prompt_is_on_its_side(scorer, prompt):
    assert (rank(scorer, prompt) >= RANK["COMPLEX"]) == (prompt in HARD)
    assert prompt not in SIMPLE or rank(scorer, prompt) == RANK["SIMPLE"]


def test_the_final_test_set_meets_the_bar(scorer):
    examples = data.labelled(Path("final-test.txt"))
    easy = [rank(scorer, one.text) for one in examples if one.rank < 2]
    hard = [rank(scorer, one.text) for one in examples if one.rank >= 2]
    assert sum(given < 2 for given in easy) >= 0.9 * len(easy)
    assert sum(given >= 2 for given in hard) >= 0.9 * len(hard)
    assert RANK["SIMPLE"] not in hard


@pytest.mark.parametrize("agent", AGENTS)
def test_scaffolding_changes_no_verdict(scorer, agent):
    for prompt in EASY + HARD:
        alone, wrapped = (Extract(send(prompt).read().prompts) for send in (bare, AGENTS[agent]))
        assert scorer.score(wrapped) == scorer.score(alone), prompt


@pytest.mark.parametrize(
    "reply",
    [
        "yes, do it",
        "continue",
        "Yes please, go on with that plan",
        "ok great, carry on with the rest",
        "sí, continúa con eso",
        "ja, mach bitte weiter",
        "好的，请继续做",
        "да, продолжай дальше",
    ],
    ids=short,
)
def test_a_follow_up_inherits_the_tier(scorer, reply):
    for task in (SIMPLE[3], ROUTINE, *HARD):
        assert rank(scorer, task, reply) == rank(scorer, task, reply, reply) == rank(scorer, task)
    assert rank(scorer, reply) == RANK["MEDIUM"]


@pytest.mark.parametrize(
    "complaint",
    [
        "that is still wrong",
        "no, it's still not working for me",
        "It still fails:\nAssertionError: expected 3, got 4\n  at parse (csv.js:10)",
        "ça ne marche toujours pas du tout",
        "还是不对啊",
        "まだ動かないです",
    ],
    ids=short,
)
def test_each_complaint_raises_a_tier(scorer, complaint):
    assert rank(scorer, ROUTINE) == 1
    assert rank(scorer, ROUTINE, complaint) == rank(scorer, ROUTINE, complaint, "go on") == 2
    assert rank(scorer, ROUTINE, *[complaint] * 2) == rank(scorer, ROUTINE, *[complaint] * 5) == 3


def test_a_new_request_stands_on_its_own(scorer):
    for prompt in EASY + HARD:
        after = Extract((COMPLEX, "that is still wrong", prompt))
        assert scorer.score(after) == scorer.score(Extract((prompt,))), prompt


def test_a_follow_up_may_ask_for_more(scorer):
    assert rank(scorer, ROUTINE, "yes, do it, and prove that it is correct and optimal") >= 2


def test_repeated_tool_failures_raise_the_tier(scorer):
    assert [rank(scorer, ROUTINE, failures=count) for count in range(5)] == [1, 1, 2, 2, 3]
    assert "2 tool calls failed in a row" in scorer.score(Extract((ROUTINE,), 2)).signals


@pytest.mark.parametrize("prompts", [(), ("",), (" \n",), ("...",), ("qzxjv wkqpf",), ("ᚠᚢᚦ ᚨᚱᚲ",)])
def test_no_signal_is_medium(scorer, prompts):
    assert rank(scorer, *prompts) == RANK["MEDIUM"]


@pytest.mark.parametrize("word", ["limit", "rich", "deploy"])
def test_a_lone_word_does_not_reach_a_strong_model(scorer, word):
    assert rank(scorer, word) <= RANK["MEDIUM"]


def test_letter_case_and_line_endings_change_no_tier(scorer):
    for prompt in (*SIMPLE, ROUTINE, *HARD[:5]):
        untidy = f"  {prompt.upper()} \r\n"
        assert rank(scorer, untidy) == rank(scorer, prompt), prompt


def test_signals_name_what_decided(scorer):
    proof = scorer.score(Extract(("Prove the lemma by induction",)))
    assert proof.kind == "maths"
    assert "wording typical of a proof" in proof.signals
    edit = scorer.score(Extract(("Fix the typo in the distributed consensus guide",)))
    assert edit.kind == "edit"
    assert not any("distributed" in signal for signal in edit.signals)


@given(
    st.lists(st.text(st.characters(), max_size=80) | st.sampled_from(EASY + HARD), max_size=7),
    st.integers(0, 4),
)
def test_any_turn_gets_a_sound_verdict(scorer, prompts, failures):
    verdict = scorer.score(Extract(tuple(f"{prompt} zebra" for prompt in prompts), failures))
    assert 0 < verdict.score < 1
    assert verdict.tier == tier_for(verdict.score)
    assert verdict.kind in (*get_args(weights.Kind), "other")
    assert verdict.signals
    assert "zebra" not in repr(verdict)


def test_threads_can_share_a_scorer(scorer):
    extracts = [Extract((prompt,)) for prompt in EASY + HARD] * 8
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(scorer.score, extracts)) == list(map(scorer.score, extracts))


def test_the_engine_stays_light():
    assert len((files("autovane_resources") / weights.FILE_NAME).read_bytes()) < 5_000_000
    program = (
        "import sys; from autovane_router.engine.scorer import Scorer; Scorer();"
        "sys.exit(any(name in sys.modules for name in ('numpy', 'http.client')))"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_harder_ask_in_a_follow_up_is_inherited_too(scorer):
    assert rank(scorer, ROUTINE, "yes, do it, and prove that it is optimal", "continue") >= 2


def test_small_talk_is_no_task_to_inherit(scorer):
    assert rank(scorer, COMPLEX, "thanks, that helped a lot") == RANK["SIMPLE"]
    assert rank(scorer, COMPLEX, "thanks, that helped a lot", "continue") == RANK["COMPLEX"]
    assert rank(scorer, "hello", "go ahead") == RANK["MEDIUM"]


def test_a_new_fault_is_no_complaint(scorer):
    assert rank(scorer, COMPLEX, "The profile page test is failing, fix it") == RANK["MEDIUM"]


def test_a_complaint_with_a_long_log_still_finds_the_task(scorer):
    log = "\n".join(f"  at parse (csv.js:{line})" for line in range(60))
    for task in (ROUTINE, *HARD):
        assert rank(scorer, task, f"that is still wrong\n{log}") == min(rank(scorer, task) + 1, 3)
