from modeshift.evaluation.fitting import FitPlugin
from modeshift.linear.arx import Arx


class FitArx(FitPlugin):
    """Fit a linear model, finding its orders, dead times and offset. Quick, and often hard to beat."""

    id = "arx"
    title = "Linear ARX"
    params = Arx
    rank = 10
    quick = True
