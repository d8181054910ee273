"""A correlation filter no larger than the object, trained against all the background around it.

Like BACF it alternates between a fit in the frequency domain and a crop in space (ADMM). It keeps
the variance of its samples as well as their mean, so it learns to ignore what keeps changing, and
it carries the solver's state from frame to frame, so one iteration at a time is enough.
"""

from copy import copy

import numpy as np
from numpy import complex64, float32
from numpy.typing import NDArray
from scipy import fft

from olnt_ros.frames import Floats
from olnt_ros.jit import kernel
from olnt_ros.trackers.fused.features import CHANNELS
from olnt_ros.trackers.fused.pose import Grid

Spectrum = NDArray[complex64]  # (channel, frequency)

SIDE = 40  # cells in the search window
PEAK_WIDTH = 0.7  # cells
SUPPORT = 1.1  # the filter's size, relative to the object's
PENALTY = 0.4  # ADMM's μ, for each cell
VARIANCE_WEIGHT = 2.0
SHRINK = 0.1
TAPER_CELLS = 4
FIRST_ITERATIONS = 4

_CELLS = np.arange(SIDE) - (SIDE - 1) / 2
_EDGE = np.sin(np.pi / 2 * np.minimum((SIDE / 2 - abs(_CELLS)) / TAPER_CELLS, 1)) ** 2
TAPER = np.outer(_EDGE, _EDGE).astype(float32)
_PEAK = np.exp(-0.5 * (_CELLS / PEAK_WIDTH) ** 2)
LABEL = fft.rfft2(np.outer(_PEAK, _PEAK).astype(float32)).reshape(-1)
_TURNS = (2j * np.pi * fft.fftfreq(SIDE)).astype(complex64)


def spectrum_of(cells: Floats) -> Spectrum:
    """Tapers `cells` in place."""
    cells *= TAPER
    spectrum: Spectrum = fft.rfft2(cells).reshape(CHANNELS, -1)
    return spectrum


class CorrelationFilter:
    def __init__(self, spectrum: Spectrum, grid: Grid) -> None:
        lags = fft.fftfreq(SIDE, 1 / SIDE)
        radius = grid.radius(lags, lags[:, None]) / SUPPORT
        self._support = ((radius < 1.5) / (1 + SHRINK + radius**6)).astype(float32)
        self._mean = spectrum.copy()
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
        response = self._correlated(spectrum).reshape(SIDE, -1)
        result: Floats = fft.irfft2(response)
        result *= self._gain
        return result

    def add(self, spectrum: Spectrum, right: float, down: float, rate: float) -> None:
        """Blend in a window whose object is this many cells off centre."""
        shift = np.exp(_TURNS * down)[:, None] * np.exp(_TURNS[: SIDE // 2 + 1] * right)
        blend_sample(spectrum, shift.reshape(-1), rate, self._mean, self._variance)

    def train(self) -> None:
        free = np.empty_like(self._mean)
        penalty = PENALTY * SIDE * SIDE
        scratch = np.empty(self._variance.shape, float32)
        fit(
            self._mean,
            self._variance,
            LABEL,
            self._filter,
            self._dual,
            penalty,
            VARIANCE_WEIGHT,
            scratch,
            free,
        )
        weights = fft.irfft2(free.reshape(CHANNELS, SIDE, -1))
        weights *= self._support
        self._filter = fft.rfft2(weights).reshape(CHANNELS, -1)
        self._dual = np.subtract(free, self._filter, out=free)
        reached = np.vdot(LABEL, self._correlated(self._mean)).real / np.vdot(LABEL, LABEL).real
        self._gain = 1 / max(float(reached), 1e-3)

    def _correlated(self, spectrum: Spectrum) -> Spectrum:
        total = np.zeros(len(LABEL), complex64)
        sum_products(spectrum, self._filter, total)
        return total


@kernel
def sum_products(spectrum: Spectrum, weights: Spectrum, total: Spectrum) -> None:
    for channel in range(CHANNELS):
        x, k = spectrum[channel], weights[channel]
        for n in range(len(total)):
            total[n] += x[n] * k[n]


@kernel
def scaled(value: complex64, factor: float32) -> complex64:
    """numba would widen `value * factor` to a full complex product."""
    return complex64(complex(value.real * factor, value.imag * factor))


@kernel
def blend_sample(
    spectrum: Spectrum, shift: Spectrum, rate: float, mean: Spectrum, variance: Floats
) -> None:
    share = float32(rate)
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
    inverse: Floats,
    out: Spectrum,
) -> None:
    """Write g + dual, where g minimises |mean·g − label|² + variance|g|² + μ|g − cropped + dual|².

    At each frequency that is a diagonal system plus one of rank one (Sherman–Morrison).
    """
    mu, weight, count = float32(penalty), float32(variance_weight), len(label)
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
