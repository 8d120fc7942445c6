"""From an upload to a version's Parquet and summary. Run as a module, this is a reading job's child: no Django."""

import json
import sys
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from modeshift.data.reading import Reading, inspect
from modeshift.data.recipe import Recipe
from modeshift.data.storage import to_parquet
from modeshift.errors import InputError


@dataclass(frozen=True)
class Facts:
    """What the database keeps about a version's file."""

    summary: dict[str, Any]
    rows: int
    sample_time: float | None
    size: int
    checksum: str
    simulated: bool


def pack(reading: Reading) -> tuple[bytes, Facts]:
    data = reading.recording
    parquet = to_parquet(data)
    checksum = sha256(parquet).hexdigest()
    return parquet, Facts(reading.summary(), len(data), data.sample_time, len(parquet), checksum, data.simulated)


def convert(source: bytes | Path, recipe: dict[str, Any], name: str) -> tuple[bytes, Facts]:
    return pack(inspect(source, Recipe.model_validate(recipe), name=name))


def main(folder: Path) -> int:
    request = json.loads((folder / "request.json").read_text())
    try:
        parquet, facts = convert(folder / "upload", request["recipe"], request["name"])
    except InputError as error:
        (folder / "error.txt").write_text(str(error), encoding="utf-8")
        return 2
    (folder / "version.parquet").write_bytes(parquet)
    (folder / "facts.json").write_text(json.dumps(asdict(facts)))
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
