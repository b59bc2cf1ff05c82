import json

import pytest

from autovane_router.config.settings import Model, Provider
from autovane_router.protocols.errors import ProviderError
from autovane_router.providers.dialects import target_for
from tests.protocols.samples import CLIENTS, WIRES, opened, target

MISTRAL = target("chat", preset="mistral")
ODD = {"type": "object", "properties": {"all": {"type": "array"}, "value": True}}
PLAIN = {"type": "object", "properties": {"all": {"type": "array", "items": {}}, "value": {}}}


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("to", [target("azure"), target("responses"), target("ollama")])
def test_schemas_as_mcp_servers_write_them_are_mended(client, to):
    tool = json.loads(opened(client, to, tools=[CLIENTS[client].tool("x", ODD)]).body)["tools"][0]
    assert tool.get("function", tool)["parameters"] == PLAIN


def test_a_schema_inside_a_namespace_is_mended_in_place():
    def namespace(schema):
        inner = CLIENTS["responses"].tool("x", schema)
        return [{"type": "namespace", "name": "mcp", "later": 1, "tools": [inner]}]

    body = json.loads(opened("responses", "responses", tools=namespace(ODD)).body)
    assert body["tools"] == namespace(PLAIN)


def test_a_strict_host_loses_unknown_fields_but_never_a_feature():
    messages = [{"role": "user", "content": "Hi", "annotations": None}]
    body = json.loads(opened("chat", MISTRAL, messages=messages, user="me").body)
    assert body["messages"] == CLIENTS["chat"].user("Hi")
    assert "user" not in body
    with pytest.raises(ProviderError, match="logit_bias"):
        opened("chat", MISTRAL, logit_bias={"1": 5})


def test_a_strict_host_loses_other_vendors_fields_inside_a_call():
    make = CLIENTS["chat"]
    plain = make.user("Hi") + make.calls(("abcdefghi", "read", {})) + make.result("abcdefghi", "")
    signed = json.loads(json.dumps(plain))
    signed[1]["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": "c2ln"}}
    assert json.loads(opened("chat", MISTRAL, messages=signed).body)["messages"] == plain


@pytest.mark.parametrize(
    ("preset", "model", "asked", "taken"),
    [
        ("groq", "qwen/qwen3-32b", "high", "default"),
        ("groq", "qwen/qwen3-32b", "none", "none"),
        ("groq", "qwen/qwen3.8-27b", "xhigh", "high"),
        ("groq", "openai/gpt-oss-120b", "none", "low"),
        ("mistral", "mistral-small-latest", "low", "high"),
        ("mistral", "mistral-large-latest", "none", "low"),
    ],
)
def test_an_effort_becomes_one_that_the_hosts_model_takes(preset, model, asked, taken):
    body = opened("chat", target("chat", model, preset=preset), reasoning_effort=asked).body
    assert json.loads(body)["reasoning_effort"] == taken


@pytest.mark.parametrize("client", ["chat", "responses"])
def test_deepseek_stops_thinking_for_a_forced_call(client):
    body = opened(client, target("chat", preset="deepseek"), tool_choice="required").body
    assert json.loads(body)["thinking"] == {"type": "disabled"}


@pytest.mark.parametrize(
    ("client", "search"),
    [
        ("chat", {"web_search_options": {}}),
        ("responses", {"tools": [{"type": "web_search"}]}),
        ("messages", {"tools": [{"type": "web_search_20250305", "name": "web_search"}]}),
    ],
)
def test_a_local_server_of_the_same_format_is_not_trusted_to_search(client, search):
    provider = Provider(name="mine", kind=WIRES[client], base_url="http://127.0.0.1:9", local=True)
    with pytest.raises(ProviderError, match="hosted tools"):
        opened(client, target_for(provider, Model(ref="mine/small")), **search)
