from pydantic import Field

from modeshift.core.context import Context
from modeshift.core.params import Params
from modeshift.core.plugin import Needs, Plugin, Role
from modeshift.core.result import Result
from modeshift.core.task import Task
from modeshift.evaluation.proposals import propose_modes


class ProposeParams(Params):
    shortest: int | None = Field(
        None, ge=5, description="The fewest rows in one stay. Empty: 2% of the rows, from 20 up to 2,000."
    )


class ProposeModes(Plugin):
    """Find operating modes: separate levels at which the plant stays. Name signals to look at those alone."""

    id = "propose-modes"
    title = "Propose modes"
    role = Role.ANALYSE
    params = ProposeParams
    needs = Needs(inputs=False, outputs=False)
    rank = 80
    quick = True

    def run(self, params: ProposeParams, ctx: Context, task: Task) -> Result:
        return propose_modes(task, ctx, params.shortest)
