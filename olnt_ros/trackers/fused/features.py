"""Gradient and colour features on a grid of cells.

A cell's histogram of gradient directions is kept as its first Fourier terms. They come from
complex products alone, which vectorise where binning does not, and are nearly uncorrelated.
"""

import numpy as np
from numpy import float32

from olnt_ros.frames import Floats, Frame
from olnt_ros.jit import kernel
from olnt_ros.maps import warped_patch
from olnt_ros.trackers.fused.pose import Grid, Pose

CELL = 3  # pixels a side
MARGIN = 2  # pixels around the cells, for the gradient and the pooling
MAX_COLUMNS = 48
# The gradient's magnitude, then cosine and sine of these multiples of its direction.
HARMONICS = (1, 2, 3, 4, 6)
GRADIENTS = 1 + 2 * len(HARMONICS)
CHANNELS = GRADIENTS + 3  # brightness and two of chroma come last
GAINS = np.array([1.3, 1, 1, 1, 1, 0.8, 0.8, 0.8, 0.8, 0.6, 0.6, 0.3, 0.5, 0.5], float32)
TENT = np.array([1, 2, 3, 2, 1], float32) / 9  # a cell's weights, along each axis

# Added to each divisor, so that a flat region's noise is not magnified.
GRADIENT_NOISE, CLUTTER_SHARE = 1.0, 0.15
BRIGHTNESS_NOISE, CHROMA_NOISE, DARKNESS = 15.0, 0.02, 60.0

_TAPS = len(TENT)
_STRIDE = CELL * MAX_COLUMNS + 8  # constant, so that the compiler sees that rows do not overlap
_ROW = CHANNELS * _STRIDE


def pixel_grid(cells: Grid) -> Grid:
    """The pixels that `describe` needs for these cells."""
    width, height = CELL * cells.columns + 2 * MARGIN, CELL * cells.rows + 2 * MARGIN
    return Grid(width, height, CELL * cells.across, CELL * cells.down)


def sample_cells(frame: Frame, pose: Pose, grid: Grid) -> Frame:
    pixels = pixel_grid(grid)
    return warped_patch(frame, pixels.to_image(pose), pixels.columns, pixels.rows)


def describe(patch: Frame) -> Floats:
    """Features as (channel, row, column), each channel with a mean of 0."""
    height, width = patch.shape[:2]
    cells = np.empty(
        (CHANNELS, (height - 2 * MARGIN) // CELL, (width - 2 * MARGIN) // CELL), float32
    )
    pool_cells(patch.reshape(height, -1), cells)
    normalise(cells.reshape(CHANNELS, -1), cells.shape[2], GAINS)
    return cells


@kernel
def pixel_terms(above: Floats, grey: Floats, below: Floats, width: int, out: Floats) -> None:
    """The gradient terms of one row of pixels, each channel `_STRIDE` after the last."""
    for x in range(width):
        dx, dy = grey[x + 2] - grey[x], below[x + 1] - above[x + 1]
        length = np.sqrt(dx * dx + dy * dy + float32(1e-3))
        c1, s1 = dx / length, dy / length
        c2, s2 = c1 * c1 - s1 * s1, float32(2) * c1 * s1
        c3, s3 = c2 * c1 - s2 * s1, s2 * c1 + c2 * s1
        out[x] = length
        out[x + _STRIDE] = dx
        out[x + 2 * _STRIDE] = dy
        out[x + 3 * _STRIDE] = length * c2
        out[x + 4 * _STRIDE] = length * s2
        out[x + 5 * _STRIDE] = length * c3
        out[x + 6 * _STRIDE] = length * s3
        out[x + 7 * _STRIDE] = length * (c2 * c2 - s2 * s2)
        out[x + 8 * _STRIDE] = length * (float32(2) * c2 * s2)
        out[x + 9 * _STRIDE] = length * (c3 * c3 - s3 * s3)
        out[x + 10 * _STRIDE] = length * (float32(2) * c3 * s3)


@kernel
def pool_cells(pixels: Frame, cells: Floats) -> None:
    """Average the pixels' terms under a tent on each cell, keeping only rings of recent rows."""
    width = pixels.shape[1] // 3 - 2
    terms, greys = np.empty(_TAPS * _ROW, float32), np.empty((3, _STRIDE), float32)
    line, weights = np.empty(_STRIDE, float32), np.empty(_TAPS, float32)
    done = -2
    for row in range(cells.shape[1]):
        for y in range(done, row * CELL + _TAPS):
            bgr, grey = pixels[y + 2], greys[(y + 2) % 3]
            for x in range(width + 2):
                b, g, r = float32(bgr[3 * x]), float32(bgr[3 * x + 1]), float32(bgr[3 * x + 2])
                grey[x] = float32(0.114) * b + float32(0.587) * g + float32(0.299) * r
            if y < 0:
                continue
            bgr, out = pixels[y + 1], terms[y % _TAPS * _ROW :]
            pixel_terms(greys[y % 3], greys[(y + 1) % 3], grey, width, out)
            for x in range(width):
                out[x + GRADIENTS * _STRIDE] = bgr[3 * x + 3]
                out[x + (GRADIENTS + 1) * _STRIDE] = bgr[3 * x + 4]
                out[x + (GRADIENTS + 2) * _STRIDE] = bgr[3 * x + 5]
        done = row * CELL + _TAPS
        for tap in range(_TAPS):
            weights[(row * CELL + tap) % _TAPS] = TENT[tap]
        for channel in range(CHANNELS):
            source, target = terms[channel * _STRIDE :], cells[channel, row]
            for x in range(width):
                total = float32(0)
                for tap in range(_TAPS):
                    total += weights[tap] * source[x + tap * _ROW]
                line[x] = total
            for x in range(len(target)):
                total = float32(0)
                for tap in range(_TAPS):
                    total += TENT[tap] * line[CELL * x + tap]
                target[x] = total


@kernel
def normalise(cells: Floats, columns: int, gains: Floats) -> None:
    """Divide gradients by the energy around them, and colours by their spread in the patch."""
    count = cells.shape[1]
    energy = local_energy(cells[0], columns)
    floor = float32(GRADIENT_NOISE) + float32(CLUTTER_SHARE) * mean_of(cells[0])
    blue, green, red = cells[GRADIENTS], cells[GRADIENTS + 1], cells[GRADIENTS + 2]
    for n in range(count):
        energy[n] = float32(1) / (np.sqrt(energy[n]) + floor)
    for n in range(count):
        b, g, r = blue[n], green[n], red[n]
        inverse = float32(1) / (b + g + r + float32(DARKNESS))
        blue[n] = b + g + r
        green[n] = (r - g) * inverse
        red[n] = (float32(0.5) * (r + g) - b) * inverse
    for channel in range(CHANNELS):
        values, gain = cells[channel], gains[channel]
        if channel < GRADIENTS:
            for n in range(count):
                values[n] *= energy[n]
        mean = mean_of(values)
        if channel >= GRADIENTS:
            power = float32(0)
            for n in range(count):
                power += (values[n] - mean) * (values[n] - mean)
            noise = float32(BRIGHTNESS_NOISE if channel == GRADIENTS else CHROMA_NOISE)
            gain /= np.sqrt(power / float32(count)) + noise
        for n in range(count):
            values[n] = (values[n] - mean) * gain


@kernel
def mean_of(values: Floats) -> float32:
    total = float32(0)
    for n in range(len(values)):
        total += values[n]
    return total / float32(len(values))


@kernel
def local_energy(magnitude: Floats, columns: int) -> Floats:
    """The squares, smoothed by [1, 2, 1] / 4 each way. Edge cells continue outwards."""
    count = len(magnitude)
    smooth, energy = np.empty(count, float32), np.empty(count, float32)
    for start in range(0, count, columns):
        above = magnitude[max(start - columns, 0) :]
        below = magnitude[min(start + columns, count - columns) :]
        here, line, out = magnitude[start:], smooth[start:], energy[start:]
        for x in range(columns):
            line[x] = above[x] * above[x] + float32(2) * here[x] * here[x] + below[x] * below[x]
        for x in range(columns - 2):
            out[x + 1] = float32(1 / 16) * (line[x] + float32(2) * line[x + 1] + line[x + 2])
        out[0] = float32(1 / 16) * (float32(3) * line[0] + line[1])
        out[columns - 1] = float32(1 / 16) * (float32(3) * line[columns - 1] + line[columns - 2])
    return energy
