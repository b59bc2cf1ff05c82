"""The embeddings scorer, against a loopback server that answers as Ollama does."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from msgspec.structs import replace

from autovane_router.engine.anchors import examples
from autovane_router.engine.embeddings import EmbeddingScorer
from autovane_router.verdict import Extract
from tests.engine.prompts import COMPLEX, ROUTINE
from tests.support.waiting import free_port, wait_until

TURN = Extract((ROUTINE,))
RANKS = {text: rank for rank, texts in enumerate(examples()) for text in texts}


class _Ollama(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        texts = json.loads(self.rfile.read(int(self.headers["content-length"])))["input"]
        server.asked += texts
        server.open.wait()
        ranks = [RANKS.get(text, server.others) for text in texts]
        vectors = [[float(at == rank) for at in range(server.size)] for rank in ranks]
        allowed = self.headers["authorization"] == "Bearer token"
        self.send_response(200 if allowed else 401)
        self.end_headers()
        if allowed:
            self.wfile.write(server.body or json.dumps({"embeddings": vectors}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def ollama():
    """Puts each anchor on its tier's axis, and any other text on the axis `others`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Ollama) as server:
        server.asked, server.others, server.size, server.body = [], 1, 4, None
        server.open = threading.Event()
        server.open.set()
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.open.set()
        server.shutdown()


def blended(scorer, port, deadline=30):
    url = f"http://127.0.0.1:{port}/sidecar/api/embed"
    return EmbeddingScorer(scorer, url, "all-minilm", "token", deadline, pause=0.001)


def ready(patient):
    wait_until(lambda: patient.score(TURN).embeddings == "used")
    return patient


def lexical(scorer):
    return replace(scorer.score(TURN), embeddings="unavailable")


def test_nearness_to_the_anchors_moves_the_score(scorer, ollama, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.delenv("no_proxy", raising=False)
    monkeypatch.delenv("NO_PROXY", raising=False)
    patient = ready(blended(scorer, ollama.server_port))
    ollama.others = 0
    lower = patient.score(TURN)
    ollama.others = 2
    higher = patient.score(TURN)
    assert lower.score < scorer.score(TURN).score < higher.score
    assert higher.signals[-1] == "nearest in meaning to COMPLEX examples"


def test_a_follow_up_embeds_its_task(scorer, ollama):
    patient = ready(blended(scorer, ollama.server_port))
    ollama.others = 2
    assert patient.score(Extract((COMPLEX, "continue"))).tier == "COMPLEX"
    assert ollama.asked[-1] == COMPLEX


def test_no_turn_waits_for_the_anchors(scorer, ollama):
    ollama.open.clear()
    patient = blended(scorer, ollama.server_port)
    assert patient.score(TURN) == lexical(scorer)
    assert ROUTINE not in ollama.asked
    ollama.open.set()
    ready(patient)


def test_a_stall_costs_one_turn_its_deadline_and_then_heals(scorer, ollama):
    patient = ready(blended(scorer, ollama.server_port, deadline=0.5))
    ollama.open.clear()
    ollama.asked.clear()
    assert [patient.score(TURN) for _ in range(5)] == [lexical(scorer)] * 5
    wait_until(lambda: ROUTINE in ollama.asked)
    assert ollama.asked.count(ROUTINE) == 1
    ollama.open.set()
    ready(patient)


def test_an_absent_server_leaves_the_lexical_score(scorer):
    assert blended(scorer, free_port()).score(TURN) == lexical(scorer)


@pytest.mark.parametrize(
    "body", [b"<html>", b'{"error": "no model"}', b'{"embeddings": []}', b'{"embeddings": [[]]}']
)
def test_a_bad_reply_leaves_the_lexical_score(scorer, ollama, body):
    patient = ready(blended(scorer, ollama.server_port))
    ollama.body = body
    assert patient.score(TURN) == lexical(scorer)
    ollama.body = None
    ready(patient)


def test_a_model_of_another_size_gets_new_anchors(scorer, ollama):
    patient = ready(blended(scorer, ollama.server_port))
    ollama.size = 16
    assert patient.score(TURN) == lexical(scorer)
    ready(patient)
