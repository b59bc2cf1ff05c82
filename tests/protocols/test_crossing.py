"""Untidy conversations wander over strict stand-ins of every kind, and none may refuse them."""

import os
import random

import httpx
import pytest

from autovane_router.config.settings import Model, Provider
from autovane_router.providers.dialects import target_for
from autovane_router.providers.registry import KINDS
from tests.protocols.replies import THINKING_ON, hear
from tests.protocols.samples import CLIENTS, exchange, parse, relayed
from tests.support.providers import Reply
from tests.support.providers.fleet import SPECS, fleet

WALKS = int(os.environ.get("AUTOVANE_TEST_EXAMPLES", "80")) // 40


@pytest.fixture(scope="module")
def providers():
    with fleet() as running:
        yield running


@pytest.fixture(scope="module")
def http():
    with httpx.Client(trust_env=False) as client:
        yield client


def ask(http, standin, ref, client, body):
    spec, kind = SPECS[ref], KINDS[standin.kind]
    provider = Provider(
        name=ref.partition("/")[0],
        kind=standin.kind,
        base_url=standin.base_url,
        preset=standin.preset,
    )
    limits = {"context": spec.context, "max_output": spec.max_output}
    model = Model(ref=ref, thinking=spec.thinking, effort=spec.thinking, **limits)
    opened = exchange(parse(client, body), target_for(provider, model))
    headers = kind.headers(standin.key) | {"content-type": "application/json"}
    url = kind.completion_url(provider, model, True)
    response = http.post(url, content=opened.body, headers=headers)
    assert response.status_code == 200, (ref, response.text)
    return hear(client, relayed(opened, [response.content]))


def answers(rng, make, calls, pictures):
    """Results in any order, now and then one missing, a picture, or a notice in between."""
    entries = [
        make.result(call_id, [make.picture("aGk=")] if pictures and rng.random() < 0.3 else "ok")
        for call_id, _, _ in calls
        if rng.random() < 0.9
    ]
    if not entries or rng.random() < 0.25:
        entries.append(make.user("A notice."))
    rng.shuffle(entries)
    return [entry for group in entries for entry in group]


@pytest.mark.parametrize("seed", range(WALKS))
@pytest.mark.parametrize("client", CLIENTS)
def test_no_provider_refuses_a_conversation_that_has_been_everywhere(providers, http, client, seed):
    rng, make, pictures = random.Random(seed), CLIENTS[client], seed % 2
    refs = [ref for ref, spec in SPECS.items() if spec.vision or not pictures] * 2
    rng.shuffle(refs)
    body = make.body(make.user("Go"), "You code.", tools=[make.tool("read")], stream=True)
    body |= THINKING_ON[client]
    history = body[make.history]
    providers.reset()
    for turn, ref in enumerate(ref for ref in refs for _ in range(rng.choice([1, 1, 2]))):
        calls = [("read", {"path": f"{turn}/{n}"}) for n in range(rng.choice([0, 1, 1, 2]))]
        text = rng.choice(["", "\n\n", "Reading."]) if calls else "Done."
        thinking = f"Thought {turn}." if SPECS[ref].thinking else ""
        providers.script(ref, Reply(text=text, thinking=thinking, calls=calls))
        heard = ask(http, providers.of(ref), ref, client, body)
        assert (heard.text, [call[1:] for call in heard.calls]) == (text, calls)
        history += heard.history + answers(rng, make, heard.calls, pictures)
        if rng.random() < 0.2:
            history.append({"role": "system", "content": "A reminder."})
