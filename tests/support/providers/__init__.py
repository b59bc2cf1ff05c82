"""Strict stand-ins for the providers, written from the vendors' types and rules.

They import nothing from Autovane, so that they can disagree with it.
"""

from tests.support.providers.behaviours import (
    Cut,
    Empty,
    ErrorInStream,
    Garbage,
    Raw,
    Reply,
    Stall,
    Status,
    Tokens,
)
from tests.support.providers.hosts import KINDS
from tests.support.providers.server import StandIn
from tests.support.providers.wire import Spec

__all__ = [
    "KINDS",
    "Cut",
    "Empty",
    "ErrorInStream",
    "Garbage",
    "Raw",
    "Reply",
    "Spec",
    "Stall",
    "StandIn",
    "Status",
    "Tokens",
]
