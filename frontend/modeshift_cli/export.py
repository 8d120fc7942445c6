"""`modeshift export`"""

from pathlib import Path

import click

from modeshift_cli.options import FILE, FOLDER


@click.command()
@click.argument("model", type=FILE)
@click.option("--out", required=True, type=FOLDER, help="The folder for model.onnx and check.json.")
def export(model: Path, out: Path) -> None:
    """Export one step of a model to ONNX, with a run to check it by."""
    from modeshift.core.modelfile import load

    for path in load(model).export(out):
        click.echo(path)
