from modeshift.cellmap.pipeline import Settings, map_cells
from modeshift.core.context import Context
from modeshift.core.plugin import Needs, Plugin, Role
from modeshift.core.result import Result
from modeshift.core.task import Task


class MapCells(Plugin):
    """Show where the plant settles, from which states, and how likely it is to leave. It fits a model, or takes one."""

    id = "c-gcm"
    title = "Attractors and basins (C-GCM)"
    role = Role.ANALYSE
    params = Settings
    needs = Needs(inputs=False, max_models=1, takes_test=True)
    rank = 75

    def run(self, params: Settings, ctx: Context, task: Task) -> Result:
        return map_cells(params, ctx, task)
