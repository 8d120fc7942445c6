from pydantic import Field

from modeshift.core.context import Context
from modeshift.core.params import Params
from modeshift.core.plugin import Needs, Plugin, Role
from modeshift.core.result import Result
from modeshift.core.task import Task
from modeshift.evaluation.comparison import compare


class EvaluateParams(Params):
    warmup: int | None = Field(
        None, ge=0, description="Measured rows that start each free run. Empty: as many as the models need."
    )
    operating_point: dict[str, float] = Field(
        {},
        description='Where the step responses start, such as {"valve": 40}. Other inputs sit at their training means.',
    )


class Evaluate(Plugin):
    """Score one or more models on any data, side by side."""

    id = "evaluate"
    title = "Check models on data"
    role = Role.JUDGE
    params = EvaluateParams
    needs = Needs(min_models=1, max_models=32)
    rank = 60
    quick = True

    def run(self, params: EvaluateParams, ctx: Context, task: Task) -> Result:
        return compare(task, ctx, params.warmup, params.operating_point)
