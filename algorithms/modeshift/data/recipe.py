"""Corrections to how a file is read. Whatever is left empty is worked out from the file."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from modeshift.errors import InputError

TimeUnit: TypeAlias = Literal[
    "ns", "us", "ms", "s", "min", "h", "d", "steps", "hhmmss", "unix", "spreadsheet", "matlab", "filetime", "dotnet"
]
Seconds: TypeAlias = Annotated[float, Field(ge=1e-12, le=1e12, allow_inf_nan=False)]


class Recipe(BaseModel):
    """Rows are numbered from 1, as in a spreadsheet. Columns go by their names in the file, without units."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    encoding: str | None = Field(default=None, description="The text encoding, such as utf-8, cp1252 or shift_jis.")
    separator: str | None = Field(
        default=None, description="The character between cells, or 'tab', or 'spaces' for runs of blanks."
    )
    decimal_mark: Literal[".", ","] | None = Field(default=None, description="The mark before a number's fraction.")
    sheet: str | None = Field(default=None, description="The workbook's sheet, or the MATLAB variable, to read.")
    name_rows: list[Annotated[int, Field(ge=1)]] | None = Field(
        default=None, description="The rows that hold the column names; several are joined. An empty list: no names."
    )
    units_row: int | None = Field(default=None, ge=0, description="The row that holds the units; 0 if there is none.")
    first_data_row: int | None = Field(default=None, ge=1, description="The first row that holds data.")

    time_columns: list[str] | None = Field(
        default=None, max_length=7, description="The time column, or the date and time columns. An empty list: no time."
    )
    time_format: str | None = Field(default=None, description="How times are written, such as %d.%m.%Y %H:%M:%S.")
    day_first: bool | None = Field(default=None, description="Whether 01/02/2024 is the first of February.")
    time_unit: TimeUnit | None = Field(
        default=None, description="What a time given as a number counts: elapsed time, steps, or a kind of date."
    )
    sample_time: Seconds | None = Field(
        default=None, description="Seconds from row to row, for a file that has no clock or counts steps."
    )
    grid: Seconds | None = Field(
        default=None, description="Put the data on an even grid of this many seconds. A coarser grid averages."
    )
    age_limit: Seconds | None = Field(
        default=None, description="On a grid, the longest time in seconds for which a value is held."
    )

    tag_column: str | None = Field(default=None, description="In a tag/time/value log, the column that names the tag.")
    value_column: str | None = Field(default=None, description="In a tag/time/value log, the column of values.")
    quality_column: str | None = Field(default=None, description="In a tag/time/value log, the column of qualities.")
    good_quality: list[str] | None = Field(default=None, description="The qualities that mark a value as good.")

    missing_values: list[float] | None = Field(
        default=None, description="Numbers that stand for a missing value, such as -9999. An empty list: none do."
    )
    signals: list[str] | None = Field(
        default=None, description="Columns to read as signals, even if they look like time, a counter or text."
    )
    drop: list[str] | None = Field(default=None, description="Columns to leave out.")
    rename: dict[str, str] | None = Field(default=None, description="New names, by the names in the file.")
    units: dict[str, str] | None = Field(default=None, description="Units, by the names in the file; '' for no unit.")

    @classmethod
    def load(cls, path: str | Path) -> Recipe:
        """Read a recipe from a JSON file."""
        try:
            return cls.model_validate_json(Path(path).read_text(encoding="utf-8-sig"))
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, e['loc'])) or 'JSON'}: {e['msg']}" for e in error.errors())
            raise InputError(f"The recipe {path} is not valid. {faults}.") from None
        except (OSError, UnicodeError) as error:
            raise InputError(f"The recipe {path} cannot be read: {error}.") from None

    def filled(self, **assumptions: object) -> Recipe:
        """A copy with these values wherever this recipe says nothing."""
        return self.model_copy(update={k: v for k, v in assumptions.items() if getattr(self, k) is None})
