"""What the service tells whoever is watching it."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

Topic = Literal["status", "settings", "health", "turn", "install", "learning", "budget", "raise"]


class Event(Struct, frozen=True):
    topic: Topic
    text: str = ""


Listener = Callable[[Event], None]


class Events:
    """Listeners run on whichever thread publishes, so they must return at once."""

    def __init__(self) -> None:
        self._listeners: dict[object, Listener] = {}

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """Returns the call that unsubscribes."""
        ticket = object()
        self._listeners[ticket] = listener

        def unsubscribe() -> None:
            self._listeners.pop(ticket, None)

        return unsubscribe

    def publish(self, topic: Topic, text: str = "") -> None:
        for listener in self._listeners.copy().values():
            listener(Event(topic, text))
