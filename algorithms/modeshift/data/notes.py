"""What the reader tells the user about a file."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Kind: TypeAlias = Literal["assumed", "dropped", "missing", "gap", "constant", "flat", "spike"]


@dataclass(frozen=True)
class Note:
    kind: Kind
    message: str
    signal: str | None = None
    """The signal that it is about, if it is about just one."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
