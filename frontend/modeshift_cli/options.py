"""Option types and parsing that several commands share."""

import csv
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

recipe_option = click.option("--recipe", type=FILE, help="A JSON file of corrections to how the data is read.")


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


def warn(warnings: Iterable[Any]) -> None:
    for warning in warnings:
        click.echo(f"Warning ({warning.code}): {warning.message}", err=True)
