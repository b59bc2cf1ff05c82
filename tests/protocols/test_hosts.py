import json

import pytest

from autovane_router.protocols.errors import ProviderError
from tests.protocols.samples import CLIENTS, opened, target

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
