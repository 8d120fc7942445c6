from modeshift.auto.auto import Auto
from modeshift.evaluation.fitting import FitPlugin


class FitAuto(FitPlugin):
    """Try linear, polynomial, neural and state-space models, and keep the simplest that simulates as well as any."""

    id = "auto"
    title = "Automatic"
    rank = 0
    params = Auto
