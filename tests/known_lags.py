"""Simulated systems whose lags are known, because they are read from each system's equation."""

import re

import numpy as np
from scipy.signal import lfilter

from modeshift.data.recording import Recording

# An equation gives y[k]. `y1` is y[k-1], `a0` is input a at lag 0. An input that it does not name is irrelevant.
TUNING = {
    "quadratic": ("a", "0.5*y1 + 0.8*a1 + 0.4*a1**2"),
    "bilinear": ("ab", "0.6*y1 - 0.2*y2 + 0.7*a3 + 0.3*y1*a4"),
    "saturating": ("abc", "0.7*y1 + tanh(2*a7) + 0.4*b2"),
    "rational": ("a", "y1/(1 + y1**2) + a1**3"),
    "narendra": ("a", "(y1*y2*y3*a2*(y3 - 1) + a1)/(1 + y2**2 + y3**2)"),
    "product": ("abc", "0.5*y1 + 1.5*a4*b9"),
    "no memory": ("ab", "sin(2*a5) + 0.5*a6**2"),
    "direct": ("ab", "0.4*y1 + a0 + 0.5*abs(b3)"),
    "long delay": ("ab", "1.2*y1 - 0.5*y2 + 0.5*tanh(1.5*a15) + 0.2*a14"),
    "ridge": ("abc", "tanh(0.8*y1 - 0.5*y2 + a2 + 0.7*b6)"),
    "exponential": ("a", "(0.8 - 0.5*exp(-y1**2))*y1 - (0.3 + 0.9*exp(-y1**2))*y2 + a1 + 0.2*a2 + 0.1*a1*a2"),
    "dead zone": ("ab", "0.8*y1 + sign(a10)*maximum(abs(a10) - 0.3, 0)"),
    "tank": ("ab", "y1 - 0.2*sqrt(abs(y1 + 2)) + 0.28 + 0.15*a3"),
    "three inputs": ("abc", "0.5*y1 + 0.6*a1 + 0.5*b5**2 - 0.5*c12*y1 + 0.3*c12"),
    "cosine": ("ab", "0.6*sin(y1) + 0.3*cos(2*y2) + b8*(1 + 0.4*b9)"),
    "slow": ("ab", "1.7*y1 - 0.72*y2 + 0.02*a6 + 0.008*a6**2"),
}
# Written after the search's constants were settled. Tuning on these would make their figure meaningless.
FRESH = {
    "pH": ("ab", "0.65*y1 + 0.6*arcsinh(4*a6)"),
    "Monod": ("abc", "0.75*y1 + (a4 + 1.1)/(a4 + 1.8) - 0.25*b11*y1"),
    "Duffing": ("ab", "1.3*y1 - 0.6*y2 - 0.1*y1**3 + 0.4*a2"),
    "valve": ("abc", "0.7*y1 + 0.5*(a13 + 1.2)*sqrt(b3 + 1.3)"),
    "Arrhenius": ("ab", "0.6*y1 - 0.15*y2 + 0.3*exp(1.2*a9) + 0.3*b0"),
    "clipped": ("abc", "0.5*y1 + clip(1.5*c7, -0.6, 0.6) + 0.4*c8"),
    "gain schedule": ("ab", "(0.55 + 0.3*b1)*y1 + 0.7*a12"),
    "two speeds": ("ab", "where(y1 > 0, 0.8, 0.4)*y1 + 0.6*a5 - 0.3*a6"),
    "mixer": ("abc", "0.6*y1 + 0.8*(a2 + 1.2)/(a2 + b10 + 2.6) + 0.15*c5"),
    "skipped lag": ("a", "0.5*y1 - 0.35*y3 + a4 + 0.5*a4*a6"),
    "static pair": ("abc", "a3*b3 + 0.6*a3 - 0.5*cos(2*b3)"),
    "recycle": ("ab", "0.5*y1 + 0.3*tanh(y8) + 0.6*a2"),
    "third order": ("ab", "1.1*y1 - 0.7*y2 + 0.3*y3 + 0.5*a7 + 0.3*a8**2"),
    "Hénon": ("ab", "0.4 - 0.6*y1**2 + 0.25*y2 + 0.25*b14"),
    "selector": ("abc", "0.6*y1 + maximum(a1, b6)"),
    "inverse response": ("ab", "1.4*y1 - 0.5*y2 - 0.3*a3 + 0.45*a4*(1 - 0.2*tanh(y1))"),
}
LINEAR = {
    "first order": ("ab", "0.92*y1 + 0.08*a5"),
    "second order": ("ab", "1.5*y1 - 0.7*y2 + a1 + 0.5*a2"),
    "moving average": ("ab", "a2 + 0.6*a3 - 0.4*a4"),
    "dead time 60": ("abc", "0.8*y1 + 0.5*a60 - 0.3*b0"),
}
EXCITATIONS = ("white", "coloured", "steps", "binary")


def excite(kind, rows, rng):
    """An input within about ±1."""
    if kind == "white":
        return rng.uniform(-1, 1, rows)
    if kind == "coloured":
        return np.tanh(lfilter([0.4], [1, -0.8], rng.standard_normal(rows)))
    if kind == "steps":
        return np.repeat(rng.uniform(-1, 1, rows), rng.integers(5, 25, rows))[:rows]
    return np.repeat(rng.choice([-0.6, 1.0], rows), rng.integers(1, 5, rows))[:rows]


def true_lags(system):
    inputs, equation = system
    return {name: sorted({int(lag) for lag in re.findall(rf"\b{name}(\d+)", equation)}) for name in inputs + "y"}


def simulate(system, excitation="white", *, noise=0.0, disturbance=0.0, levels=0, tracker=False, rows=1500, seed=0):
    """`noise` on the sensor and `disturbance` in the equation are shares of the output's deviation.

    With `levels`, the sensor rounds its range to that many. With `tracker`, a further input `t` follows `a`.
    """
    inputs, equation = system
    rng, settling = np.random.default_rng(seed), 200
    signals = {name: excite(excitation, settling + rows, rng) for name in inputs}
    y = signals["y"] = np.zeros(settling + rows)
    step = compile(re.sub(r"\b([abcy])(\d+)", r"\1[k - \2]", equation), "equation", "eval")
    names = vars(np) | signals
    for share in dict.fromkeys((0.0, disturbance)):
        shocks = share * y.std() * rng.standard_normal(len(y))
        for names["k"] in range(100, len(y)):
            y[names["k"]] = eval(step, names) + shocks[names["k"]]
    y += noise * y[settling:].std() * rng.standard_normal(len(y))
    if levels:
        size = np.ptp(y[settling:]) / levels
        y[:] = size * np.round(y / size)
    if tracker:
        signals["t"] = signals["a"] + 0.15 * signals["a"].std() * rng.standard_normal(len(y))
    data = Recording.from_arrays({name: signal[settling:] for name, signal in signals.items()}, simulated=True)
    return data.select(sorted(set(signals) - {"y"}), ["y"])


CONDITIONS = {
    "white, no noise": {},
    "white, 5% noise": {"noise": 0.05},
    "coloured, 1% noise": {"excitation": "coloured", "noise": 0.01},
    "coloured, 5% noise, tracking input": {"excitation": "coloured", "noise": 0.05, "tracker": True},
    "coloured, 5% disturbance": {"excitation": "coloured", "disturbance": 0.05},
    "steps, 2% noise": {"excitation": "steps", "noise": 0.02},
    "binary, 2% noise": {"excitation": "binary", "noise": 0.02},
    "coloured, 30-level sensor": {"excitation": "coloured", "levels": 30},
}


def is_exact(found, system):
    """Whether every lag of every signal is right, with none too many."""
    return {name: lags for name, lags in found.items() if lags} == {n: v for n, v in true_lags(system).items() if v}
