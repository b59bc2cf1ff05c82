"""Tools and texts that are awkward in the ways that real ones are."""

from tests.support.providers.fleet import SPECS

# Claude Code's schemas use all of these keywords, and a property may be named like one.
READ_SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "properties": {
        "path": {"type": "string"},
        "limit": {"type": ["integer", "null"], "exclusiveMinimum": 0},
        "mode": {"const": "text"},
        "const": {"type": "object", "propertyNames": {"type": "string"}},
    },
    "required": ["path"],
    "additionalProperties": False,
}
NO_ARGUMENTS = {"type": "object", "properties": {}}
TITLE_SCHEMA = {
    "type": "object",
    "properties": {"title": {"type": "string"}},
    "required": ["title"],
    "additionalProperties": False,
}
# U+2028 and U+0085 end a line for some parsers, and `data:` begins an event for all.
AWKWARD = 'naïve \u2028 日本語 \x85 🦊 "quoted" back\\slash\r\n\ndata: [DONE]\n\n end '
_ONE_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR4"
PNG = _ONE_PIXEL + "2mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
OTHER_PNG = _ONE_PIXEL + "2mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def thinking_of(ref, text):
    """What a client can be shown: Chat Completions at Azure keeps its reasoning to itself."""
    return text if SPECS[ref].thinking and ref != "azure/gpt-5" else ""
