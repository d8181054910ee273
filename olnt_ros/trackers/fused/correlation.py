"""A correlation filter no larger than the object, trained against all the background around it.

Like BACF it alternates between a fit in the frequency domain and a crop in space (ADMM). It keeps
the variance of its samples as well as their mean, so it learns to ignore what keeps changing, and
it carries the solver's state from frame to frame, so one iteration at a time is enough.
"""

import cmath
import math
from copy import copy

import cv2
import numpy as np
from numpy import complex64, float32

from olnt_ros.frames import Floats
from olnt_ros.jit import kernel
from olnt_ros.trackers.fused.features import CHANNELS
from olnt_ros.trackers.fused.fourier import (
    ACROSS,
    BAND,
    DOWN,
    MIDDLE,
    PLACES,
    SIDE,
    Spectrum,
    Transform,
)
from olnt_ros.trackers.fused.parameters import Parameters
from olnt_ros.trackers.fused.pose import Grid

PEAK_WIDTH = 0.7  # cells
TAPER_CELLS = 4
FIRST_ITERATIONS = 4

_WINDOW = Transform(
    PLACES, PLACES, np.sin(np.pi / 2 * np.minimum((SIDE / 2 - abs(PLACES)) / TAPER_CELLS, 1)) ** 2
)
_PEAK = np.exp(-0.5 * (PLACES / PEAK_WIDTH) ** 2)
LABEL = _WINDOW.forward(np.outer(_PEAK, _PEAK).astype(float32)).reshape(-1)


def spectrum_of(cells: Floats) -> Spectrum:
    """As (channel, frequency)."""
    return _WINDOW.forward(cells).reshape(CHANNELS, -1)


class CorrelationFilter:
    def __init__(self, spectrum: Spectrum, grid: Grid, parameters: Parameters) -> None:
        self._parameters, extent = parameters, parameters.filter_support
        xs, ys = (np.arange(-(n := int(0.7 * extent * side)), n + 1) for side in grid[2:])
        self._lags = Transform(xs, ys)
        # Under 1 even in the middle, which regularises the filter.
        self._support = (0.8 / (1 + (grid.radius(xs, ys[:, None]) / extent) ** 6)).astype(float32)
        self._first, self._mean = spectrum, spectrum.copy()
        self._variance = np.zeros(spectrum.shape, float32)
        self._filter = self._dual = np.zeros_like(spectrum)
        for _ in range(FIRST_ITERATIONS):
            self.train()

    def copy(self) -> "CorrelationFilter":
        twin = copy(self)
        twin._mean, twin._variance = self._mean.copy(), self._variance.copy()
        return twin

    def respond(self, spectrum: Spectrum) -> Floats:
        """For each cell, the score of the object being centred there: 1 for its mean look."""
        total = np.zeros((len(DOWN), len(ACROSS)), complex64)
        sum_products(spectrum, self._filter, self._gain, total.reshape(-1))
        return _WINDOW.inverse(total)

    def add(self, spectrum: Spectrum, x: float, y: float, rate: float) -> None:
        """Blend in a window whose object is at the cell (x, y)."""
        blend_sample(spectrum, x - MIDDLE, y - MIDDLE, rate, self._mean, self._variance)
        anchor = self._parameters.anchor * rate
        cv2.accumulateWeighted(self._first.view(float32), self._mean.view(float32), anchor)

    def train(self) -> None:
        """One iteration."""
        free, p = np.empty_like(self._mean), self._parameters
        state, penalty = (self._filter, self._dual), p.filter_penalty * SIDE * SIDE
        fit(self._mean, self._variance, LABEL, *state, penalty, p.variance_weight, free)
        weights = self._lags.inverse(free.reshape(CHANNELS, len(DOWN), len(ACROSS)))
        weights *= self._support
        self._filter = self._lags.forward(weights).reshape(CHANNELS, -1)
        self._dual = np.subtract(free, self._filter, out=free)
        reached = np.zeros_like(LABEL)
        sum_products(self._mean, self._filter, 1.0, reached)
        self._gain = 1 / max(float(np.vdot(LABEL, reached).real / np.vdot(LABEL, LABEL).real), 1e-3)


@kernel
def sum_products(spectrum: Spectrum, weights: Spectrum, gain: float, total: Spectrum) -> None:
    for channel in range(CHANNELS):
        x, k = spectrum[channel], weights[channel]
        for n in range(len(total)):
            total[n] += x[n] * k[n]
    for n in range(len(total)):
        total[n] = scaled(total[n], float32(gain))


@kernel
def scaled(value: complex64, factor: float32) -> complex64:
    """numba would widen `value * factor` to a full complex product."""
    return complex64(complex(value.real * factor, value.imag * factor))


@kernel
def blend_sample(
    spectrum: Spectrum, right: float, down: float, rate: float, mean: Spectrum, variance: Floats
) -> None:
    """Move the object to the window's centre by a turn of each phase, then average."""
    share, shift = float32(rate), np.empty(spectrum.shape[1], complex64)
    per_column = cmath.rect(1.0, math.tau * right / SIDE)
    for row in range(2 * BAND + 1):
        turn = cmath.rect(1.0, math.tau * down / SIDE * (row - BAND))
        for column in range(BAND + 1):
            shift[row * (BAND + 1) + column] = turn
            turn *= per_column
    for channel in range(CHANNELS):
        x, m, v = spectrum[channel], mean[channel], variance[channel]
        for n in range(len(shift)):
            change = x[n] * shift[n] - m[n]
            m[n] += scaled(change, share)
            v[n] += share * (change.real * change.real + change.imag * change.imag - v[n])


@kernel
def fit(
    mean: Spectrum,
    variance: Floats,
    label: Spectrum,
    cropped: Spectrum,
    dual: Spectrum,
    penalty: float,
    variance_weight: float,
    out: Spectrum,
) -> None:
    """Write g + dual, where g minimises |mean·g − label|² + variance|g|² + μ|g − cropped + dual|².

    At each frequency that is a diagonal system plus one of rank one (Sherman–Morrison).
    """
    mu, weight, count = float32(penalty), float32(variance_weight), len(label)
    inverse = np.empty(variance.shape, float32)
    power, miss = np.ones(count, float32), label.copy()
    for channel in range(CHANNELS):
        m, v, d, g = mean[channel], variance[channel], inverse[channel], out[channel]
        k, u = cropped[channel], dual[channel]
        for n in range(count):
            d[n] = float32(1) / (mu + weight * v[n])
            power[n] += d[n] * (m[n].real * m[n].real + m[n].imag * m[n].imag)
        for n in range(count):
            guess = scaled(k[n] - u[n], mu * d[n])
            g[n] = guess + u[n]
            miss[n] -= m[n] * guess
    for channel in range(CHANNELS):
        m, d, g = mean[channel], inverse[channel], out[channel]
        for n in range(count):
            g[n] += scaled(m[n].conjugate() * miss[n], d[n] / power[n])
