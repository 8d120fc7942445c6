"""`modeshift inspect`."""

import json
from pathlib import Path
from typing import Any

import click


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--recipe", type=click.Path(path_type=Path), help="A JSON file of corrections to the reading.")
@click.option("--save-recipe", type=click.File("w", "utf-8"), help="Write the recipe that was used, to edit or reuse.")
def inspect(file: Path, as_json: bool, recipe: Path | None, save_recipe: Any) -> None:
    """Say how FILE is read: its time, its signals, and what was assumed, dropped or flagged."""
    from modeshift.data import reading
    from modeshift.data.recipe import Recipe

    result = reading.inspect(file, Recipe.load(recipe) if recipe else None)
    if save_recipe:
        save_recipe.write(result.recipe.model_dump_json(indent=2, exclude_none=True) + "\n")
    summary = result.summary()
    click.echo(json.dumps(summary, indent=2, allow_nan=False) if as_json else _as_text(summary))


def _as_text(summary: dict[str, Any]) -> str:
    step = summary["sample_time_s"]
    facts = [
        ("Rows", f"{summary['rows']:,}"),
        ("Start", str(summary["start"])),
        ("Sample time", f"{step:g} s" if step else "not stated; time is in steps"),
        ("Segments", f"{summary['segments']:,}"),
        *(("Text", label["name"]) for label in summary["labels"]),
    ]
    signals = [("Signal", "Unit", "Missing", "First", "Lowest", "Highest")] + [
        (s["name"], s["unit"] or "", f"{s['missing']:,}", *(_number(s[key]) for key in ("first", "min", "max")))
        for s in summary["signals"]
    ]
    notes = "\n".join(f"- {note}" for note in summary["notes"])
    return "\n\n".join(filter(None, [_aligned(facts), _aligned(signals), notes]))


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:g}"


def _aligned(rows: list[Any]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
