"""JSON Schemas of tools and replies, and the little that vendors need changed in them."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Final

from msgspec import Raw

from autovane_router.protocols import codec
from autovane_router.protocols.codec import Json
from autovane_router.protocols.conversation import Output

NO_ARGUMENTS: Final = Raw(b'{"type":"object","properties":{}}')

_MOST_CACHED_BYTES: Final = 16_384
_BY_NAME: Final = ("properties", "$defs", "definitions")
_COMBINATORS: Final[tuple[str, ...]] = ("anyOf", "allOf", "oneOf")
_NESTED: Final = ("items", "prefixItems", *_COMBINATORS)
# Anthropic's structured output refuses these; its own SDKs move them into the description too.
_BOUNDS: Final[tuple[str, ...]] = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems", "uniqueItems"),
)


def checked(schema: Raw, field: str) -> Raw:
    """The schema as a reader takes it from a client; none at all means no arguments."""
    if not codec.holds_object(schema):
        if schema == codec.ABSENT:
            return NO_ARGUMENTS
        raise codec.invalid(field, "must be a JSON Schema object")
    codec.check_depth(schema, field)
    return schema


def for_arguments(schema: Raw) -> Json:
    """Vendors want the root to say that it is an object, and Gemini wants no `$schema`."""
    root: Json = codec.FIELDS.decode(mended(schema) or schema)
    root.pop("$schema", None)
    root["type"] = "object"
    root.setdefault("properties", {})
    return root


def mended(schema: Raw) -> bytes | None:
    """The schema without what MCP servers write and some vendors refuse; None if it has none."""
    data = bytes(schema)
    return _mended_before(data) if len(data) <= _MOST_CACHED_BYTES else _mended(data)


def _mended(schema: bytes) -> bytes | None:
    root = codec.OBJECT.decode(schema)
    changed = not root.keys().isdisjoint(_COMBINATORS)
    if changed:
        root = _flattened(root)
    for node in _nodes(root):
        kind, properties = node.get("type"), node.get("properties")
        if "items" not in node and "array" in (kind if isinstance(kind, list) else [kind]):
            node["items"], changed = {}, True
        if isinstance(properties, dict):
            for name, inner in properties.items():
                if isinstance(inner, bool):
                    properties[name], changed = {} if inner else {"not": {}}, True
    return codec.encode(root) if changed else None


# An agent sends the same tools on every turn.
_mended_before: Final = lru_cache(maxsize=512)(_mended)


def _flattened(root: Json) -> Json:
    """Anthropic and OpenAI refuse alternatives at the root, which MCP servers like to put there.

    Their properties are merged, and the rule itself stays readable in the description.
    """
    rule = {key: root.pop(key) for key in _COMBINATORS if key in root}
    properties: Json = {}
    for branch in [*(b for bs in rule.values() if isinstance(bs, list) for b in bs), root]:
        if isinstance(branch, dict) and isinstance(branch.get("properties"), dict):
            properties |= branch["properties"]
    _describe(root, rule)
    return root | {"type": "object", "properties": properties}


def _describe(node: Json, rule: Json) -> None:
    node["description"] = f"{node.get('description', '')} {codec.encode(rule).decode()}".lstrip()


def is_strict(schema: Raw) -> bool:
    """Whether OpenAI's strict mode takes it: every object closed, every property required."""
    for node in _objects(codec.OBJECT.decode(schema)):
        properties, required = node.get("properties", {}), node.get("required", [])
        if not (isinstance(properties, dict) and isinstance(required, list)):
            return False
        if node.get("additionalProperties") is not False or len(required) != len(properties):
            return False
    return True


def closed(schema: Raw) -> Json:
    """The schema in the subset that Anthropic's structured output takes."""
    root = codec.OBJECT.decode(schema)
    for node in _objects(root):
        node["additionalProperties"] = False
    for node in _nodes(root):
        if bounds := {key: node.pop(key) for key in _BOUNDS if key in node}:
            _describe(node, bounds)
    return root


def openai_format(output: Output, schema: Raw) -> Json:
    return {"name": output.name, "schema": schema, "strict": output.strict and is_strict(schema)}


def instruction(output: Output) -> str:
    """For a provider that has no field for the wish."""
    wish = "Reply with one JSON object and nothing else."
    if output.schema is None:
        return wish
    return f"{wish} It must fit this JSON Schema: {codec.text_of(output.schema)}"


def _objects(root: Json) -> Iterator[Json]:
    return (n for n in _nodes(root) if n.get("type") == "object" or "properties" in n)


def _nodes(root: Json) -> Iterator[Json]:
    """Every subschema. Property names are never taken for keywords."""
    pending: list[Any] = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            pending += node
        elif isinstance(node, dict):
            yield node
            pending += [node[key] for key in _NESTED if key in node]
            pending += [[*node[k].values()] for k in _BY_NAME if isinstance(node.get(k), dict)]
