"""Token counts as Anthropic gives them: disjoint, and cumulative over a stream."""

from msgspec import Struct

from autovane_router.protocols.codec import Count, Json
from autovane_router.protocols.usage import Usage


class Counts(Struct, gc=False):
    input_tokens: Count = None
    output_tokens: Count = None
    cache_read_input_tokens: Count = None
    cache_creation_input_tokens: Count = None


def read_usage(counts: Counts, earlier: Usage | None) -> Usage | None:
    """A later event replaces the counts that it has, and leaves the others."""
    known = earlier or Usage()
    usage = Usage(
        known.input if counts.input_tokens is None else counts.input_tokens,
        counts.output_tokens or known.output,
        counts.cache_read_input_tokens or known.cache_read,
        counts.cache_creation_input_tokens or known.cache_write,
    )
    return usage if usage.total else earlier


def write_usage(usage: Usage) -> Json:
    return {
        "input_tokens": usage.input,
        "output_tokens": usage.output,
        "cache_read_input_tokens": usage.cache_read,
        "cache_creation_input_tokens": usage.cache_write,
    }
