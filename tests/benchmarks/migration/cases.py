"""The pairs of modes to migrate between, and how a migration is scored."""

from itertools import permutations

import numpy as np
from scipy.signal import lfilter

from modeshift.core.prediction import predict
from modeshift.data.recording import Recording
from modeshift.evaluation.scores import score
from modeshift.migration.proof import later
from modeshift.plants.wind_tunnel import MODES, wind_tunnel
from tests.benchmarks.harness import recording

WARMUP = 30
ROWS = 2000


def pairs(options, plant, seed):
    """(the base mode's data, the new modes')"""
    if plant == "tunnel":
        return [(wind_tunnel(5, seed), [wind_tunnel(mode, seed) for mode in MODES if mode != 5])]
    if plant in SIMULATED:
        old, *new = (simulated(plant, mode, seed) for mode in (0, -1, 1))
        return [(old, new)]
    if plant in ("battery", "cell_temperature"):

        def cycle(mode, number):
            data = recording(options, "battery_18650", f"{mode}degC_cycle_{number}.csv")
            return data.select(data.inputs, ["voltage_V" if plant == "battery" else "cell_temp_C"])

        modes = ("25", "10", "minus10")
        return [(cycle(old, 1), [cycle(new, 2) for new in modes if new != old]) for old in modes]
    if plant == "ced":
        runs = [recording(options, "ced", f"train_{mode}.csv") for mode in ("low", "high")]
        return [(old, [new]) for old, new in permutations(runs)]
    if plant == "silverbox":
        old, new = (recording(options, plant, f"{name}.csv") for name in ("train", "test_multisine"))
        return [(old.take(slice(ROWS)), [new.take(slice(ROWS))])]
    names = ("apmonitor_1_steps", "apmonitor_2_steps", "notre_dame_sine_5min")
    old, *new = (recording(options, "tclab", f"{name}.csv") for name in names)
    return [(old, new)]


def scores(model, data, rows, horizon="free"):
    unseen, warmup = later(data, rows, WARMUP)
    return score(predict(model, unseen, horizon, warmup), "", "")


def error(model, data, rows):
    """The mean free-run RMSE over the outputs. No model, or one that diverges, counts as the last value held."""
    errors = [s.rmse for s in scores(model, data, rows)] if model else [None]
    if None in errors:
        return float(np.sqrt(np.mean((data.y[rows:] - data.y[rows - 1]) ** 2, axis=0)).mean())
    return float(np.mean(errors))


def lagged(x, time_constant, delay=0):
    pole = np.exp(-1 / time_constant)
    return x[0] + lfilter(np.r_[np.zeros(delay), 1 - pole], [1, -pole], x - x[0])


def fouling_filter(steps, mode):
    """The pressure drop grows with the flow and with the volume filtered so far. Modes differ in viscosity."""
    flow = 1 + steps(12)
    volume = np.cumsum(flow) / 3000
    return {"flow": flow, "volume": volume}, 1.4**mode * lagged(flow**1.5, 3) * (1 + volume**2)


def winder(steps, mode):
    """Torque accelerates a roll that grows with the length wound. Modes differ in density and tension."""
    speed = lagged(1 + 2 * steps(25), 6)
    length = np.cumsum(speed) / 4000
    radius = np.sqrt(0.3 + length)
    torque = 1.3**mode * 3 * radius**3 * np.gradient(speed) + 1.15**mode * radius + 0.2 * speed / radius
    return {"speed": speed, "length": length}, lagged(torque, 1.5, 1)


def conical_tank(steps, mode):
    """Modes differ in the outlet's opening."""
    inflow, level = 0.7 + 0.6 * steps(30), [1.25 ** (-2 * mode)]
    for flow in inflow[:-1]:
        level.append(level[-1] + (flow - 1.25**mode * level[-1] ** 0.5) / (4 + 4 * level[-1] ** 2))
    return {"inflow": inflow}, np.array(level)


def neutraliser(steps, mode):
    """A titration curve after a mixer. Modes differ in buffering and throughput."""
    alkali, acid = steps(15), steps(50)
    excess = lagged(alkali - 0.5 * acid - 0.25, 9 * 1.4**-mode, 4 - mode)
    return {"alkali": alkali, "acid": acid}, 7 + np.arcsinh(12 * 1.5**mode * excess)


def kiln(steps, mode):
    """Fuel is ramped, and air follows it under ratio control. Modes differ in load."""
    fuel = lagged(lagged(1 + steps(60), 12), 12)
    air = lagged(fuel, 3) * (1 + 0.06 * lagged(steps(40), 15))
    return {"fuel": fuel, "air": air}, lagged((3 * fuel - air) ** 0.8 * 1.2**-mode, 20 * 1.3**mode, 5)


SIMULATED = {plant.__name__: plant for plant in (fouling_filter, winder, conical_tank, neutraliser, kiln)}


def simulated(plant, mode, seed):
    """With sensor noise of 1% of the output's deviation, and a slow disturbance of 3%."""
    rng = np.random.default_rng([seed, mode + 1])

    def steps(hold):
        return np.repeat(rng.random(ROWS), rng.integers(hold // 2, 2 * hold, ROWS))[: ROWS + 100]

    inputs, y = SIMULATED[plant](steps, mode)
    wander = lagged(np.r_[0, rng.standard_normal(len(y) - 1)], 30)
    y = y + y.std() * (0.01 * rng.standard_normal(len(y)) + 0.03 * wander / wander.std())
    return Recording.from_arrays(inputs | {"y": y}).select(list(inputs), ["y"]).take(slice(100, None))
