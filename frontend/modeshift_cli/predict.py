"""`modeshift predict`"""

from pathlib import Path

import click

from modeshift.errors import InputError
from modeshift_cli.options import FILE, recipe_option, warn

NEW_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("model", type=FILE)
@click.argument("file", type=FILE)
@click.option("--horizon", metavar="free|N", default="free", show_default=True, help="How many steps ahead to predict.")
@click.option(
    "--warmup", type=click.IntRange(min=0), help="Measured rows to start from. By default, as the model needs."
)
@click.option("--learn", is_flag=True, help="Have an online model predict each row, then learn from it.")
@click.option("--save-model", type=NEW_FILE, help="With --learn: where to save the model as it ends.")
@recipe_option
@click.option("--out", required=True, type=NEW_FILE, help="The CSV file to write.")
def predict(
    model: Path,
    file: Path,
    horizon: str,
    warmup: int | None,
    learn: bool,
    save_model: Path | None,
    recipe: Path | None,
    out: Path,
) -> None:
    """Predict a file's outputs: one row out for each row in.

    Warm-up rows repeat the measurement. A row that cannot be predicted is left empty.
    """
    from modeshift.core.files import write_whole
    from modeshift.core.modelfile import load
    from modeshift.data.reading import read
    from modeshift.data.recipe import Recipe
    from modeshift.data.storage import to_csv

    if horizon != "free" and not horizon.isdecimal():
        raise InputError(f"The horizon must be 'free' or a whole number of steps; got '{horizon}'.")
    if save_model and not learn:
        raise InputError("--save-model needs --learn: without it, the model does not change.")
    if out.exists() and (out.samefile(file) or out.samefile(model)):
        raise InputError(f"--out would overwrite '{out}', which is being read. Choose another name.")
    loaded = load(model)
    data = read(file, Recipe.load(recipe) if recipe else None, signals=(*loaded.inputs, *loaded.outputs))
    prediction = loaded.predict(data, "free" if horizon == "free" else int(horizon), warmup, learn=learn)
    write_whole(out, to_csv(prediction.recording))
    if save_model:
        prediction.model.save(save_model)
    for note in data.notes:
        click.echo(f"Note: {note}", err=True)
    warn(prediction.warnings)
