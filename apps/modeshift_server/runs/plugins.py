"""The installed plugins, as the server picks among them: by role and rank, never by name."""

from modeshift.core.discovery import catalogue
from modeshift.core.plugin import Plugin, Role
from modeshift.errors import InputError

DERIVING = (Role.FIT, Role.MIGRATE)
"""The roles whose purpose is a new model."""


def first_plugin(role: Role | str) -> Plugin:
    for plugin in catalogue().available.values():
        if plugin.role == role:
            return plugin
    raise InputError(f"No plugin with the role '{role}' is installed.")
