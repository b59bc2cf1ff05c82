"""Token counts, the same for every vendor."""

from msgspec import Struct


class Usage(Struct, frozen=True, array_like=True):
    """The counts are disjoint: `input` leaves out cache reads and writes."""

    input: int = 0
    output: int = 0  # thinking included
    cache_read: int = 0
    cache_write: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def total(self) -> int:
        return self.prompt + self.output
