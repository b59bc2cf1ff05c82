"""Each vendor's addresses, key checks and model listing."""

import re
import zlib

from tests.support.providers import dialects
from tests.support.providers.chat import Chat
from tests.support.providers.gemini import Gemini
from tests.support.providers.messages import Messages, generation
from tests.support.providers.ollama import DEFAULT_WINDOW, Ollama
from tests.support.providers.responses import Responses
from tests.support.providers.wire import require

EMBEDDING_SIZE = 64


class Host:
    """`routes` maps "METHOD path" patterns to a Wire, or to a function that returns JSON."""

    base = "/v1"
    chat = Chat

    def __init__(self, specs):
        self.specs = {spec.id: spec for spec in specs}
        self.routes = self.make_routes()
        self.wire = next(iter(self.routes.values()))  # words the errors of the other routes

    def make_routes(self):
        return {
            f"POST {self.base}/chat/completions": self.chat(),
            f"GET {self.base}/models": self.models,
        }

    def route(self, request):
        line = f"{request.method} {request.path}"
        found = [to for pattern, to in self.routes.items() if re.fullmatch(pattern, line)]
        require(found, f"Unknown request URL: {line}", 404, "unknown_url")
        return found[0]

    def authorise(self, request, key):
        given = request.headers.get("authorization", "")
        require(given == f"Bearer {key}", "Incorrect API key provided.", 401)

    def spec(self, model):
        require(model in self.specs, f"The model `{model}` does not exist.", 404)
        return self.specs[model]

    def models(self, request):
        common = {"object": "model", "created": 1_760_000_000, "owned_by": "stand-in"}
        listed = [{"id": spec.id} | common | self.details(spec) for spec in self.specs.values()]
        return {"object": "list", "data": listed}

    def details(self, spec):
        return {}


class DeepSeek(Host):
    chat = dialects.DeepSeek


class Mistral(Host):
    chat = dialects.Mistral

    def details(self, spec):
        able = {"completion_chat": True, "function_calling": spec.tools, "vision": spec.vision}
        return {"max_context_length": spec.context, "capabilities": able}


class Groq(Host):
    base = "/openai/v1"
    chat = dialects.Groq

    def details(self, spec):
        return {"context_window": spec.context, "max_completion_tokens": spec.max_output}


class LlamaCpp(Host):
    chat = dialects.LlamaCpp

    def make_routes(self):
        return super().make_routes() | {"GET /props": self.properties}

    def details(self, spec):
        meta = {"n_ctx": spec.context, "n_ctx_train": spec.context * 4, "n_params": 7_000_000_000}
        return {"owned_by": "llamacpp", "meta": meta}

    def properties(self, request):
        spec = next(iter(self.specs.values()))
        return {
            "default_generation_settings": {"n_ctx": spec.context},
            "modalities": {"vision": spec.vision},
        }


class OpenAI(Host):
    chat = dialects.OpenAIChat

    def make_routes(self):
        return super().make_routes() | {f"POST {self.base}/responses": Responses()}


class Azure(OpenAI):
    base = "/openai/v1"
    chat = dialects.AzureChat

    def make_routes(self):
        return super().make_routes() | {"GET /openai/deployments": self.deployments}

    def authorise(self, request, key):
        if request.headers.get("api-key") != key:
            super().authorise(request, key)

    def spec(self, model):
        message = "The API deployment for this resource does not exist."
        require(model in self.specs, message, 404, "DeploymentNotFound")
        return self.specs[model]

    def deployments(self, request):
        require(request.query.get("api-version", "9") < "2023-05", "Resource not found", 404, "404")
        return {"data": [{"id": id_, "model": id_, "status": "succeeded"} for id_ in self.specs]}


class OpenRouter(Host):
    base = "/api/v1"
    chat = dialects.OpenRouter

    def make_routes(self):
        return super().make_routes() | {
            "GET /api/v1/(auth/)?key": lambda request: {"data": {"label": "test", "usage": 0}},
            "GET /api/v1/models/user": self.models,
        }

    def authorise(self, request, key):
        # The listing is public, so it is no test of a key.
        if request.path != "/api/v1/models":
            super().authorise(request, key)

    def details(self, spec):
        return {
            "name": spec.id,
            "context_length": spec.context,
            "architecture": {
                "input_modalities": ["text"] + ["image"] * spec.vision,
                "output_modalities": ["text"],
            },
            "pricing": {"prompt": "0.000003", "completion": "0.000015"},
            "top_provider": {"max_completion_tokens": spec.max_output},
            "supported_parameters": ["tools"] * spec.tools + ["reasoning"] * spec.thinking,
        }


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


KINDS = {
    "openai-compatible": Host,
    "openai": OpenAI,
    "anthropic": Anthropic,
    "azure": Azure,
    "gemini": Google,
    "openrouter": OpenRouter,
    "ollama": OllamaServer,
}
DIALECTS = {"deepseek": DeepSeek, "mistral": Mistral, "groq": Groq, "llamacpp": LlamaCpp}


def host_for(kind, preset, specs):
    return DIALECTS.get(re.sub(r"\W", "", preset or ""), KINDS[kind])(specs)
