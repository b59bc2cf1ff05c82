"""One stand-in of every kind and dialect, with real model ids, and settings that name them."""

from contextlib import ExitStack, contextmanager

from tests.support.providers import Spec, StandIn

# provider name: kind, preset, models
LINEUP = {
    "plain": ("openai-compatible", None, [Spec("qwen3-coder", max_output=16_384)]),
    "openai": ("openai", None, [Spec("gpt-6.1-sol"), Spec("gpt-4.1", thinking=False)]),
    "anthropic": (
        "anthropic",
        None,
        [Spec("claude-opus-5-6"), Spec("claude-haiku-4-5", max_output=64_000)],
    ),
    "azure": ("azure", None, [Spec("gpt-5"), Spec("gpt-6-luna")]),
    "gemini": (
        "gemini",
        None,
        [Spec("gemini-3-pro", max_output=65_536), Spec("gemini-2.5-flash", max_output=65_536)],
    ),
    "openrouter": ("openrouter", None, [Spec("anthropic/claude-sonnet-5.6")]),
    "ollama": ("ollama", None, [Spec("qwen3:8b", context=131_072)]),
    "deepseek": ("openai-compatible", "deepseek", [Spec("deepseek-v4-pro", vision=False)]),
    "mistral": ("openai-compatible", "mistral", [Spec("mistral-medium-latest")]),
    "groq": ("openai-compatible", "groq", [Spec("openai/gpt-oss-120b", vision=False)]),
    "llamacpp": ("openai-compatible", "llama.cpp", [Spec("qwen3", context=131_072)]),
}
SPECS = {f"{name}/{spec.id}": spec for name, (*_, specs) in LINEUP.items() for spec in specs}
# The first model of each of the seven kinds.
KIND_REFS = [f"{name}/{specs[0].id}" for name, (_, preset, specs) in LINEUP.items() if not preset]


class Fleet:
    def __init__(self, providers):
        self.providers = providers
        self.environment = {f"{name.upper()}_TEST_KEY": p.key for name, p in providers.items()}

    def of(self, ref):
        return self.providers[ref.partition("/")[0]]

    def script(self, ref, *behaviours, repeat=False):
        self.of(ref).script(SPECS[ref].id, *behaviours, repeat=repeat)

    def last(self, ref):
        return self.of(ref).requests[-1]

    def reset(self):
        for provider in self.providers.values():
            provider.reset()

    @property
    def refusals(self):
        return [(name, why) for name, p in self.providers.items() for why in p.refusals]

    def toml(self, provider_lines=""):
        tables = []
        for name, provider in self.providers.items():
            preset = f'preset = "{provider.preset}"\n' if provider.preset else ""
            tables.append(
                f'[providers.{name}]\nkind = "{provider.kind}"\n{preset}'
                f'base_url = "{provider.base_url}"\nkey_env = "{name.upper()}_TEST_KEY"\n'
                f"{provider_lines}\n"
            )
            for spec in provider.host.specs.values():
                price, thinking = len(tables), str(spec.thinking).lower()
                tables.append(
                    f'[models."{name}/{spec.id}"]\ninput_price = {price}\noutput_price = {price}\n'
                    f"context = {spec.context}\nmax_output = {spec.max_output}\n"
                    f"vision = {str(spec.vision).lower()}\n"
                    f"thinking = {thinking}\neffort = {thinking}\n"
                )
        return "\n".join(tables)


@contextmanager
def fleet(names=tuple(LINEUP), key="sk-test"):
    with ExitStack() as stack:
        providers = {}
        for name in names:
            kind, preset, specs = LINEUP[name]
            providers[name] = stack.enter_context(StandIn(kind, f"{key}-{name}", specs, preset))
        yield Fleet(providers)
