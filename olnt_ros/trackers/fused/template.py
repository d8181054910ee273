"""The object's mean look at a finer grain than the filter's: for alignment."""

from copy import copy

import cv2
import numpy as np
from numpy import float32
from numpy.typing import NDArray

from olnt_ros.frames import Floats
from olnt_ros.jit import kernel
from olnt_ros.trackers.fused.features import CHANNELS, GRADIENTS, HARMONICS
from olnt_ros.trackers.fused.pose import Grid

STEADY_SHARE = 0.4  # of the mean variance, added to each cell's so that no few cells decide
VARIANCE_RATE = 0.05
DAMPING = 0.1
UNKNOWNS = 5  # right, down, wider, taller, turn
# Turning the image by a small angle mixes the cosine and sine channels of each harmonic.
_MIXING = np.array([0] + [sign * order for order in HARMONICS for sign in (1, -1)], float32)


def support_of(grid: Grid, extent: float) -> Floats:
    """The weight of each cell: the object and a little around it, and never the border."""
    xs, ys = grid.coordinates()
    support = np.zeros((grid.rows, grid.columns), float32)
    support[1:-1, 1:-1] = 1 / (1 + (grid.radius(xs[1:-1], ys[1:-1]) / extent) ** 8)
    shares: Floats = support.reshape(-1) / support.sum()
    return shares


class Template:
    def __init__(self, view: Floats, grid: Grid) -> None:
        xs, ys = grid.coordinates()
        self._grid = grid
        self._places = np.array([np.tile(xs, grid.rows), ys.repeat(grid.columns)])
        self._first, self._mean = view, view.copy()
        self._variance = np.full(view.shape[1], 0.5, float32)

    def copy(self) -> "Template":
        twin = copy(self)
        twin._mean, twin._variance = self._mean.copy(), self._variance.copy()
        return twin

    def correlation(self, view: Floats, weights: Floats) -> float:
        return correlation(view, self._mean, weights)

    def alignment(self, view: Floats, weights: Floats) -> list[float]:
        """The arguments of `Pose.changed` that bring the view nearer to the template."""
        trust = np.empty_like(weights)
        cell_trust(view, self._mean, self._variance, weights, STEADY_SHARE, trust)
        system = np.zeros((UNKNOWNS, UNKNOWNS + 1))
        scratch = np.zeros((UNKNOWNS + 1, len(trust)), float32)
        normal_equations(view, self._mean, trust, self._places, self._grid.columns, scratch, system)
        solve_damped(system, DAMPING)
        right, down, wider, taller, turn = system[:, UNKNOWNS].tolist()
        return [right / self._grid.across, down / self._grid.down, wider, taller, turn]

    def add(self, view: Floats, rate: float, anchor: float) -> None:
        blend_view(view, rate, max(rate, VARIANCE_RATE), self._mean, self._variance)
        cv2.accumulateWeighted(self._first, self._mean, anchor * rate)


@kernel
def correlation(view: Floats, mean: Floats, weights: Floats) -> float:
    """Pearson's, over weighted cells, with each channel's own mean removed."""
    total = cross = first = second = float32(1e-6)
    for n in range(len(weights)):
        total += weights[n]
    for channel in range(CHANNELS):
        a, b = view[channel], mean[channel]
        sum_a = sum_b = float32(0)
        for n in range(len(weights)):
            sum_a += weights[n] * a[n]
            sum_b += weights[n] * b[n]
            cross += weights[n] * a[n] * b[n]
            first += weights[n] * a[n] * a[n]
            second += weights[n] * b[n] * b[n]
        cross -= sum_a * sum_b / total
        first -= sum_a * sum_a / total
        second -= sum_b * sum_b / total
    return float(cross / np.sqrt(abs(first * second) + float32(1e-4)))


@kernel
def cell_trust(
    view: Floats, mean: Floats, variance: Floats, weights: Floats, steady: float, trust: Floats
) -> None:
    """Weights over variances: a cell counts less if it always varies, or is covered just now."""
    usual = float32(0)
    for n in range(len(trust)):
        usual += weights[n] * variance[n]
    for n in range(len(trust)):
        trust[n] = variance[n] + float32(steady) * usual + float32(1e-3)
    for channel in range(CHANNELS):
        a, b = view[channel], mean[channel]
        for n in range(len(trust)):
            trust[n] += (a[n] - b[n]) * (a[n] - b[n])
    for n in range(len(trust)):
        trust[n] = weights[n] / trust[n]


@kernel
def normal_equations(
    view: Floats,
    mean: Floats,
    trust: Floats,
    places: Floats,
    columns: int,
    slopes: Floats,
    system: NDArray[np.float64],
) -> None:
    """Gauss–Newton: the upper triangle of [JᵀWJ | JᵀWr]. The border's cells must have no weight."""
    xs, ys, count = places[0], places[1], len(trust)
    right, down, wider, taller = slopes[0], slopes[1], slopes[2], slopes[3]
    turn, residual = slopes[4], slopes[5]
    for channel in range(CHANNELS):
        model, seen = mean[channel], view[channel]
        before, after, below = model[columns - 1 :], model[columns + 1 :], model[2 * columns :]
        across, along = right[columns:], down[columns:]
        for n in range(count - 2 * columns):
            across[n] = float32(0.5) * (after[n] - before[n])
            along[n] = float32(0.5) * (below[n] - model[n])
        mixing = _MIXING[channel] if channel < GRADIENTS else float32(0)
        partner = mean[channel + 1 if mixing > 0 else max(channel - 1, 0)]
        for n in range(count):
            wider[n] = right[n] * xs[n]
            taller[n] = down[n] * ys[n]
        for n in range(count):
            turn[n] = down[n] * xs[n] - right[n] * ys[n] + mixing * partner[n]
        for n in range(count):
            residual[n] = model[n] - seen[n]
        for row in range(len(system)):
            for column in range(row, len(slopes)):
                a, b, total = slopes[row], slopes[column], float32(0)
                for n in range(count):
                    total += trust[n] * a[n] * b[n]
                system[row, column] += total


@kernel
def solve_damped(system: NDArray[np.float64], damping: float) -> None:
    """Leave the solution in the last column. NumPy's solver costs more than all the rest here."""
    size = len(system)
    for row in range(size):
        system[row, row] = system[row, row] * (1 + damping) + 1e-5
        for column in range(row):
            system[row, column] = system[column, row]
    for pivot in range(size):
        for row in range(size):
            factor = (system[row, pivot] - (row == pivot)) / system[pivot, pivot]
            for column in range(size + 1):
                system[row, column] -= factor * system[pivot, column]


@kernel
def blend_view(
    view: Floats, rate: float, variance_rate: float, mean: Floats, variance: Floats
) -> None:
    for n in range(len(variance)):
        variance[n] *= float32(1 - variance_rate)
    for channel in range(CHANNELS):
        a, b = view[channel], mean[channel]
        for n in range(len(variance)):
            change = a[n] - b[n]
            b[n] += float32(rate) * change
            variance[n] += float32(variance_rate) * change * change
