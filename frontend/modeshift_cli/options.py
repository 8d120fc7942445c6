"""Options and output that several commands share."""

from __future__ import annotations

import csv
import json
import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from modeshift.errors import InputError

if TYPE_CHECKING:
    from modeshift.core.result import Notice, Result
    from modeshift.data.recipe import Recipe

Command = TypeVar("Command", bound=Callable[..., None])

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

recipe_option = click.option("--recipe", type=FILE, help="A JSON file of corrections to how the data is read.")


def run_options(command: Command) -> Command:
    """What a plugin is told, here or on a server."""
    for option in (
        click.option("--seed", type=click.IntRange(min=0), default=0, help="The same seed gives the same result."),
        click.option(
            "--set",
            "settings",
            metavar="NAME=VALUE",
            multiple=True,
            callback=lambda ctx, param, pairs: assignments(pairs, "--set"),
            help="A setting; see `modeshift plugins ID`.",
        ),
        click.option("--outputs", metavar="Y,Z", multiple=True, callback=names, help="The output signals."),
        click.option("--inputs", metavar="A,B", multiple=True, callback=names, help="The input signals."),
    ):
        command = option(command)
    return command


def names(ctx: click.Context, param: click.Parameter, lists: Iterable[str]) -> tuple[str, ...]:
    """Comma-separated names. One that holds a comma goes in double quotes."""
    return tuple(name.strip() for row in csv.reader(lists, skipinitialspace=True) for name in row if name.strip())


def assignments(pairs: Iterable[str], option: str) -> dict[str, Any]:
    """NAME=VALUE pairs. A value is JSON if it can be, or else text."""
    values = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"'{pair}' is not NAME=VALUE.", param_hint=option)
        try:
            values[name.strip()] = json.loads(value)
        except (ValueError, RecursionError):
            values[name.strip()] = value
    return values


def conditions(text: str) -> dict[str, float]:
    values = assignments(text.split(",") if text else [], "--conditions")
    if not all(isinstance(value, int | float) and math.isfinite(value) for value in values.values()):
        raise InputError(f"Conditions must be numbers; got '{text}'.")
    return values


def recipe(file: Path | None) -> Recipe | None:
    from modeshift.data.recipe import Recipe

    return Recipe.load(file) if file else None


def note(notes: Iterable[str]) -> None:
    for line in notes:
        click.echo(f"Note: {line}", err=True)


def warn(warnings: Iterable[Notice]) -> None:
    for warning in warnings:
        click.echo(f"Warning ({warning.code}): {warning.message}", err=True)


def report(result: Result, folder: Path | None) -> None:
    """Print a result's warnings and verdict, and save its files."""
    from modeshift.evaluation.report import save_result

    written = save_result(result, folder) if folder else []
    warn(result.warnings)
    click.echo(result.verdict)
    if written:
        click.echo(f"Wrote {', '.join(map(str, written))}")
