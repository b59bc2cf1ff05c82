"""Tools as plain functions with names that a provider takes, and the way back for its calls."""

import re
from hashlib import sha256
from typing import Final

from msgspec import Raw, Struct

from autovane_router.protocols import codec, schemas
from autovane_router.protocols.codec import Json
from autovane_router.protocols.conversation import Call, Conversation, Tool
from autovane_router.protocols.target import Target

_FREE_TEXT: Final = Raw(
    b'{"type":"object","properties":{"input":{"type":"string","description":'
    b'"The whole input of the tool, as raw text."}},"required":["input"],'
    b'"additionalProperties":false}'
)
_UNSAFE: Final = re.compile(r"[^A-Za-z0-9_-]")


class Grammar(Struct):
    syntax: str | None = None
    definition: str | None = None
    grammar: "Grammar | None" = None  # Chat nests it one level deeper than Responses


def custom_tool(name: str, description: str, form: Grammar | None, namespace: str | None) -> Tool:
    form = form.grammar or form if form else None
    if form is not None and form.definition:
        description += f"\n\n`input` must follow this {form.syntax} grammar:\n{form.definition}"
    return Tool(name, description.lstrip(), _FREE_TEXT, namespace=namespace, custom=True)


def wrap_input(text: str) -> Raw:
    return Raw(codec.encode({"input": text}))


def unwrap_input(arguments: str) -> str:
    """Models sometimes rename the one argument, or send the bare text."""
    try:
        fields = codec.decode(codec.OBJECT, arguments.encode())
    except codec.UNREADABLE:
        return arguments
    value = next(iter(fields.values())) if len(fields) == 1 else fields.get("input")
    return value if isinstance(value, str) else arguments


def arguments_object(arguments: str | Raw) -> Raw:
    """Broken JSON is kept as text inside an object, since providers refuse it bare."""
    if isinstance(arguments, Raw):
        return arguments
    data = arguments.encode().strip() or b"{}"
    try:
        codec.FIELDS.decode(data)
        return Raw(data)
    except codec.UNREADABLE:
        if codec.is_object(arguments):
            return Raw(codec.mend(data))
    return Raw(codec.encode({"invalid_json": arguments}))


def arguments_text(call: Call) -> str:
    return codec.text_of(arguments_object(call.arguments))


def safe_name(name: str) -> str:
    return f"t_{_UNSAFE.sub('_', name)[-52:]}_{sha256(name.encode()).hexdigest()[:8]}"


class Toolbox:
    __slots__ = ("_fits", "_names", "by_name")

    def __init__(self, tools: list[Tool], target: Target) -> None:
        self._fits = target.tool_name.fullmatch
        self._names: dict[tuple[str, str | None], str] = {}
        self.by_name: dict[str, Tool] = {}  # by the name that the provider sees
        for tool in tools:
            self.by_name[self.name(tool.name, tool.namespace)] = tool

    def name(self, name: str, namespace: str | None) -> str:
        known = self._names.get((name, namespace))
        if known is None:
            known = f"{namespace}__{name}" if namespace else name
            if not self._fits(known) or known in self.by_name:
                known = safe_name(f"{namespace}.{name}" if namespace else name)
            self._names[name, namespace] = known
        return known

    def find(self, name: str) -> Tool | None:
        """The tool that a model called, also when it left out the namespace."""
        if name in self.by_name:
            return self.by_name[name]
        alike = [tool for tool in self.by_name.values() if tool.name == name]
        return alike[0] if len(alike) == 1 else None

    def chosen(self, conversation: Conversation) -> str | None:
        choice = conversation.choice
        return self.name(choice.name, choice.namespace) if choice and choice.name else None

    def declarations(self, schema_field: str, *, only: str | None = None) -> list[Json]:
        return [
            {"name": name, "description": tool.description or name}
            | {schema_field: schemas.for_arguments(tool.schema)}
            for name, tool in self.by_name.items()
            if only in (None, name)
        ]

    def is_strict(self, name: str) -> bool:
        tool = self.by_name[name]
        return tool.strict and schemas.is_strict(tool.schema)
