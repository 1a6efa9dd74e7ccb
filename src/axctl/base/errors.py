"""Errors whose message is meant for the user."""


class AxError(Exception):
    """The command ran and failed."""

    exit_code = 1


class NotFoundError(AxError):
    """The thing named does not exist."""


class RefusedError(AxError):
    """The request is malformed, or carrying it out would be unsafe."""

    exit_code = 2
