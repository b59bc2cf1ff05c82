"""Reading whole bodies within a limit, and writing JSON ones."""

import asyncio
import math
import zlib
from collections.abc import Mapping
from contextlib import nullcontext
from typing import TypeVar

import msgspec
from aiohttp import StreamReader, web

from autovane_router.bridge.limits import MIB, Limits
from autovane_router.protocols.errors import RefusalError
from autovane_router.protocols.formats import CLIENT_FORMATS

T = TypeVar("T")

_GZIP_OR_ZLIB = 32


async def read_up_to(content: StreamReader, limit: int) -> bytes | None:
    """None if there is more than `limit`."""
    chunks, size = [], 0
    while not content.at_eof():
        chunk = await content.readany()
        size += len(chunk)
        if size > limit:
            return None
        chunks.append(chunk)
    return b"".join(chunks)


async def read_request(http: web.BaseRequest, limits: Limits) -> bytes:
    body = None
    if (http.content_length or 0) <= limits.body_bytes:
        if http.headers.get("Expect", "").lower() == "100-continue":
            await http.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            http.writer.output_size = 0
        try:
            async with nullcontext() if http.content.is_eof() else asyncio.timeout(limits.upload):
                body = await read_up_to(http.content, limits.body_bytes)
        except TimeoutError:
            raise RefusalError(408, "The request body stopped arriving. Send it again.") from None
        except web.RequestPayloadError:
            raise RefusalError(400, "The request body broke off. Send it again.") from None
    if body and http.headers.get("Content-Encoding", "identity").lower() != "identity":
        body = await asyncio.to_thread(_inflate, body, limits.body_bytes)
    if body is None:
        size = limits.body_bytes // MIB
        raise RefusalError(413, f"The request is over {size} MiB. Send fewer or smaller files.")
    return body


def _inflate(body: bytes, limit: int) -> bytes | None:
    """Left to aiohttp, a refused body would go on being inflated while it is thrown away."""
    try:
        inflated = zlib.decompressobj(zlib.MAX_WBITS | _GZIP_OR_ZLIB).decompress(body, limit + 1)
    except zlib.error:
        raise RefusalError(415, "Send the request body uncompressed, or as gzip.") from None
    return inflated if len(inflated) <= limit else None


async def read_json(http: web.BaseRequest, limits: Limits, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(await read_request(http, limits) or b"{}", type=shape)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise RefusalError(400, f"The request body is not valid: {error}") from None


def json_reply(
    body: bytes, status: int = 200, headers: Mapping[str, str] | None = None
) -> web.Response:
    return web.Response(body=body, status=status, headers=headers, content_type="application/json")


def value_reply(value: object) -> web.Response:
    return json_reply(msgspec.json.encode(value))


def refusal_reply(path: str, refusal: RefusalError) -> web.Response:
    """In the format of the client that calls `path`."""
    client_format = CLIENT_FORMATS.get(path.removesuffix("/count_tokens"))
    headers = {}
    if refusal.status == 502:
        # Every model has been tried, and clients would repeat that for minutes.
        headers["x-should-retry"] = "false"
    if refusal.retry_after is not None:
        headers["Retry-After"] = str(max(1, math.ceil(refusal.retry_after)))
    body = (client_format or CLIENT_FORMATS["/v1/chat/completions"]).error_body(refusal)
    return json_reply(body, refusal.status, headers)
