"""Addresses, key checks and model listings of the hosts that follow OpenAI's layout."""

import re

from tests.support.providers import dialects
from tests.support.providers.chat import Chat
from tests.support.providers.responses import Responses
from tests.support.providers.wire import require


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
        require(given == f"Bearer {key}", f"Incorrect API key provided: {given}.", 401)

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
