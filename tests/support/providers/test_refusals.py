"""The stand-ins refuse what their vendors refuse. Each case spoils a request that they accept."""

import copy
import json
from contextlib import ExitStack
from functools import cache

import httpx
import pytest

from tests.support.providers import Reply, Spec, StandIn

SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}}
IMAGE_URL = "data:image/png;base64,aGk="
MARKED = {"type": "text", "text": "a", "cache_control": {"type": "ephemeral"}}
LONG = "word " * 9000
REMOVED = object()

CHAT = {
    "messages": [
        {"role": "user", "content": "read it"},
        {
            "role": "assistant",
            "tool_calls": [
                {
                    "id": "abc123XYZ",
                    "type": "function",
                    "function": {"name": "read", "arguments": "{}"},
                }
            ],
        },
        {"role": "tool", "tool_call_id": "abc123XYZ", "content": "done"},
    ],
    "tools": [{"type": "function", "function": {"name": "read", "parameters": SCHEMA}}],
}
RESPONSES = {
    "input": [
        {"role": "user", "content": "read it"},
        {"type": "function_call", "call_id": "c1", "name": "read", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c1", "output": "done"},
    ],
    "tools": [{"type": "function", "name": "read", "parameters": SCHEMA}],
    "include": ["reasoning.encrypted_content"],
}
MESSAGES = {
    "max_tokens": 2000,
    "messages": [
        {"role": "user", "content": "read it"},
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "t1", "name": "read", "input": {}}],
        },
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "t1", "content": "done"}],
        },
    ],
    "tools": [{"name": "read", "input_schema": SCHEMA}],
}
GEMINI = {
    "contents": [
        {"role": "user", "parts": [{"text": "read it"}]},
        {
            "role": "model",
            "parts": [
                {
                    "functionCall": {"name": "read"},
                    "thoughtSignature": "skip_thought_signature_validator",
                }
            ],
        },
        {"role": "user", "parts": [{"functionResponse": {"name": "read", "response": {"a": "b"}}}]},
    ],
    "tools": [{"functionDeclarations": [{"name": "read", "parameters": SCHEMA}]}],
}
OLLAMA = {"messages": [{"role": "user", "content": "read it"}], "stream": False}


def changed(body, changes):
    """`changes` maps dotted paths to values; a path ending in `+` inserts into a list."""
    body = copy.deepcopy(body)
    for path, value in changes.items():
        *parents, last = (int(s) if s.isdigit() else s for s in path.rstrip("+").split("."))
        node = body
        for step in parents:
            node = node[step]
        if value is REMOVED:
            del node[last]
        elif path.endswith("+"):
            node.insert(last, value)
        else:
            node[last] = value
    return body


def chat_ids(id_):
    return {"messages.1.tool_calls.0.id": id_, "messages.2.tool_call_id": id_}


DEEPSEEK = changed(CHAT, {"messages.1.reasoning_content": "hm"})
CHAT_PATH = "/chat/completions"
# name: kind, preset, model, path, a good request
HOSTS = {
    "plain": ("openai-compatible", None, "text-only", CHAT_PATH, CHAT),
    "deepseek": ("openai-compatible", "deepseek", "m", CHAT_PATH, DEEPSEEK),
    "mistral": ("openai-compatible", "mistral", "m", CHAT_PATH, CHAT),
    "groq": ("openai-compatible", "groq", "m", CHAT_PATH, CHAT),
    "llama.cpp": ("openai-compatible", "llama.cpp", "m", CHAT_PATH, CHAT),
    "openrouter": ("openrouter", None, "m", CHAT_PATH, CHAT),
    "azure": ("azure", None, "gpt-5", CHAT_PATH, CHAT),
    "openai": ("openai", None, "gpt-5", "/responses", RESPONSES),
    "opus": ("anthropic", None, "claude-opus-5-6", "/v1/messages", MESSAGES),
    "haiku": ("anthropic", None, "claude-haiku-4-5", "/v1/messages", MESSAGES),
    "gemini": ("gemini", None, "gemini-3", "/models/gemini-3:generateContent", GEMINI),
    "ollama": ("ollama", None, "text-only", "/api/chat", OLLAMA),
}
USER = {"role": "user", "content": "wait"}
SYSTEM = {"role": "system", "content": "note"}
PICTURE = [{"type": "image_url", "image_url": {"url": IMAGE_URL}}]
FORGED = {"type": "thinking", "thinking": "hm", "signature": "Zm9yZ2Vk"}
REASONING = {"type": "reasoning", "id": "rs_1", "summary": []}
DECLARED = "tools.0.functionDeclarations.0"
CASES = [
    ("plain", {"messages.2+": USER}, "must be followed by tool messages"),
    ("plain", {"messages.2": REMOVED}, "must be followed by tool messages"),
    ("plain", {"messages.1": REMOVED}, "must be a response to"),
    ("plain", {"messages.0.content": PICTURE}, "only supported by certain models"),
    ("plain", {"messages.0.role": "developer"}, "Unexpected message role"),
    ("plain", {"tools.0.function.name": "n" * 65}, "64 characters"),
    ("plain", {"tools.0.function.name": "a.b"}, "64 characters"),
    ("plain", {"max_tokens": 32_000}, "too large"),
    ("plain", {"messages.0.content": LONG}, "context_length_exceeded"),
    ("plain", {"model": "other"}, "does not exist"),
    ("deepseek", {"messages.1.reasoning_content": ""}, "must be passed back"),
    ("deepseek", {"messages.0.content": PICTURE}, "image_url"),
    ("mistral", chat_ids("call_1"), "length of 9"),
    ("mistral", {"user": "me"}, "extra_forbidden"),
    ("mistral", {"messages.3+": USER}, "after role 'tool'"),
    ("groq", {"messages.1.reasoning_content": "hm"}, "is unsupported"),
    ("llama.cpp", {"messages.0.content": LONG}, "n_prompt_tokens"),
    ("llama.cpp", {"messages.1+": SYSTEM}, "at the beginning"),
    ("openrouter", {"messages.1.reasoning_details": [{"signature": "eA=="}]}, "signature"),
    ("azure", chat_ids("c" * 41), "maximum length 40"),
    ("azure", {"messages.2.content": PICTURE}, "messages.2.content"),
    ("azure", {"max_tokens": 5}, "max_completion_tokens"),
    ("azure", {"temperature": 0}, "temperature"),
    ("azure", {"thinking": {}}, "Extra inputs"),
    ("azure", {"tools.0.function.strict": True}, "additionalProperties"),
    ("azure", {"model": "other"}, "DeploymentNotFound"),
    ("openai", {"input.1+": REASONING | {"encrypted_content": "x"}}, "invalid_encrypted_content"),
    ("openai", {"input.1+": REASONING}, "not persisted"),
    ("openai", {"input.1.id": "toolu_1"}, "begins with 'fc'"),
    ("openai", {"input.2": REMOVED}, "No tool output"),
    ("openai", {"input.1": REMOVED}, "No tool call"),
    ("openai", {"input.0.content": [{"type": "text", "text": "a"}]}, "input.0.content"),
    ("openai", {"max_output_tokens": 1}, ">= 16"),
    ("openai", {"stop": ["a"]}, "Extra inputs"),
    ("openai", {"input.0.content": LONG}, "context_length_exceeded"),
    ("opus", {"messages.1.content.0+": FORGED}, "Invalid `signature`"),
    ("opus", {"messages.1.content.0+": FORGED | {"signature": ""}}, "Invalid `signature`"),
    ("opus", {"messages.1.content.0.id": "functions.read:0"}, "pattern"),
    ("opus", {"messages.2+": USER}, "immediately after"),
    ("opus", {"messages.1.content.0+": {"type": "text", "text": ""}}, "non-empty"),
    ("opus", {"system": [MARKED] * 5}, "maximum of 4"),
    ("opus", {"tools.0.input_schema.anyOf": []}, "top level"),
    ("opus", {"messages.0+": SYSTEM}, "must follow"),
    ("opus", {"temperature": 0}, "deprecated"),
    ("opus", {"max_tokens": REMOVED}, "Field required"),
    ("opus", {"max_tokens": 32_000}, "maximum allowed"),
    ("opus", {"context_management": {}}, "Extra inputs"),
    ("opus", {"messages.0.content": LONG}, "prompt is too long"),
    ("haiku", {"thinking": {"type": "adaptive"}}, "adaptive"),
    ("haiku", {"thinking": {"type": "enabled", "budget_tokens": 1000}}, "1024"),
    ("haiku", {"thinking": {"type": "enabled", "budget_tokens": 2000}}, "greater than the budget"),
    ("haiku", {"thinking": {"type": "enabled", "budget_tokens": 1024}}, "Expected `thinking`"),
    ("haiku", {"messages.1+": SYSTEM}, "not supported on this model"),
    ("gemini", {"contents.1.parts.0.thoughtSignature": REMOVED}, "missing a thought_signature"),
    ("gemini", {"contents.1.parts.0.thoughtSignature": "Zm9yZ2Vk"}, "Corrupted"),
    ("gemini", {"contents.1.parts.0.functionCall.thoughtSignature": "a"}, "Extra inputs"),
    ("gemini", {"contents.2+": GEMINI["contents"][0]}, "number of function response parts"),
    ("gemini", {f"{DECLARED}.parameters.$schema": "x"}, "$schema"),
    ("gemini", {f"{DECLARED}.parameters.properties.path.type": ["string", "null"]}, "path.type"),
    ("gemini", {f"{DECLARED}.name": "1st"}, "Invalid function name"),
    ("gemini", {"contents.0.parts.0.text": ""}, "oneof"),
    ("gemini", {"contents.0.parts.0.text": LONG}, "exceeds the maximum"),
    ("ollama", {"messages.0.content": [MARKED]}, "messages.0.content"),
    ("ollama", {"messages.0.images": [IMAGE_URL]}, "illegal base64"),
    ("ollama", {"messages.0.images": ["aGk="]}, "image input"),
    ("ollama", {"messages.0.content": LONG, "truncate": False}, "exceeds the context length"),
]


@pytest.fixture(scope="module")
def host():
    with ExitStack() as stack:
        client = stack.enter_context(httpx.Client(trust_env=False))

        @cache
        def start(name):
            kind, preset, model, path, good = HOSTS[name]
            spec = Spec(model, context=10_000, max_output=8000, vision=model != "text-only")
            provider = stack.enter_context(StandIn(kind, models=[spec], preset=preset))

            def send(changes, key="sk-test", path=path):
                headers = {"x-goog-api-key": key, "authorization": f"Bearer {key}"}
                headers["anthropic-version"] = "2023-06-01"
                body = changed(good if kind == "gemini" else good | {"model": model}, changes)
                return client.post(provider.base_url + path, json=body, headers=headers)

            return provider, send

        yield start


@pytest.mark.parametrize("name", HOSTS)
def test_the_good_request_is_answered_with_the_right_key_alone(host, name):
    _, send = host(name)
    assert f"reply from {HOSTS[name][2]}" in send({}).text
    assert send({}, key="wrong").status_code == {"ollama": 200, "gemini": 400}.get(name, 401)


@pytest.mark.parametrize(("name", "changes", "complaint"), CASES)
def test_a_spoiled_request_is_refused(host, name, changes, complaint):
    provider, send = host(name)
    response = send(changes)
    assert response.status_code >= 400
    assert complaint in response.text
    assert provider.requests[-1].refused


def test_claude_takes_its_own_thinking_back_unless_the_history_was_edited(host):
    provider, send = host("opus")
    provider.script("claude-opus-5-6", Reply(thinking="hm"))
    replay = {"messages.3+": {"role": "assistant", "content": send({}).json()["content"]}}
    replay["messages.4+"] = USER
    assert send(replay | {"messages.0.content": [MARKED | {"text": "read it"}]}).is_success
    assert "Invalid `signature`" in send(replay | {"system": "A memory"}).text


def test_openai_takes_its_own_reasoning_back(host):
    provider, send = host("openai")
    provider.script("gpt-5", Reply(thinking="hm"))
    assert send({"input.1+": send({}).json()["output"][0]}).is_success
    assert provider.requests[-1].prompt.thoughts == ["hm"]


def test_ollama_cuts_a_prompt_silently_unless_it_is_given_room(host):
    provider, send = host("ollama")
    for options, truncated in (({}, True), ({"num_ctx": 8192}, False)):
        assert send({"messages.0.content": "word " * 5000, "options": options}).is_success
        assert provider.requests[-1].prompt.truncated is truncated


def test_ollama_streams_unless_told_not_to(host):
    _, send = host("ollama")
    lines = [json.loads(line) for line in send({"stream": REMOVED}).text.splitlines()]
    assert [line["done"] for line in lines] == [False, False, False, True]


def test_ollama_embeds_like_texts_alike(host):
    _, send = host("ollama")
    texts = ["fix the parser", "fix the lexer", "good morning"]
    first, *others = send({"input": texts}, path="/api/embed").json()["embeddings"]
    near, far = (sum(a * b for a, b in zip(first, other, strict=True)) for other in others)
    assert near > far
