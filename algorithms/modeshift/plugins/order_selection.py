from modeshift.core.context import Context
from modeshift.core.plugin import Plugin, Role
from modeshift.core.result import Result
from modeshift.core.task import Task
from modeshift.orders.selection import OrderSelection


class SelectOrders(Plugin):
    """Find which inputs affect each output, after what delay and through how many lags, and say how sure that is."""

    id = "order-selection"
    title = "Find lags"
    role = Role.ANALYSE
    params = OrderSelection
    rank = 5

    def run(self, params: OrderSelection, ctx: Context, task: Task) -> Result:
        return params.select(task, ctx)
