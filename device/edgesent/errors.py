"""Errors that a user can cause. Each message names the cause and, if there is one, the remedy."""


class EdgesentError(Exception):
    """The base of every error that is not a bug in edgesent."""


class ModelError(EdgesentError):
    """A model file or run folder is missing, damaged, or cannot be trusted."""


class DataError(EdgesentError):
    """A data file or corpus cannot be read, or is ambiguous."""


class ConfigError(EdgesentError):
    """A setting is unknown, has a bad value, or contradicts another."""


class BrokerError(EdgesentError):
    """The broker cannot be reached or refuses us, or no agent answers."""


class UpdateError(EdgesentError):
    """A push, or another signed message of a fleet, is refused."""


class RequestError(EdgesentError):
    """A text or request cannot be answered. `code` is its error code on the wire."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
