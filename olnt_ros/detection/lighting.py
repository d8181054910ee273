"""How the light now differs from the reference image's: exposure, colour and a smooth field."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from olnt_ros.frames import Floats, Frame
from olnt_ros.jit import kernel

SATURATED = 250
FIELD_ROWS = 4  # image rows that share one row of the field

_CELLS = 8  # on each side of the field
_SAMPLES = 4  # on each side of a cell
_SIDE = _CELLS * _SAMPLES
_STRIDE = 3  # what holds for the whole image needs only a part of the samples
_PEDESTAL = 4.0  # keeps the ratio of two nearly black pixels near 1
_BIAS = 0.3
_RESTLESS = 25.0  # grey levels of noise
_SEEN, _KNOWN, _CELL = 0, 3, 6  # rows of the samples; the first two have three channels


class Lighting(NamedTuple):
    """A reference pixel is expected to show as gain × field × pixel + offset."""

    gain: Floats
    offset: np.float32
    field: Floats
    noise: float
    """What is left unexplained in a typical pixel, in grey levels."""


def even_lighting(height: int, width: int) -> Lighting:
    """The reference image's own light."""
    field = np.ones((-(-height // FIELD_ROWS), width), np.float32)
    return Lighting(np.ones(3, np.float32), np.float32(0), field, 0.0)


def fit_lighting(image: Frame, reference: Floats, variance: Floats, covered: Frame) -> Lighting:
    """Fit on a sparse grid, without restless pixels or those covered in the last frame."""
    gain, offset, cells, noise = _fit(image, reference, variance, covered)
    height, width = covered.shape
    field: Any = cv2.resize(cells, (width, -(-height // FIELD_ROWS)))
    return Lighting(gain, np.float32(offset), field, noise)


def still_fits(light: Lighting, image: Frame, reference: Floats, covered: Frame) -> bool:
    """Whether no part of the image, and no channel, has become brighter or darker."""
    limit = 2 * light.noise + 3
    return _bias(image, reference, covered, light.gain, light.field, light.offset, limit) < _BIAS


@kernel
def _bias(
    image: Frame,
    reference: Floats,
    covered: Frame,
    gain: Floats,
    field: Floats,
    offset: np.float32,
    limit: float,
) -> float:
    """The largest mean error in any of 4×4 blocks, as a share of the limit on each error."""
    (height, width), worst = covered.shape, 0.0
    for block in range(16):
        total = 0.0
        for i in range(16):
            y = (2 * (block // 4 * 4 + i // 4) + 1) * height // 32
            x = (2 * (block % 4 * 4 + i % 4) + 1) * width // 32
            c = block % 3
            error = (
                image[c, y, x] - gain[c] * field[y // FIELD_ROWS, x] * reference[c, y, x] - offset
            )
            total += min(max(error, -limit), limit) * (covered[y, x] == 0)
        worst = max(worst, abs(total) / 16 / limit)
    return worst


@kernel
def median(values: Floats) -> float:
    """The upper median by Hoare's selection, which compiles far sooner than NumPy's. Reorders."""
    low, high, middle = 0, len(values) - 1, len(values) // 2
    while low < high:
        pivot = values[middle]
        i, j = low, high
        while i <= j:
            while values[i] < pivot:
                i += 1
            while pivot < values[j]:
                j -= 1
            if i <= j:
                values[i], values[j] = values[j], values[i]
                i += 1
                j -= 1
        if j < middle:
            low = i
        if middle < i:
            high = j
    return values[middle]


@kernel
def _sample(
    image: Frame, reference: Floats, variance: Floats, covered: Frame, samples: Floats
) -> int:
    """Cell after cell, the grid's pixels that are not covered, restless or clipped."""
    height, width = covered.shape
    count = 0
    for cell in range(_CELLS**2):
        for i in range(_SAMPLES**2):
            y = (2 * (cell // _CELLS * _SAMPLES + i // _SAMPLES) + 1) * height // (2 * _SIDE)
            x = (2 * (cell % _CELLS * _SAMPLES + i % _SAMPLES) + 1) * width // (2 * _SIDE)
            usable = (covered[y, x] == 0) & (variance[y, x] < _RESTLESS**2)
            for c in range(3):
                seen, known = image[c, y, x], reference[c, y, x]
                samples[_SEEN + c, count], samples[_KNOWN + c, count] = seen, max(known, 0.0)
                usable &= (seen < SATURATED) & (known < SATURATED)
            samples[_CELL, count] = cell
            count += usable
    return count


@kernel
def _fit_gain(samples: Floats, c: Any, offset: float, work: Floats) -> float:
    for i in range(len(work)):
        seen, known = samples[_SEEN + c, _STRIDE * i], samples[_KNOWN + c, _STRIDE * i]
        work[i] = (seen - offset + _PEDESTAL) / (known + _PEDESTAL)
    return max(median(work), 0.01)


@kernel
def _fit_offset(samples: Floats, gain: float, work: Floats) -> float:
    """The intercept of a robust line through the green channel, by reweighted least squares."""
    for i in range(len(work)):
        work[i] = abs(samples[_SEEN + 1, _STRIDE * i] - gain * samples[_KNOWN + 1, _STRIDE * i])
    scale = 2 * median(work) + 1
    slope, offset = 1.0, 0.0
    for _ in range(3):
        total = sx = sy = sxx = sxy = 0.0
        for i in range(len(work)):
            x, y = gain * samples[_KNOWN + 1, _STRIDE * i], samples[_SEEN + 1, _STRIDE * i]
            weight = 1 / (1 + ((y - slope * x - offset) / scale) ** 2) ** 2
            total += weight
            sx += weight * x
            sy += weight * y
            sxx += weight * x * x
            sxy += weight * x * y
        ridge = 25 * total  # a plain scene cannot tell gain from offset: prefer gain
        slope = (sxy - sx * sy / total + ridge) / (sxx - sx * sx / total + ridge)
        slope = min(max(slope, 0.5), 2.0)  # A pattern that has moved would pass for a loss of gain.
        offset = (sy - slope * sx) / total
    return offset


@kernel
def _fit_cells(samples: Floats, gain: float, offset: float, work: Floats, cells: Floats) -> float:
    """Each cell's median ratio; returns the standard deviation of what is then left."""
    seen, known, cell = samples[_SEEN + 1], samples[_KNOWN + 1], samples[_CELL]
    first = 0
    for i in range(len(work)):
        work[i] = (seen[i] - offset + _PEDESTAL) / (gain * known[i] + _PEDESTAL)
        if i + 1 == len(work) or cell[i + 1] != cell[i]:
            if i - first >= _SAMPLES:
                cells[int(cell[i])] = max(median(work[first : i + 1]), 0.1)
            first = i + 1
    few = work[: len(work) // _STRIDE]
    for i in range(len(few)):
        j = _STRIDE * i
        few[i] = abs(seen[j] - offset - cells[int(cell[j])] * gain * known[j])
    return 1.5 * median(few)


@kernel
def _smoothed(cells: Floats, work: Floats) -> Floats:
    """A 3×3 median, which keeps an object that fills a few cells from passing for light."""
    smooth, last = np.zeros((_CELLS, _CELLS), np.float32), _CELLS - 1
    for cell in range(_CELLS**2):
        row, column = divmod(cell, _CELLS)
        for i in range(9):
            y, x = abs(row + i // 3 - 1), abs(column + i % 3 - 1)  # mirrored at the borders
            work[i] = cells[(last - abs(last - y)) * _CELLS + last - abs(last - x)]
        smooth[row, column] = median(work[:9])
    return smooth


@kernel
def _fit(
    image: Frame, reference: Floats, variance: Floats, covered: Frame
) -> tuple[Floats, float, Floats, float]:
    samples, work = np.zeros((7, _SIDE**2), np.float32), np.zeros(_SIDE**2, np.float32)
    gain, cells = np.ones(3, np.float32), np.ones(_CELLS**2, np.float32)
    count = _sample(image, reference, variance, covered, samples)
    offset = noise = 0.0
    if count >= _SIDE:
        few = work[: count // _STRIDE]
        offset = _fit_offset(samples, _fit_gain(samples, np.int64(1), 0.0, few), few)
        for c in range(3):
            gain[c] = _fit_gain(samples, c, offset, few)
        noise = _fit_cells(samples, np.float64(gain[1]), offset, work[:count], cells)
    return gain, offset, _smoothed(cells, work), noise
