"""Finding the installed plugins. One that fails to load does not affect the rest."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import NamedTuple

from modeshift.core.params import Params
from modeshift.core.plugin import Plugin, Role
from modeshift.data.recording import quoted
from modeshift.errors import InputError

GROUP = "modeshift.plugins"


class Catalogue(NamedTuple):
    available: dict[str, Plugin]
    unavailable: dict[str, str]
    """The reason, by id."""


@cache
def _entries() -> dict[str, list[EntryPoint]]:
    found: dict[str, list[EntryPoint]] = {}
    for entry in entry_points(group=GROUP):
        found.setdefault(entry.name, []).append(entry)
    return found


@cache
def find_plugin(id: str) -> Plugin:
    """Import this one plugin."""
    if id not in _entries():
        raise InputError(f"There is no plugin '{id}'. Installed: {quoted(sorted(_entries()))}.")
    try:
        return _load(*_entries()[id])
    except (Exception, SystemExit) as error:
        raise InputError(f"The plugin '{id}' is unavailable: {type(error).__name__}: {error}") from error


@cache
def catalogue() -> Catalogue:
    """Import every plugin."""
    plugins, unavailable = [], {}
    for id in _entries():
        try:
            plugins.append(find_plugin(id))
        except InputError as error:
            unavailable[id] = str(error)
    return Catalogue({plugin.id: plugin for plugin in sorted(plugins, key=lambda p: (p.rank, p.id))}, unavailable)


def package_of(id: str) -> dict[str, str]:
    """{name: version} of the package that brings a plugin."""
    return {entry.dist.name: entry.dist.version for entry in _entries().get(id, []) if entry.dist}


def _load(entry: EntryPoint, *rivals: EntryPoint) -> Plugin:
    if rivals:
        raise LookupError(f"{entry.value} and {rivals[0].value} both claim this id")
    plugin = entry.load()()
    if not (isinstance(plugin, Plugin) and issubclass(plugin.params, Params) and plugin.title and Role(plugin.role)):
        raise TypeError(f"{entry.value} is not a Plugin with a title, a role and Params")
    if plugin.id != entry.name:
        raise ValueError(f"its entry point is named '{entry.name}', but its id is '{plugin.id}'")
    plugin.params()  # It must work with no settings.
    return plugin
