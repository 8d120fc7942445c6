"""Errors that callers are meant to handle."""


class InputError(ValueError):
    """Bad data, settings or files. The message names the cause and is fit to show to a user."""


class Cancelled(Exception):
    """The user asked for the work to stop."""


class ServerError(RuntimeError):
    """A server could not be reached, refused the caller, or could not finish a job."""
