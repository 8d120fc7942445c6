"""Refusing data that no method could learn from, by its cause."""

import numpy as np

from modeshift.core.lags import usable_rows
from modeshift.data.recording import Recording, quoted
from modeshift.errors import InputError


def require_rows(data: Recording, least: int, purpose: str, depth: int = 0) -> None:
    """There must be `least` complete rows with `depth` unbroken rows before them, and every output must move."""
    missing = {name: np.isnan(data[name]).mean() for name in data.names if len(data)}
    if empty := [name for name, share in missing.items() if share == 1]:
        raise InputError(f"{quoted(empty)} has no valid value. Leave it out.")
    if (count := len(usable_rows(data, depth))) < least:
        history = f" and follow {depth} more without a gap" * bool(depth)
        message = f"Too few rows: {count} have a value for every signal{history}, and {purpose} needs {least}."
        if missing and missing[worst := max(missing, key=missing.__getitem__)] > 0.1:
            message += f" '{worst}' is missing in {missing[worst]:.0%} of the rows."
        raise InputError(message)
    complete = data.complete()
    if flat := [name for name in data.outputs if not np.ptp(data[name][complete])]:
        raise InputError(f"The output {quoted(flat)} is constant, so there is nothing to learn from it. Leave it out.")
