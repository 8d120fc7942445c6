"""A real ARX fit that a test can hold up or make misbehave."""

import os
import time
from pathlib import Path
from typing import Literal

from modeshift.evaluation.fitting import FitPlugin
from modeshift.linear.arx import Arx


class ArxInDrill(Arx):
    gate: str = ""
    fault: Literal["none", "spin", "hoard"] = "none"


class FitInDrill(FitPlugin):
    """Fit a linear model, once the gate opens."""

    id = "drill"
    title = "Drill"
    params = ArxInDrill

    def run(self, params, ctx, task):
        Path(params.gate, f"{os.getpid()}.pid").touch()
        if params.fault == "spin":
            sum(range(10**11))  # Compiled code that keeps the interpreter's lock, and never looks for a cancel.
        hoard = []
        while not Path(params.gate, "open").exists():
            ctx.progress(0.0, "Waiting at the gate")
            if params.fault == "hoard" and len(hoard) < 60:
                hoard.append(b"x" * 25_000_000)
            time.sleep(0.05)
        return super().run(params, ctx, task)
