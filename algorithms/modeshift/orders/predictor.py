"""The model by which sets of lags are compared: a small network with a model of the noise.

    p[k] = f(lags of x, lags of the other signals)      e[k] = y[k] - p[k]
    x[k] = p[k] + gain * e[k]                           error[k] = e[k] - colour * e[k-1] + fade * error[k-1]

With gain 1 this is NARX, right for noise that enters the process. With gain 0 it is a simulation, right for noise on
the sensor. `colour` and `fade` take up slow disturbances. All three are fitted, so noise calls for no extra lags.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from modeshift.compiling import compiled
from modeshift.core.lags import usable_rows
from modeshift.data.recording import Array, Indices, Recording
from modeshift.orders.sample import Sample, Terms

GAIN, COLOUR, FADE, NOISE = range(4)
"""The weights are gain, colour, fade, each hidden unit's output weight, then the rows of `Predictor.layer`."""
LOWEST, HIGHEST = np.array([0.0, -0.5, 0.0]), np.array([1.0, 0.9999, 0.95])


@dataclass(frozen=True, eq=False)
class Predictor:
    sample: Sample
    terms: Terms
    units: int
    weights: Array
    free: bool = False
    """Whether gain, colour and fade are held at 0."""
    error: float = np.inf
    """The mean square on the sample's scored rows, once fitted."""

    @classmethod
    def linear(cls, sample: Sample, terms: Terms, free: bool = False) -> Predictor:
        """The least-squares ARX model."""
        design = _with_ones(sample.lagged(terms))[sample.rows]
        weights = np.r_[not free, 0.0, 0.0, _solve(design, sample.y[sample.rows])]
        return cls(sample, terms, 0, weights, free)

    @property
    def layer(self) -> Array:
        """The linear path, then each hidden unit: a weight for each term, and a bias."""
        return self.weights[NOISE + self.units :].reshape(self.units + 1, -1)

    def grown(self, count: int, rng: np.random.Generator) -> Predictor:
        """The same function, with `count` more hidden units: of many random ones, those that best match the errors."""
        design = _with_ones(self.sample.lagged(self.terms))[self.sample.rows]
        drawn = rng.standard_normal((60, design.shape[1])) * (rng.random((60, design.shape[1])) < 2.5 / design.shape[1])
        drawn[:, -1] = rng.normal(0, 0.7, len(drawn))
        drawn += rng.normal(0, 0.02, drawn.shape)
        errors, new, sums = self.run()[0], [], design @ drawn.T
        for unit in range(self.units, self.units + count):
            shapes = sums**2 if is_square(unit) else np.tanh(sums)
            shapes -= design @ _solve(design, shapes)
            slopes = errors @ shapes / (np.einsum("ij,ij->j", shapes, shapes) + 1e-3)
            best = np.argmax(slopes * (errors @ shapes))
            errors = errors - slopes[best] * shapes[:, best]
            new.append(drawn[best])
        outer = self.weights[: NOISE + self.units]
        weights = np.r_[outer, np.zeros(count), self.layer.ravel(), np.ravel(new)]
        return Predictor(self.sample, self.terms, self.units + count, weights, self.free)

    def moved(self, terms: Terms) -> Predictor:
        """Nearly the same function of other lags: each lag that goes is replaced by its regression on the new ones."""
        values = self.sample.data.values.copy()
        values[:, self.sample.output] = self.run()[1]
        old, new = (_with_ones(self.sample.lagged(t, values))[self.sample.rows] for t in (self.terms, terms))
        layer = self.layer @ _solve(new, old).T
        weights = np.r_[self.weights[: NOISE + self.units], layer.ravel()]
        return Predictor(self.sample, terms, self.units, weights, self.free)

    def run(self) -> tuple[Array, Array]:
        """(the error at each scored row, x at every row)"""
        return _filter(self.weights, *self._arguments(), False)[:2]

    def over(self, data: Recording) -> tuple[Indices, Array, Array]:
        """(the complete rows of `data`, the error at each, x at each)"""
        rows = usable_rows(data, 0)
        return rows, *replace(self, sample=Sample(data.take(rows), self.sample.output, 0)).run()

    def simulated(self, rows: Indices) -> Array:
        """The errors of a free run through these rows. Between them, x follows the measurements again."""
        return (self.sample.y - _filter(self.weights, *self._arguments(rows), False)[1])[rows]

    def needs(self) -> list[float]:
        """Roughly how much the error would grow without each term: the Wald statistic of its weights."""
        slopes = np.nan_to_num(_filter(self.weights, *self._arguments(), True)[2]).clip(-1e6, 1e6)
        ridge = 1e-5 * self.sample.novelty * np.eye(len(self.weights))
        spread = np.linalg.pinv(slopes.T @ slopes / len(slopes) + ridge, hermitian=True)
        places = np.arange(NOISE + self.units, len(self.weights)).reshape(self.layer.shape).T[:-1]
        return [self.weights[p] @ np.linalg.pinv(spread[np.ix_(p, p)]) @ self.weights[p] for p in places]

    def fitted(self, steps: int, *, target: float = np.inf, tolerance: float = 1e-3) -> Predictor:
        """Levenberg–Marquardt. It gives up once `target` is out of reach."""
        arguments, count = self._arguments(), len(self.sample.rows)
        weights, damping, error, falls = self.weights, 1e-4, np.inf, [np.inf, np.inf]
        for step in range(steps):
            errors, _, slopes = _filter(weights, *arguments, True)
            error = float(errors @ errors / count)
            if not np.abs(slopes).max() < 1e6:  # The predictor is unstable, unless it follows the measurements.
                if self.free or weights[GAIN] == 1:
                    break
                weights = np.r_[1.0, weights[1:]]
                continue
            curvature, descent = slopes.T @ slopes / count, slopes.T @ errors / count
            pinned = np.where(descent[:NOISE] > 0, weights[:NOISE] >= HIGHEST, weights[:NOISE] <= LOWEST)
            held = np.flatnonzero(pinned | self.free)
            curvature[held], curvature[:, held], descent[held] = 0, 0, 0
            scale = np.ones(len(weights))
            scale[:NOISE] = max(curvature[GAIN, GAIN], error) + 1e-12, error + 1e-12, error + 1e-12
            for _ in range(8):
                trial = weights + np.linalg.solve(curvature + np.diag(damping * scale), descent)
                trial[:NOISE] = trial[:NOISE].clip(LOWEST, HIGHEST)
                errors = _filter(trial, *arguments, False)[0]
                if (lower := float(errors @ errors / count)) < error:
                    break
                damping *= 6
            else:
                break
            falls.append(np.log(error / max(lower, 1e-300)))
            weights, error, damping = trial, lower, max(damping / 5, 1e-10)
            pace = max(falls[-2:])
            if pace < tolerance or error < 1e-14 or error > target * np.exp(min(pace * min(steps - step, 8), 50)):
                break
        return replace(self, weights=weights, error=error)

    def _arguments(self, blind: Indices | None = None) -> tuple[int, Array, Indices, Array, Indices, int, float]:
        sample, y = self.sample, np.where(self.sample.measured, self.sample.y, np.nan)
        if blind is not None:
            y[blind] = np.nan
        own = np.array([lag * (column == sample.output) for column, lag in self.terms], np.intp)
        design, limit = _with_ones(sample.lagged(self.terms)), 2 * np.abs(sample.y).max()
        return self.units, design, own, y, sample.age, sample.depth, limit


def _with_ones(design: Array) -> Array:
    return np.ascontiguousarray(np.column_stack([design, np.ones(len(design))]))


def _solve(design: Array, targets: Array) -> Array:
    gram: Array = design.T @ design + 1e-9 * len(design) * np.eye(design.shape[1])
    return np.asarray(np.linalg.solve(gram, design.T @ targets), np.float64)


@compiled()
def is_square(unit: int) -> bool:
    """Every third hidden unit squares its sum, which makes products cheap; the others are tanh."""
    return unit % 3 == 1


@compiled(fastmath={"reassoc", "contract"})
def _filter(
    weights: Array,
    units: int,
    design: Array,
    own: Indices,
    y: Array,
    age: Indices,
    depth: int,
    limit: float,
    differentiate: bool,
) -> tuple[Array, Array, Array]:
    """(errors, x, the errors' slopes against the weights, negated). `own` is each term's lag of x, or 0.

    x is kept within ±`limit`. Where y is NaN, x is the prediction and the error is 0.
    """
    rows, width = design.shape
    size, scored, memory = len(weights) if differentiate else 0, 0, 1
    for k in range(rows):
        scored += age[k] >= depth
    for lag in own:
        memory = max(memory, lag + 1)
    errors, states, slopes = np.empty(scored), np.empty(rows), np.empty((scored, size))
    state_slopes, slope, last_slope = np.zeros((memory, size)), np.zeros(size), np.zeros(size)
    r, through = np.empty(width), np.ones(units + 1)
    first, colour, fade = NOISE + units, weights[COLOUR], weights[FADE]
    row, last_miss, last_error = 0, 0.0, 0.0

    for k in range(rows):
        for i in range(width):
            r[i] = design[k, i]
        for i in range(width - 1):
            if 0 < own[i] <= age[k]:
                r[i] = states[k - own[i]]
        predicted = 0.0
        for j in range(units + 1):
            z = 0.0
            for i in range(width):
                z += weights[first + j * width + i] * r[i]
            if j == 0:
                predicted = z
                continue
            square, outer = is_square(j - 1), weights[NOISE + j - 1]
            shape = z * z if square else 1 - 2 / (np.exp(min(2 * z, 60.0)) + 1)
            predicted += outer * shape
            through[j] = outer * (2 * z if square else 1 - shape * shape)
            if differentiate:
                slope[NOISE + j - 1] = shape
        seen = not np.isnan(y[k])
        miss = y[k] - predicted if seen else colour * last_miss - fade * last_error
        gain = seen * (weights[GAIN] if age[k] else 1.0)
        states[k] = min(max(predicted + gain * miss, -limit), limit)

        if differentiate:
            slope[GAIN] = slope[COLOUR] = slope[FADE] = 0.0
            for j in range(units + 1):
                for i in range(width):
                    slope[first + j * width + i] = through[j] * r[i]
            for i in range(width - 1):
                if 0 < own[i] <= age[k]:
                    feedback, earlier = 0.0, (k - own[i]) % memory
                    for j in range(units + 1):
                        feedback += through[j] * weights[first + j * width + i]
                    for p in range(size):
                        slope[p] += feedback * state_slopes[earlier, p]
            live, now = age[k] > 0 and abs(states[k]) < limit, k % memory
            for p in range(size):
                state_slopes[now, p] = live * (1 - gain) * slope[p]
            state_slopes[now, GAIN] += live * seen * miss
            if not seen:
                for p in range(size):
                    slope[p] = colour * last_slope[p] - (fade * slopes[row - 1, p] if age[k] > depth else 0.0)
                slope[COLOUR] -= last_miss
                slope[FADE] += last_error
            if age[k] >= depth:
                for p in range(size):
                    slopes[row, p] = slope[p] - colour * last_slope[p]
                slopes[row, COLOUR] += last_miss
                if age[k] > depth:
                    for p in range(size):
                        slopes[row, p] += fade * slopes[row - 1, p]
                    slopes[row, FADE] -= last_error
            slope, last_slope = last_slope, slope
        if age[k] >= depth:
            errors[row] = last_error = miss - colour * last_miss + (fade * last_error if age[k] > depth else 0.0)
            row += 1
        last_miss = miss
    return errors, states, slopes
