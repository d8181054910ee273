"""Six features for each cell of a patch, stored as planes: (6, rows, columns).

The first three are brightness and two opponent colours, which are 0 in grey video. The other three
describe the neighbourhood, and the first of those is always the spread of brightness.
"""

import math

import numpy as np

from olnt_ros.frames import Floats, Frame
from olnt_ros.jit import kernel

FEATURES = 6
THIRD, HALF = np.float32(1 / 3), np.float32(0.5)


def extract_features(patch: Frame, cell: int = 1) -> Floats:
    """Features of each pixel, or with `cell` > 1, colour moments of each cell × cell region."""
    rows, columns = patch.shape[:2]
    planes = np.empty((FEATURES if cell == 1 else 3, rows, columns), np.float32)
    opponent_colours(patch.reshape(-1), planes.reshape(len(planes), -1))
    if cell == 1:
        texture_and_gradients(planes)
        return planes
    moments = np.empty((FEATURES, rows // cell, columns // cell), np.float32)
    colour_moments(planes, cell, np.empty((2, columns), np.float32), moments)
    return moments


@kernel
def opponent_colours(bgr: Frame, planes: Floats) -> None:
    for n in range(planes.shape[1]):
        blue, green = np.float32(bgr[3 * n]), np.float32(bgr[3 * n + 1])
        red = np.float32(bgr[3 * n + 2])
        planes[0, n] = THIRD * (blue + green + red)
        planes[1, n] = red - green
        planes[2, n] = HALF * (red + green) - blue


@kernel
def texture_and_gradients(planes: Floats) -> None:
    """Fill planes 3 to 5: the deviation of a pixel and its four neighbours, and |∂x| and |∂y|."""
    _, rows, columns = planes.shape
    for y in range(rows):
        above, row, below = planes[0, max(y - 1, 0)], planes[0, y], planes[0, min(y + 1, rows - 1)]
        texture, across, down = planes[3, y], planes[4, y], planes[5, y]
        for x in range(columns - 2):
            here = row[x + 1]
            a, b, c, d = row[x] - here, row[x + 2] - here, above[x + 1] - here, below[x + 1] - here
            mean = np.float32(0.2) * (a + b + c + d)
            variance = np.float32(0.2) * (a * a + b * b + c * c + d * d) - mean * mean
            texture[x + 1] = math.sqrt(abs(variance))
            across[x + 1] = HALF * abs(b - a)
            down[x + 1] = HALF * abs(d - c)
        for plane in range(3, FEATURES):
            planes[plane, y, 0] = planes[plane, y, 1]
            planes[plane, y, columns - 1] = planes[plane, y, columns - 2]


@kernel
def colour_moments(planes: Floats, cell: int, sums: Floats, moments: Floats) -> None:
    """The mean and deviation of each colour in each region (OLNT section V.C)."""
    _, rows, columns = moments.shape
    share = np.float32(1 / (cell * cell))
    totals, squares = sums[0], sums[1]
    for colour in range(3):
        for y in range(rows):
            for x in range(len(totals)):
                totals[x] = squares[x] = 0
            for dy in range(cell):
                row = planes[colour, y * cell + dy]
                for x in range(len(totals)):
                    totals[x] += row[x]
                    squares[x] += row[x] * row[x]
            for x in range(columns):
                total = square = np.float32(0)
                for dx in range(cell):
                    total += totals[np.uint64(x * cell + dx)]
                    square += squares[np.uint64(x * cell + dx)]
                mean = share * total
                moments[colour, y, x] = mean
                moments[3 + colour, y, x] = math.sqrt(abs(share * square - mean * mean))


@kernel
def whiten(features: Floats, offsets: Floats, gains: Floats) -> None:
    for feature in range(FEATURES):
        row, offset, gain = features[feature], offsets[feature], gains[feature]
        for n in range(len(row)):
            row[n] = (row[n] - offset) * gain
