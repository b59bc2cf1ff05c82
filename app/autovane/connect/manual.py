"""Settings to copy, for the editors and SDKs that are set up by hand."""

import json
from dataclasses import dataclass

from autovane.connect.client import Endpoint


@dataclass(frozen=True)
class Recipe:
    label: str
    where: str
    text: str  # never holds the token, so it is safe on a shared screen


def recipes(endpoint: Endpoint) -> list[Recipe]:
    url, window = endpoint.url, endpoint.window
    export = f'export AUTOVANE_TOKEN="$({endpoint.shell_command("token")})"'
    from_environment = "The token comes from the variable AUTOVANE_TOKEN."
    continue_models = "".join(
        f"  - name: Autovane {model}\n    provider: openai\n    model: {model}\n"
        f"    apiBase: {url}/v1\n    apiKey: PASTE_THE_TOKEN\n    roles: [{roles}]\n"
        "    capabilities: [tool_use]\n"
        for model, roles in (("auto", "chat"), ("auto-edit", "edit"), ("auto-small", "apply"))
    )
    zed_models = [
        {"name": name, "max_tokens": window} for name in ("auto", "auto-edit", "auto-small")
    ]
    zed = {
        "language_models": {
            "openai_compatible": {
                "Autovane": {"api_url": f"{url}/v1", "available_models": zed_models}
            }
        },
        "agent": {
            "default_model": {"provider": "Autovane", "model": "auto"},
            "inline_assistant_model": {"provider": "Autovane", "model": "auto-edit"},
            "commit_message_model": {"provider": "Autovane", "model": "auto-small"},
        },
    }
    return [
        Recipe(
            "OpenAI SDK (Python)",
            from_environment,
            "import os\nfrom openai import OpenAI\n\n"
            f'client = OpenAI(base_url="{url}/v1", api_key=os.environ["AUTOVANE_TOKEN"])\n'
            'reply = client.responses.create(model="auto", input="Hello")\n'
            "print(reply.output_text)",
        ),
        Recipe(
            "Anthropic SDK (Python)",
            from_environment,
            "import os\nfrom anthropic import Anthropic\n\n"
            f'client = Anthropic(base_url="{url}", api_key=os.environ["AUTOVANE_TOKEN"])\n'
            "reply = client.messages.create(\n"
            '    model="auto", max_tokens=1024, messages=[{"role": "user", "content": "Hello"}]\n'
            ")\nprint(reply.content[-1].text)",
        ),
        Recipe(
            "curl",
            "For bash or zsh.",
            f"{export}\ncurl --noproxy 127.0.0.1 {url}/v1/chat/completions \\\n"
            '  -H "Authorization: Bearer $AUTOVANE_TOKEN" -H "Content-Type: application/json" \\\n'
            """  -d '{"model": "auto", "messages": [{"role": "user", "content": "Hello"}]}'""",
        ),
        Recipe(
            "Cline, Roo Code",
            "In the extension's settings.",
            "API provider:    OpenAI Compatible\n"
            f"Base URL:        {url}/v1\nAPI key:         the token above\n"
            f"Model ID:        auto\nContext window:  {window}",
        ),
        Recipe("Continue", "In ~/.continue/config.yaml.", f"models:\n{continue_models}".rstrip()),
        Recipe(
            "Zed",
            "In Zed's settings.json. Zed then asks for the token as the API key.",
            json.dumps(zed, indent=2),
        ),
    ]
