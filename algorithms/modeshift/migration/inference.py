"""Bayesian linear regression on a short record whose errors are correlated in time."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np

from modeshift.compiling import compiled
from modeshift.data.recording import Array, Indices

NOISES = [(1.0, 1.0), *product((2.0, 8.0, 32.0, 128.0, 1024.0), (0.5, 0.05, 0.002))]
"""Errors are a slow wander plus white noise: (the wander's time constant, the white share of the variance)."""
KEPT_NOISES = 4
VARIANCES = np.geomspace(1e-12, 1e3, 100)
"""Noise variances to average over, relative to the target's."""


@compiled()
def _whiten(columns: Array, gaps: Array, time_constant: float, white: float) -> tuple[Array, float]:
    """Each column's scaled Kalman innovations, and the log-determinant of the noise's covariance."""
    whitened = np.empty_like(columns)
    wander = np.zeros(columns.shape[1])
    doubt, logdet = 0.0, 0.0
    for k in range(len(columns)):
        pole = np.exp(-gaps[k] / time_constant)
        doubt = pole**2 * doubt + (1 - pole**2) * (1 - white)
        gain, weight = doubt / (doubt + white), 1 / np.sqrt(doubt + white)
        for j in range(len(wander)):
            innovation = columns[k, j] - pole * wander[j]
            whitened[k, j] = weight * innovation
            wander[j] = pole * wander[j] + gain * innovation
        logdet += np.log(doubt + white)
        doubt *= 1 - gain
    return whitened, logdet


@dataclass(frozen=True)
class Rows:
    """The rows of one regression. Each run began from a noisy reading, so its first error is unknown."""

    gaps: Array
    """Samples since the row before; infinite where a run begins."""
    fading: Array
    """How an error in the start of a run shows in each of its rows."""

    @property
    def free(self) -> int:
        return int(np.isfinite(self.gaps).sum())

    def whiten(self, columns: Array, noise: tuple[float, float]) -> tuple[Array, float]:
        whitened, logdet = _whiten(np.column_stack([self.fading, columns]), self.gaps, *noise)
        fading, rest = whitened[:, :1], whitened[:, 1:]
        begins = np.isinf(self.gaps)
        sums = np.add.reduceat(fading * whitened, np.flatnonzero(begins))
        return rest - fading * (sums[:, 1:] / sums[:, :1])[begins.cumsum() - 1], logdet + np.log(sums[:, 0]).sum()


@dataclass(frozen=True)
class Posterior:
    mean: Array
    variance: Array


def regress(rows: Rows, columns: Array, target: Array, lasting: Array, local: Array, odds: Array) -> Posterior:
    """Average the coefficients over hypotheses and noise models, each weighted by its evidence.

    Each coefficient is a lasting part plus a local one, and only the first is returned. A row of `lasting` is a
    hypothesis: each lasting part's prior deviation, or 0 for none. `odds` are the hypotheses' log prior weights, and
    the last should leave nothing out.
    """
    priors = np.hypot(lasting, local)
    both = np.column_stack([columns, target])
    whitened = [rows.whiten(both, noise) for noise in NOISES]
    grams, logdets = np.array([x.T @ x for x, _ in whitened]), np.array([logdet for _, logdet in whitened])
    variances = VARIANCES * max(float(np.mean(target**2)), 1e-30)

    def weigh(noises: Indices, priors: Array) -> tuple[Array, Array, Array, Array]:
        gram = grams[noises, None]
        values, vectors = np.linalg.eigh(gram[..., :-1, :-1] * priors[:, None] * priors[..., None])
        pulls = (gram[..., -1, :-1] * priors)[..., None, :] @ vectors
        spread = values.clip(0)[..., None, :] + variances[:, None]
        misfit = np.abs(gram[..., -1, -1:] - (pulls**2 / spread).sum(axis=-1)) / variances
        size = np.log(spread / variances[:, None]).sum(axis=-1) + rows.free * np.log(variances)
        return -(misfit + size + logdets[noises, None, None]) / 2, priors[..., None] * vectors, pulls, spread

    screened = weigh(np.arange(len(NOISES)), priors[-1:])[0].max(axis=(1, 2))
    kept = np.argsort(-screened)[:KEPT_NOISES]
    evidence, vectors, pulls, spread = weigh(kept, priors)
    weights = np.exp(evidence + odds[:, None] - evidence.max())
    weights /= weights.sum()
    kept_share = (np.divide(lasting, priors, where=priors > 0, out=np.zeros_like(priors)) ** 2)[:, None]
    means = (pulls / spread) @ vectors.swapaxes(-1, -2) * kept_share
    within = (variances[:, None] / spread) @ (vectors**2).swapaxes(-1, -2)
    mean = np.tensordot(weights, means, 3)
    return Posterior(mean, np.tensordot(weights, within + (means - mean) ** 2, 3))
