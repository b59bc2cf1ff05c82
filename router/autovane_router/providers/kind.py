"""What each kind of provider has to say about itself."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Protocol

from msgspec import Struct

from autovane_router.config.settings import Kind, Model, Provider
from autovane_router.errors import AutovaneError
from autovane_router.protocols.request import Wire

# A model's id, and the fields of Model that the provider states. None means that it does not say.
Listed = tuple[str, dict[str, Any]]


class Preset(Struct, frozen=True, kw_only=True):
    """The starting values for one vendor or server."""

    label: str
    kind: Kind
    base_url: str = ""  # empty when every account has its own
    local: bool = False
    prepaid: bool = True
    key_variables: tuple[str, ...] = ()  # where people keep its key; empty when none is needed
    key_page: str | None = None
    address_variable: str | None = None  # where people keep its address
    signature: tuple[str, str] | None = None  # a path and a JSON field that only this server has


class AnswerError(AutovaneError):
    """The provider answered, but not with what was asked for."""


class Fetch(Protocol):
    def __call__(self, url: str, body: object = None) -> Any:
        """The JSON answer to a GET, or to a POST when there is a body."""


class ProviderKind(ABC):
    wire: ClassVar[Wire]
    presets: ClassVar[Mapping[str, Preset]]  # one of them bears the kind's own name

    @abstractmethod
    def base_url(self, origin: str, path: str) -> str:
        """The one spelling of whichever of this provider's URLs a person pasted."""

    @abstractmethod
    def completion_url(self, provider: Provider, model: Model, stream: bool) -> str: ...

    @abstractmethod
    def models(self, provider: Provider, fetch: Fetch) -> Iterator[Listed]:
        """The chat models. Fails when the key is refused."""

    def headers(self, key: str | None) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    def embedding_models(self, provider: Provider, fetch: Fetch) -> list[str]:
        return []


def fetch_optional(fetch: Fetch, url: str, body: object = None) -> Any:
    """An empty object where a server of this version lacks the endpoint."""
    try:
        return fetch(url, body)
    except AnswerError:
        return {}
