"""Gradient and colour features on a grid of cells.

A cell's histogram of gradient directions is kept as its first Fourier terms. They come from
complex products alone, which vectorise where binning does not, and are nearly uncorrelated.
"""

import cv2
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
GAINS = np.array([1, 1, 1, 1, 1, 0.8, 0.8, 0.8, 0.8, 0.6, 0.6, 0.2, 0.4, 0.4], float32)
TENT = np.array([1, 2, 3, 2, 1], float32) / 9  # a cell's weights, along each axis

# Added to each divisor, so that a flat region's noise is not magnified.
GRADIENT_NOISE, CLUTTER_SHARE = 1.0, 0.15
BRIGHTNESS_NOISE, CHROMA_NOISE, DARKNESS = 15.0, 0.02, 60.0

_TAPS = len(TENT)
_STRIDE = CELL * MAX_COLUMNS + 8  # constant, so that the compiler sees that rows do not overlap
_ROW = CHANNELS * _STRIDE


def sample_cells(frame: Frame, pose: Pose, grid: Grid) -> Frame:
    """The pixels that `describe` needs for this grid."""
    width, height = CELL * grid.columns + 2 * MARGIN, CELL * grid.rows + 2 * MARGIN
    pixels = Grid(width, height, CELL * grid.across, CELL * grid.down)
    return warped_patch(frame, pixels.to_image(pose), width, height)


def describe(patch: Frame) -> Floats:
    """Features as (channel, row, column), each channel with a mean of 0."""
    height, width = patch.shape[:2]
    cells = np.empty(
        (CHANNELS, (height - 2 * MARGIN) // CELL, (width - 2 * MARGIN) // CELL), float32
    )
    grey = cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY)
    pool_cells(patch.reshape(height, -1), grey, np.empty(_TAPS * _ROW + _STRIDE, float32), cells)
    energy = cv2.GaussianBlur(cells[0] * cells[0], (3, 3), 0, borderType=cv2.BORDER_REPLICATE)
    normalise(cells.reshape(CHANNELS, -1), energy.reshape(-1), GAINS)
    return cells


@kernel
def pixel_terms(colour: Frame, above: Frame, grey: Frame, below: Frame, out: Floats) -> None:
    """One row of pixels, each channel `_STRIDE` after the last."""
    for x in range(len(grey) - 2):
        dx = float32(grey[x + 2]) - float32(grey[x])
        dy = float32(below[x + 1]) - float32(above[x + 1])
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
    for x in range(len(grey) - 2):
        out[x + 11 * _STRIDE] = colour[3 * x + 3]
        out[x + 12 * _STRIDE] = colour[3 * x + 4]
        out[x + 13 * _STRIDE] = colour[3 * x + 5]


@kernel
def pool_cells(colour: Frame, grey: Frame, scratch: Floats, cells: Floats) -> None:
    """Average the pixels' terms under a tent on each cell, keeping only a ring of recent rows."""
    line, weights = scratch[_TAPS * _ROW :], np.empty(_TAPS, float32)
    done = 0
    for row in range(cells.shape[1]):
        for y in range(done, row * CELL + _TAPS):
            ring = scratch[y % _TAPS * _ROW :]
            pixel_terms(colour[y + 1], grey[y], grey[y + 1], grey[y + 2], ring)
        done = row * CELL + _TAPS
        for tap in range(_TAPS):
            weights[(row * CELL + tap) % _TAPS] = TENT[tap]
        for channel in range(CHANNELS):
            source, target = scratch[channel * _STRIDE :], cells[channel, row]
            for x in range(grey.shape[1] - 2):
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
def normalise(cells: Floats, energy: Floats, gains: Floats) -> None:
    """Divide gradients by the energy around them, and colours by their spread in the patch."""
    count = len(energy)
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
