"""Which host stands in for each kind of provider, and for each preset with rules of its own."""

import re

from tests.support.providers.native_hosts import Anthropic, Google, OllamaServer
from tests.support.providers.openai_hosts import (
    Azure,
    DeepSeek,
    Groq,
    Host,
    LlamaCpp,
    Mistral,
    OpenAI,
    OpenRouter,
)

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
