"""`modeshift run`"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from modeshift.errors import InputError
from modeshift.progress import shown
from modeshift_cli import options
from modeshift_cli.options import FILE, FOLDER


@click.command()
@click.argument("plugin")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=FILE)
@options.run_options
@click.option(
    "--model", "models", multiple=True, type=FILE, help="A model to work on, which names the signals. Repeatable."
)
@click.option("--test", "tests", multiple=True, type=FILE, help="Data for judging alone. Repeatable.")
@click.option("--where", metavar="COLUMN=VALUE", help="Use only these rows of each file, such as Grade=A.")
@click.option(
    "--conditions", metavar="A=1,B=2", multiple=True, help="A file's mode conditions: once for each FILE, in order."
)
@options.recipe_option
@click.option("--cores", type=click.IntRange(min=1), help="How many cores to use. By default, all.")
@click.option("--out", required=True, type=FOLDER, help="The folder for result.json, report.html and model.msm.")
def run(
    plugin: str,
    files: tuple[Path, ...],
    inputs: tuple[str, ...],
    outputs: tuple[str, ...],
    models: tuple[Path, ...],
    tests: tuple[Path, ...],
    settings: dict[str, Any],
    where: str | None,
    conditions: tuple[str, ...],
    recipe: Path | None,
    seed: int,
    cores: int | None,
    out: Path,
) -> None:
    """Run a plugin on one or more files, with no server."""
    from modeshift.core.context import Context
    from modeshift.core.discovery import find_plugin
    from modeshift.core.estimator import available_cores
    from modeshift.core.execution import execute
    from modeshift.core.modelfile import load
    from modeshift.core.task import Task
    from modeshift.data.reading import read

    found = find_plugin(plugin)
    found.params.parse(settings)
    if conditions and len(conditions) != len(files):
        raise InputError(f"Give --conditions once for each of the {len(files)} files; got {len(conditions)}.")
    loaded = tuple(map(load, models))
    wanted = [*inputs, *outputs, *(name for model in loaded for name in (*model.inputs, *model.outputs))]
    corrections = options.recipe(recipe)
    recordings, test = ([read(file, corrections, signals=wanted) for file in group] for group in (files, tests))
    if where:
        column, _, value = map(str.strip, where.partition("="))
        recordings, test = ([each.where(column, value) for each in group] for group in (recordings, test))
    for number, text in enumerate(conditions):
        recordings[number] = replace(recordings[number], conditions=options.conditions(text))

    task = Task(tuple(recordings), inputs, outputs, loaded, tuple(test), tuple(map(str, models)))
    with shown() as progress:
        result = execute(found, task, settings, Context(seed, cores or available_cores(), progress))
    options.note(result.run["notes"])
    options.report(result, out)
