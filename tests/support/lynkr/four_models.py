"""A provider with a model for each tier and a default that no tier uses, and a client for it."""

import httpx

from autovane_router.config.tokens import client_token
from autovane_router.verdict import TIERS
from tests.support.providers import StandIn

DEFAULT = "acme/default"
MODELS = {tier: f"acme/{tier.lower()}" for tier in TIERS}


def provider():
    return StandIn("openai-compatible", key=None, models=["default", *map(str.lower, TIERS)])


def settings(provider, auto=""):
    lines = [f'default_model = "{DEFAULT}"', "[auto]", auto, "[auto.overrides]"]
    lines += [f'{tier.lower()} = "{ref}"' for tier, ref in MODELS.items()]
    lines += ["[providers.acme]", 'kind = "openai-compatible"', f'base_url = "{provider.base_url}"']
    for ref in (DEFAULT, *MODELS.values()):
        lines += [f'[models."{ref}"]', "input_price = 1.0", "output_price = 2.0", "vision = true"]
    return "\n".join(lines)


class Client(httpx.Client):
    def __init__(self, paths, url):
        super().__init__(
            base_url=url,
            headers={"x-api-key": client_token(paths)},
            timeout=60,
            trust_env=False,
            verify=False,  # plain HTTP: skips loading certificates
        )

    def ask(self, prompt="Say hello.", **fields):
        body = {"model": "auto", "messages": [{"role": "user", "content": prompt}], **fields}
        request = self.build_request("POST", "/v1/chat/completions", json=body)
        return self.send(request, stream=fields.get("stream", False)).raise_for_status()

    def answered_by(self, prompt="Say hello."):
        return self.ask(prompt).headers["x-autovane-model"]
