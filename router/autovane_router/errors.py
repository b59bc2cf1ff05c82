"""Errors that are shown to a person as they are."""


class AutovaneError(Exception):
    """The message names the cause and the remedy, and holds no secret."""


class AlreadyRunningError(AutovaneError):
    """Another process serves from the same folder."""


class NotRunningError(AutovaneError):
    """A command needs the service, and none answers."""
