"""The neutral reply. Each provider's reader reports its events to one, as method calls."""

import os
from abc import ABC, abstractmethod
from typing import Literal

from autovane_router.protocols import codec
from autovane_router.protocols.conversation import Seal, Thinking, Tool
from autovane_router.protocols.errors import ProviderError
from autovane_router.protocols.usage import Usage

Stop = Literal["end", "length", "calls", "sequence", "refusal"]
BlockKind = Literal["text", "thinking", "call"]


def new_id(prefix: str) -> str:
    return prefix + os.urandom(12).hex()


class Block:
    """A run of text or thinking, or one tool call."""

    __slots__ = ("complete", "id", "kind", "name", "pieces", "seal", "tool")

    def __init__(self, kind: BlockKind, call_id: str = "", name: str = "") -> None:
        self.kind = kind
        self.pieces: list[str] = []
        self.id = call_id
        self.name = name
        self.seal: Seal | None = None
        self.tool: Tool | None = None  # the client's tool that a call is for
        self.complete = False  # the provider said that no more of this call will come

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    @property
    def arguments(self) -> str:
        return self.text.strip() or "{}"

    @property
    def custom(self) -> bool:
        return self.tool is not None and self.tool.custom


class Reply:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.started = False  # content has come, perhaps of a kind that only passes through
        self.done = False  # the terminal event has come
        self.stop: Stop | None = None
        self.stop_sequence: str | None = None
        self.usage: Usage | None = None
        self.thinking_tokens = 0
        self.lost_calls = 0  # that the provider itself could not parse
        self._open: Block | None = None

    def text(self, piece: str) -> None:
        block = self._open
        if block is None or block.kind != "text":
            block = self._add(Block("text"))
        block.pieces.append(piece)

    def thinking(self, piece: str) -> None:
        self._thinking_block().pieces.append(piece)

    def seal(self, seal: Seal) -> None:
        """Ends the thinking under way, or stands for thinking that the provider did not show."""
        self._thinking_block().seal = seal
        self._open = None

    def call(self, call_id: str, name: str) -> Block:
        """The reader appends the fragments of the arguments to the block's pieces."""
        return self._add(Block("call", call_id, name))

    def finish(self, stop: Stop) -> None:
        if stop in ("end", "calls"):
            stop = "calls" if self.calls else "end"
        if stop == "end" and not self.started:
            raise ProviderError("transient", "The provider sent an empty reply.")
        self.stop = stop
        self.done = True

    @property
    def calls(self) -> list[Block]:
        return [block for block in self.blocks if block.kind == "call"]

    @property
    def malformed_calls(self) -> int:
        if self.stop in (None, "length"):
            return self.lost_calls
        return self.lost_calls + sum(not codec.is_object(call.arguments) for call in self.calls)

    @property
    def thoughts(self) -> list[Thinking]:
        return [Thinking(b.text, b.seal) for b in self.blocks if b.kind == "thinking"]

    def _thinking_block(self) -> Block:
        block = self._open
        return block if block and block.kind == "thinking" else self._add(Block("thinking"))

    def _add(self, block: Block) -> Block:
        self.blocks.append(block)
        self._open = block
        self.started = True
        return block


class Reader(ABC):
    """Reads one provider format. It may raise any of `codec.UNREADABLE`."""

    def __init__(self, reply: Reply, issuer: str) -> None:
        self.reply = reply
        self.issuer = issuer

    @abstractmethod
    def event(self, data: bytes) -> None: ...

    @abstractmethod
    def whole(self, body: bytes) -> None: ...

    def end(self) -> None:
        """The stream ended without its terminal event."""
        if not self.reply.started:
            raise ProviderError("transient", "The provider's stream ended with no content.")
        raise ProviderError("transient", "The provider's stream ended before the reply did.")
