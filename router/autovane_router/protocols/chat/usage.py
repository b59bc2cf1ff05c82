"""Token counts as OpenAI gives them: the prompt's count includes what was cached."""

from msgspec import Struct

from autovane_router.protocols.codec import Count, Json
from autovane_router.protocols.reply import Reply
from autovane_router.protocols.usage import Usage


class Details(Struct, gc=False):
    cached_tokens: Count = None
    cache_write_tokens: Count = None
    reasoning_tokens: Count = None


class Counts(Struct, gc=False):
    prompt_tokens: Count = None
    completion_tokens: Count = None
    total_tokens: Count = None
    prompt_tokens_details: Details | None = None
    completion_tokens_details: Details | None = None
    prompt_cache_hit_tokens: Count = None  # DeepSeek
    cached_tokens: Count = None  # beside the other counts, at some hosts


def record(
    reply: Reply, prompt: int | None, output: int | None, cache: Details | None, use: Details | None
) -> None:
    if not prompt and not output:
        return  # some servers fill the field with zeros, and unknown is not zero
    read = (cache.cached_tokens or 0) if cache else 0
    written = (cache.cache_write_tokens or 0) if cache else 0
    reply.usage = Usage(max(0, (prompt or 0) - read - written), output or 0, read, written)
    reply.thinking_tokens = (use.reasoning_tokens or 0) if use else 0


def read_usage(reply: Reply, counts: Counts) -> None:
    prompt, output = counts.prompt_tokens, counts.completion_tokens
    if prompt and counts.total_tokens:
        # Some hosts bill for thinking, but count it only in the total.
        output = max(output or 0, counts.total_tokens - prompt)
    cached = counts.prompt_cache_hit_tokens or counts.cached_tokens
    cache = counts.prompt_tokens_details or Details(cached)
    record(reply, prompt, output, cache, counts.completion_tokens_details)


def write_usage(reply: Reply, prompt: str = "prompt", output: str = "completion") -> Json | None:
    """Responses has the same counts under other names."""
    usage = reply.usage
    if usage is None:
        return None
    cache = {"cached_tokens": usage.cache_read, "cache_write_tokens": usage.cache_write}
    return {
        f"{prompt}_tokens": usage.prompt,
        f"{output}_tokens": usage.output,
        "total_tokens": usage.total,
        f"{prompt}_tokens_details": cache,
        f"{output}_tokens_details": {"reasoning_tokens": reply.thinking_tokens},
    }
