"""Rules that OpenAI's two APIs, and the hosts that copy them, have in common."""

import json
import re

from tests.support.providers.wire import Wire, require, walk

ERROR_TYPES = {
    429: "rate_limit_error",
    500: "server_error",
    502: "server_error",
    503: "server_error",
}
ERROR_CODES = {401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded"}


class OpenAIWire(Wire):
    def error(self, refusal):
        kind = ERROR_TYPES.get(refusal.status, "invalid_request_error")
        return {
            "error": {
                "message": refusal.message,
                "type": refusal.code if refusal.code == "insufficient_quota" else kind,
                "param": None,
                "code": refusal.code or ERROR_CODES.get(refusal.status),
            }
        }


def is_reasoning_model(spec):
    return re.match(r"o\d|gpt-[5-9]", spec.id) is not None


def check_sampling(body, spec):
    for name in ("temperature", "top_p") if is_reasoning_model(spec) else ():
        require(
            body.get(name) in (None, 1),
            f"Unsupported parameter: '{name}' is not supported with this model.",
            code="unsupported_parameter",
        )


def check_name(name):
    require(
        re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name),
        f"Invalid name {name!r}: expected at most 64 characters matching '^[a-zA-Z0-9_-]+$'.",
    )


def check_schema(schema, strict):
    require(schema.get("type") == "object", "Invalid schema: it must be of 'type: \"object\"'.")
    for node in walk(schema):
        if node.get("type") == "array":
            require("items" in node, "Invalid schema: array schema missing items.")
        if strict and node.get("type") == "object":
            require(
                node.get("additionalProperties") is False,
                "Invalid schema: 'additionalProperties' must be supplied and be false.",
            )
            require(
                set(node.get("required", ())) == set(node.get("properties", ())),
                "Invalid schema: 'required' is required to be an array including every key.",
            )


def check_json_is_asked_for(prompt):
    require(
        any("json" in text.lower() for _, text in prompt.texts),
        "'messages' must contain the word 'json' in some form to use 'json_object'.",
    )


def parsed_arguments(text):
    try:
        return json.loads(text)
    except ValueError:
        return text
