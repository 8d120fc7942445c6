"""A Modeshift server, from a notebook or a script."""

from modeshift.client.client import Client
from modeshift.client.records import Dataset, Mode, Version
from modeshift.client.stream import Receipt, Stream
from modeshift.errors import ServerError

__all__ = ["Client", "Dataset", "Mode", "Receipt", "ServerError", "Stream", "Version"]
