from modeshift.core.context import Context
from modeshift.core.model import Model
from modeshift.core.plugin import Needs, Plugin, Role
from modeshift.core.result import Notice, Result
from modeshift.core.screening import screen
from modeshift.core.task import Task
from modeshift.errors import InputError
from modeshift.migration.migrator import Migrator
from modeshift.migration.proof import Proof
from modeshift.migration.refinement import refine
from modeshift.migration.steering import pretune_and_judge


class Migrate(Plugin):
    """Adapt a model to a new operating mode from a few samples, and show whether that helped."""

    id = "migration"
    title = "Migrate to a new mode"
    role = Role.MIGRATE
    params = Migrator
    needs = Needs(min_models=1, max_models=1, takes_test=True)
    rank = 50

    def run(self, params: Migrator, ctx: Context, task: Task) -> Result:
        if params.method == "pretune":
            return pretune_and_judge(task, params.conditions, ctx)
        if params.conditions:
            raise InputError("The setting 'conditions' steers a pre-tuned model, so it needs method = pretune.")
        data, spikes = screen(task.data)
        result = Proof(params, task.models[0], data, task.test).result(ctx)
        result.warnings += spikes
        if any(recording.conditions != task.data.conditions for recording in task.recordings):
            message = "The recordings have different conditions, but were taken as one mode. See method = pretune."
            result.warnings.append(Notice(code="mixed-modes", message=message))
        return result

    def make_online(self, model: Model) -> Model:
        return refine(model)
