from modeshift.evaluation.fitting import FitPlugin
from modeshift.narx.narx_bp import NarxBp


class FitNarxBp(FitPlugin):
    """Fit a neural network on past inputs and outputs. It finds its own lags and dead times."""

    id = "narx-bp"
    title = "NARX-BP network"
    rank = 20
    params = NarxBp
