"""Calls to the running service. A status line waits for this, so it imports next to nothing."""

import json
import socket
from typing import Any

from autovane_router.config.paths import Paths
from autovane_router.config.tokens import client_token
from autovane_router.errors import AutovaneError, NotRunningError

_NOT_RUNNING = "Autovane is not running. Open the app, or run `autovane serve`."


def call(
    paths: Paths,
    method: str,
    path: str,
    body: object = None,
    *,
    timeout: float | None = 5,
    token: str | None = None,
) -> Any:
    """Blocking. The service's JSON answer."""
    try:
        port = int(paths.control_port.read_bytes())
    except (OSError, ValueError):
        raise NotRunningError(_NOT_RUNNING) from None
    content = b"" if body is None else json.dumps(body).encode()
    # With HTTP/1.0 the answer is never chunked and ends with the connection, so http.client,
    # whose import alone would take a third of the status line's time, is not needed.
    head = (
        f"{method} {path} HTTP/1.0\r\nHost: 127.0.0.1:{port}\r\n"
        f"Authorization: Bearer {token or client_token(paths)}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n"
    )
    try:
        with socket.socket() as connection:
            connection.settimeout(timeout)
            connection.connect(("127.0.0.1", port))
            connection.sendall(head.encode() + content)
            with connection.makefile("rb") as stream:
                reply = stream.read()
    except TimeoutError:
        raise AutovaneError(
            f"Autovane did not answer on port {port}. If that goes on, quit it and start it again."
        ) from None
    except OSError:
        raise NotRunningError(_NOT_RUNNING) from None
    return _answer(reply)


def _answer(reply: bytes) -> Any:
    head, _, content = reply.partition(b"\r\n\r\n")
    try:
        answer = json.loads(content or b"null")
        if head.split()[1].startswith(b"2"):
            return answer
        message = answer["error"]["message"]
    except (ValueError, LookupError, TypeError):
        # The port file outlived a killed service, and another program has the port now.
        raise NotRunningError(_NOT_RUNNING) from None
    raise AutovaneError(message)
