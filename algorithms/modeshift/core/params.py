"""Settings, declared once for the form, the API schema, `--set` and Python."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from modeshift.data.recording import quoted
from modeshift.errors import InputError


class Params(BaseModel):
    """Every field needs a default and a description."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, validate_assignment=True, defer_build=True)

    @classmethod
    def settings(cls) -> list[str]:
        """The names of the fields that a user of the plugin may set."""
        return [name for name, field in cls.model_fields.items() if not field.exclude]

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        if unknown := [name for name in values if name not in cls.settings()]:
            raise InputError(f"There is no setting {quoted(unknown)}. The settings are: {quoted(cls.settings())}.")
        try:
            return cls(**values)
        except ValidationError as error:
            raise InputError(explain(error)) from error


def explain(error: ValidationError) -> str:
    """The first fault of each field, in one line."""
    faults: dict[str, str] = {}
    for fault in error.errors():
        field = "".join(f"{name}: " for name in fault["loc"][:1])
        faults.setdefault(field, fault["msg"].removeprefix("Value error, ").rstrip("."))
    return "; ".join(field + message for field, message in faults.items()) + "."
