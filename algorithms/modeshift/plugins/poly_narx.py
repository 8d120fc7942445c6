from modeshift.evaluation.fitting import FitPlugin
from modeshift.narx.poly_narx import PolyNarx


class FitPolyNarx(FitPlugin):
    """Fit a nonlinear model that you can read: a short sum of products of past inputs and outputs."""

    id = "poly-narx"
    title = "Polynomial NARX"
    rank = 30
    params = PolyNarx
