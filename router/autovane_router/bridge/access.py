"""Who may call the bridge. Web pages can reach loopback, so being local proves nothing."""

import asyncio
import hmac
import re
from collections.abc import Mapping
from contextlib import suppress

from autovane_router.config.paths import Paths
from autovane_router.config.tokens import client_token
from autovane_router.errors import AutovaneError
from autovane_router.protocols.errors import RefusalError
from autovane_router.providers.network import VIA_HEADER

_LOOPBACK_HOST = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?", re.IGNORECASE)


def check_origin(headers: Mapping[str, str]) -> None:
    host = headers.get("Host", "")
    if not _LOOPBACK_HOST.fullmatch(host):
        raise RefusalError(403, "The Host header is not loopback. Call http://127.0.0.1 instead.")
    if headers.get("Origin") not in (None, f"http://{host}"):
        raise RefusalError(403, "Web pages may not call Autovane. Send no Origin header.")
    if VIA_HEADER in headers:
        raise RefusalError(508, "A provider's address leads back to Autovane. Change it.")


def check_token(headers: Mapping[str, str], token: str) -> None:
    # Either header will do: Claude Code may put the shell's own API key in the other one.
    scheme, _, bearer = headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer" and _matches(bearer, token):
        return
    if not _matches(headers.get("x-api-key", ""), token):
        message = (
            "The token is missing or wrong. `autovane token` prints it; use it as the API key."
        )
        raise RefusalError(401, message, code="invalid_api_key")


def _matches(offered: str, token: str) -> bool:
    return offered.isascii() and hmac.compare_digest(offered.strip(), token)


class ClientToken:
    """Follows the token's file, which can be rotated, edited or deleted while we run."""

    def __init__(self, paths: Paths) -> None:
        """Blocking."""
        self._paths = paths
        self.value = client_token(paths)

    def reread(self) -> None:
        """Blocking."""
        with suppress(AutovaneError, OSError):
            self.value = client_token(self._paths)

    async def check(self, headers: Mapping[str, str]) -> None:
        try:
            check_token(headers, self.value)
        except RefusalError:
            await asyncio.to_thread(self.reread)
            check_token(headers, self.value)
