"""`modeshift export`"""

from pathlib import Path

import click

from modeshift_cli.options import FILE, FOLDER


@click.command()
@click.argument("model", type=FILE)
@click.option("--out", required=True, type=FOLDER, help="The folder for model.onnx and check.json.")
def export(model: Path, out: Path) -> None:
    """Export one step of a model to ONNX, with a run to check it by."""
    from modeshift.core.export import export as to_onnx
    from modeshift.core.files import write_whole
    from modeshift.core.modelfile import load

    for name, content in to_onnx(load(model)).items():
        write_whole(out / name, content)
        click.echo(out / name)
