"""Addresses, key checks and model listings of Anthropic, Google and Ollama."""

import zlib

from tests.support.providers.gemini import Gemini
from tests.support.providers.messages import Messages
from tests.support.providers.messages_rules import generation
from tests.support.providers.ollama import DEFAULT_WINDOW, Ollama
from tests.support.providers.openai_hosts import Host
from tests.support.providers.wire import require

EMBEDDING_SIZE = 64


def _page(items, start, size):
    return items[start : start + size], start + size < len(items)


class Anthropic(Host):
    base = ""

    def make_routes(self):
        return {
            "POST /v1/messages": Messages(),
            "POST /v1/messages/count_tokens": self.count_tokens,
            "GET /v1/models": self.models,
        }

    def authorise(self, request, key):
        given = request.headers.get("x-api-key") or request.headers.get("authorization")
        require(given in (key, f"Bearer {key}"), "invalid x-api-key", 401)
        require("anthropic-version" in request.headers, "anthropic-version: header is required")

    def count_tokens(self, request):
        request.json = request.json | {"max_tokens": 1}
        return {"input_tokens": self.wire.read(request, self.spec(request.json["model"])).tokens}

    def models(self, request):
        ids, after = list(self.specs), request.query.get("after_id")
        start = ids.index(after) + 1 if after else 0
        page, more = _page(ids, start, int(request.query.get("limit", 20)))
        data = [self.details(self.specs[id_]) for id_ in page]
        return {"data": data, "has_more": more, "first_id": page[0], "last_id": page[-1]}

    def details(self, spec):
        adaptive = spec.thinking and (generation(spec) or (9,)) >= (4, 6)
        budget = spec.thinking and (generation(spec) or (0,)) < (4, 7)
        types = {"adaptive": {"supported": adaptive}, "enabled": {"supported": budget}}
        return {
            "type": "model",
            "id": spec.id,
            "display_name": spec.id,
            "created_at": "2026-01-01T00:00:00Z",
            "lifecycle": "active",
            "max_input_tokens": spec.context,
            "max_tokens": spec.max_output,
            "capabilities": {
                "image_input": {"supported": spec.vision},
                "thinking": {"supported": spec.thinking, "types": types},
                "effort": {"supported": adaptive},
            },
        }


class Google(Host):
    base = "/v1beta"

    def make_routes(self):
        return {
            "POST /v1beta/models/[^/]+:(streamG|g)enerateContent": Gemini(),
            "GET /v1beta/models": self.models,
        }

    def authorise(self, request, key):
        given = request.headers.get("x-goog-api-key") or request.query.get("key")
        require(given, "Method doesn't allow unregistered callers.", 403)
        message = "API key not valid. Please pass a valid API key."
        require(given == key, message, 400, "API_KEY_INVALID")

    def models(self, request):
        start = int(request.query.get("pageToken") or 0)
        page, more = _page(list(self.specs.values()), start, int(request.query.get("pageSize", 50)))
        following = {"nextPageToken": str(start + len(page))} if more else {}
        return {"models": [self.details(spec) for spec in page]} | following

    def details(self, spec):
        return {
            "name": f"models/{spec.id}",
            "displayName": spec.id,
            "inputTokenLimit": spec.context,
            "outputTokenLimit": spec.max_output,
            "supportedGenerationMethods": [
                "embedContent" if spec.embeddings else "generateContent"
            ],
            "thinking": spec.thinking,
        }


class OllamaServer(Host):
    base = ""

    def make_routes(self):
        return {
            "POST /api/chat": Ollama(),
            "GET /api/version": lambda request: {"version": "0.24.0"},
            "GET /api/tags": self.tags,
            "GET /api/ps": self.loaded,
            "POST /api/show": self.show,
            "POST /api/embed": self.embed,
            "POST /api/embeddings": self.embed_one,
        }

    def authorise(self, request, key):
        """A local Ollama has no keys."""

    def spec(self, model):
        name = model if model in self.specs else str(model).removesuffix(":latest")
        require(name in self.specs, f"model '{model}' not found", 404)
        return self.specs[name]

    def details(self, spec):
        remote = {"remote_model": spec.id, "remote_host": "https://ollama.com:443"}
        details = {"family": "llama", "parameter_size": "7.6B", "format": "gguf"}
        return {"details": details} | (remote if spec.remote else {})

    def tags(self, request):
        specs = self.specs.values()
        return {"models": [{"name": s.id, "model": s.id} | self.details(s) for s in specs]}

    def loaded(self, request):
        first = self.tags(request)["models"][:1]
        return {"models": [model | {"context_length": DEFAULT_WINDOW} for model in first]}

    def show(self, request):
        spec = self.spec(request.json.get("model"))
        able = ["completion", *(n for n in ("tools", "vision", "thinking") if getattr(spec, n))]
        return self.details(spec) | {
            "capabilities": ["embedding"] if spec.embeddings else able,
            "model_info": {
                "general.architecture": "llama",
                "general.parameter_count": 7_600_000_000,
                "llama.context_length": spec.context,
            },
        }

    def embed(self, request):
        given = request.json["input"]
        texts = [given] if isinstance(given, str) else given
        return {"model": request.json["model"], "embeddings": self._vectors(request, texts)}

    def embed_one(self, request):
        return {"embedding": self._vectors(request, [request.json["prompt"]])[0]}

    def _vectors(self, request, texts):
        request.model = request.json.get("model")
        self.spec(request.model)
        return [_embedding(text) for text in texts]


def _embedding(text):
    """Hashed words, so that texts which share words lie close together."""
    vector = [0.0] * EMBEDDING_SIZE
    for word in text.lower().split() or [""]:
        vector[zlib.crc32(word.encode()) % EMBEDDING_SIZE] += 1
    length = sum(value * value for value in vector) ** 0.5
    return [value / length for value in vector]
