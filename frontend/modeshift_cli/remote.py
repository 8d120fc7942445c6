"""`modeshift remote`: the client's calls, as commands."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from modeshift.errors import InputError
from modeshift_cli import options
from modeshift_cli.options import FILE, FOLDER, NEW_FILE

if TYPE_CHECKING:
    from modeshift.client import Client, Dataset, Mode

mode_option = click.option("--mode", default="", help="The name of the mode.")
name_option = click.option("--name", default="", help="Its name on the server.")


@click.group()
@click.option("--team", envvar="MODESHIFT_TEAM", help="The team to work in, if you can edit in several.")
def remote(team: str | None) -> None:
    """Work on a server, named by MODESHIFT_URL and MODESHIFT_TOKEN.

    A VERSION is team/name@3, team/name@latest or team/name@ALIAS.
    """


def connect() -> Client:
    """Made by each command, so that help needs no token."""
    from modeshift.client import Client

    ctx = click.get_current_context()
    assert ctx.parent
    return ctx.with_resource(Client(team=ctx.parent.params["team"]))


@remote.command()
@click.argument("file", type=FILE)
@name_option
@click.option("--mode", help="Also make a mode of this name from all its rows.")
@click.option("--conditions", metavar="A=1,B=2", default="", help="That mode's conditions.")
@click.option("--modes-from", metavar="COLUMN", help="Also make a mode for each value of this column.")
@options.recipe_option
def upload(
    file: Path, name: str, mode: str | None, conditions: str, modes_from: str | None, recipe: Path | None
) -> None:
    """Upload an export as a dataset."""
    if conditions and not mode:
        raise InputError("--conditions belong to a mode: name it with --mode.")
    server, levels = connect(), options.conditions(conditions)
    dataset = server.upload(file, name, recipe=options.recipe(recipe))
    options.note(dataset.summary["notes"])
    click.echo(f"Dataset '{dataset.name}': {dataset.summary['rows']:,} rows")
    modes = [server.add_mode(mode, dataset, conditions=levels)] if mode else []
    for made in modes + (server.modes_from_column(dataset, modes_from) if modes_from else []):
        click.echo(f"Mode '{made.name}': {made.rows:,} rows")


@remote.command()
@click.argument("plugin")
@click.argument("data", nargs=-1, required=True)
@options.run_options
@click.option("--model", metavar="VERSION", multiple=True, help="A model to work on. Repeatable.")
@click.option("--test", metavar="DATA", multiple=True, help="Data for judging alone. Repeatable.")
@click.option("--name", default="", help="The model that a new version joins.")
@click.option("--out", type=FOLDER, help="A folder for result.json, report.html and model.msm.")
def run(
    plugin: str, data: tuple[str, ...], test: tuple[str, ...], settings: dict[str, Any], out: Path | None, **order: Any
) -> None:
    """Run a plugin on a worker. DATA is the name of a mode or, if no mode has it, of a dataset."""
    server = connect()
    if clash := set(settings) & {"data", "test", "mode", *order}:
        raise InputError(f"'{clash.pop()}' is not one of a plugin's settings.")
    found, tests = ([_find(server, name) for name in names] for names in (data, test))
    result = server.wait(server.submit(plugin, found, test=tests, **order, **settings))
    options.report(result, out)
    if version := result.run.get("version"):
        click.echo(f"Saved as {version}")


def _find(server: Client, name: str) -> Mode | Dataset:
    is_mode = any(mode["name"] == name for mode in server.get("modes/", name=name, archived=False)["results"])
    return server.mode(name) if is_mode else server.dataset(name)


@remote.command()
@click.argument("model", type=FILE)
@name_option
@mode_option
@click.option("--note", default="", help="What others should know of it.")
def publish(model: Path, name: str, mode: str, note: str) -> None:
    """Add a model file as a new version."""
    click.echo(connect().publish(model, name, mode=mode, note=note).reference)


@remote.command()
@click.argument("version")
@mode_option
@click.option("--out", required=True, type=NEW_FILE, help="The .msm file to write.")
def fetch(version: str, mode: str, out: Path) -> None:
    """Download a version's model file."""
    connect().load(version, mode).save(out)


@remote.command()
@click.argument("version")
@click.option("--reason", required=True, help="Why, for the history.")
@click.option("--alias", default="production", show_default=True)
@click.option("--mode", default="", help="By default, the version's own mode.")
@click.option("--ask", is_flag=True, help="Ask the team's admins, in place of setting it.")
def alias(version: str, reason: str, alias: str, mode: str, ask: bool) -> None:
    """Point an alias at a version. That takes an admin."""
    if ask:
        request = connect().request_alias(version, reason, alias, mode)
        click.echo(f"An admin can approve this on the site, or with: modeshift remote approve {request}")
    else:
        connect().set_alias(version, reason, alias, mode)


@remote.command()
@click.argument("request", type=int)
@click.option("--answer", default="", help="A remark, for the history.")
def approve(request: int, answer: str) -> None:
    """Grant a request for an alias."""
    connect().approve(request, answer)


@remote.command()
@click.argument("version")
@click.option("--with", "team", metavar="TEAM", help="The other team's short name.")
@click.option("--everyone", is_flag=True, help="Share with everyone on the server.")
@click.option("--download", is_flag=True, help="Let them also download and migrate it.")
@click.option("--include-rows", is_flag=True, help="Allow that even if its file holds training rows.")
def share(version: str, team: str | None, everyone: bool, download: bool, include_rows: bool) -> None:
    """Let others view and run all of a model's versions."""
    if bool(team) == everyone:
        raise InputError("Give either --with TEAM or --everyone.")
    connect().share(version, team or None, download=download, include_rows=include_rows)


@remote.command()
@click.argument("version")
@name_option
@mode_option
@click.option("--following", type=click.Choice(["learn", "refine", "monitor"]), help="By default, learn if it can.")
def stream(version: str, name: str, mode: str, following: str | None) -> None:
    """Start a live stream from a version, and print its id."""
    server = connect()
    click.echo(server.start_stream(server.version(version, mode), name, following=following or "").id)


@remote.command()
@click.argument("stream", type=int)
@click.argument("file", type=FILE)
@click.option("--first-step", type=click.IntRange(min=0), help="Number the rows from this, in place of their own time.")
@options.recipe_option
def send(stream: int, file: Path, first_step: int | None, recipe: Path | None) -> None:
    """Post a file's rows to a stream. Sending them again does no harm."""
    from modeshift.data.reading import read

    receipt = connect().stream(stream).send(read(file, options.recipe(recipe)) if recipe else file, first_step)
    for warning in receipt.warnings:
        click.echo(f"Warning: {warning}", err=True)
    click.echo(", ".join(f"{count:,} {status}" for status, count in receipt.statuses.items()))
    if receipt.alarm:
        click.echo(f"Drift alarm on {', '.join(receipt.alarm['outputs'])}")
