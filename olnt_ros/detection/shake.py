"""Where the frame lies on the reference image, from a few hundred pixels on its edges."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from olnt_ros.detection.lighting import FIELD_ROWS, Lighting, median
from olnt_ros.detection.regions import Integers
from olnt_ros.frames import Floats, Frame
from olnt_ros.jit import kernel

Warp = NDArray[np.float64]
"""An affine map from the reference image's pixels to the frame's."""

STILL: Warp = np.eye(2, 3)

_CELLS = 20  # on each side of a grid that spreads the pixels over the image
_MIN_STEP = 8.0  # grey levels across an edge
_MIN_MARKS = _CELLS**2 // 8
_X, _Y, _GREY, _ACROSS, _DOWN = range(5)  # columns of the marks


class Alignment(NamedTuple):
    warp: Warp
    agreement: float
    """The share of the reference's edges that the frame shows there; about 0.25 by chance."""
    slip: float
    """Their median error, as pixels of displacement."""


def find_edges(green: Floats) -> Integers:
    """The steepest pixel of each cell that has an edge well above the noise."""
    a, b = green[:-1:7], green[1::7]
    grain = np.abs(a[:, :-1:7] - a[:, 1::7] - b[:, :-1:7] + b[:, 1::7]).ravel()
    noise = 0.75 * median(grain)  # its standard deviation
    points = np.empty((_CELLS**2, 2), np.int64)
    return points[: _steepest(green, max(_MIN_STEP, 6 * noise), points)]


def align(
    image: Frame, reference: Floats, edges: Integers, light: Lighting, covered: Frame, last: Warp
) -> Alignment:
    """Compare green planes. The camera counts as still unless a warp fits clearly better."""
    marks = np.empty((len(edges), 5), np.float32)
    gain = float(light.gain[1])
    marks = marks[: _describe(reference, edges, covered, light.field, gain, light.offset, marks)]
    if len(marks) < _MIN_MARKS:  # the only edges may be those of the objects
        return Alignment(STILL, 1.0, 0.0)
    still = _assess(image, marks, STILL)
    if still.slip < 0.2:
        return still
    best = _refine(image, marks, last.copy())
    if best.slip > 0.4:
        warp = STILL.copy()
        warp[:, 2] = _search(image, marks, max(image.shape) // 12)
        best = min(best, _refine(image, marks, warp), key=lambda alignment: alignment.slip)
    better = best.slip < 0.8 * still.slip and best.agreement > max(0.45, still.agreement - 0.02)
    return best if better else still


def _assess(image: Frame, marks: Floats, warp: Warp) -> Alignment:
    slips = np.empty(len(marks), np.float32)
    return Alignment(warp, _misfit(image, marks, warp, slips), median(slips))


def _refine(image: Frame, marks: Floats, warp: Warp) -> Alignment:
    units = np.array([image.size / 10, image.size / 10, 1.0] * 2)  # squared pixels for each entry
    for _ in range(10):
        system = np.zeros((6, 7))
        _normal_equations(image, marks, warp, np.empty(7), system)
        step = np.linalg.solve(system[:, :6] + np.diag(units), system[:, 6])
        warp += step.reshape(2, 3)
        if step**2 @ units < 0.05**2:
            break
    return _assess(image, marks, warp)


def steadied(image: Frame, warp: Warp, filling: Frame) -> Frame:
    """The image on the reference's pixels, with `filling` where the camera now looks away."""
    steady = filling.copy()
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    for plane, target in zip(image, steady):
        cv2.warpAffine(plane, warp, plane.shape[::-1], target, flags, cv2.BORDER_TRANSPARENT)
    return steady


def shaken(mask: Frame, warp: Warp) -> Frame:
    """A mask on the frame's own pixels."""
    moved: Any = cv2.warpAffine(mask, warp, mask.shape[::-1], flags=cv2.INTER_NEAREST)
    return moved


@kernel
def _steepest(green: Floats, least: float, points: Integers) -> int:
    height, width = green.shape[0] - 2, green.shape[1] - 2
    count = 0
    for cell in range(_CELLS**2):
        row, column = cell // _CELLS, cell % _CELLS
        best = least * least
        for y in range(row * height // _CELLS, (row + 1) * height // _CELLS, 2):
            for x in range(column * width // _CELLS, (column + 1) * width // _CELLS):
                across = green[y + 1, x + 2] - green[y + 1, x]
                down = green[y + 2, x + 1] - green[y, x + 1]
                if across * across + down * down > best:
                    best = across * across + down * down
                    points[count, 0], points[count, 1] = y + 1, x + 1
        count += best > least * least
    return count


@kernel
def _describe(
    green: Floats,
    points: Integers,
    covered: Frame,
    field: Floats,
    gain: float,
    offset: float,
    marks: Floats,
) -> int:
    """What the uncovered points should look like in this light."""
    count = 0
    for i in range(len(points)):
        y, x = points[i, 0], points[i, 1]
        scale = gain * field[y // FIELD_ROWS, x]
        marks[count, _X], marks[count, _Y] = x, y
        marks[count, _GREY] = scale * green[y, x] + offset
        marks[count, _ACROSS] = scale * (green[y, x + 1] - green[y, x - 1]) / 2
        marks[count, _DOWN] = scale * (green[y + 1, x] - green[y - 1, x]) / 2
        count += covered[y, x] == 0 and marks[count, _GREY] < 255
    return count


@kernel
def _grey_at(image: Frame, warp: Warp, column: float, row: float) -> float:
    x = min(max(warp[0, 0] * column + warp[0, 1] * row + warp[0, 2], 0.0), image.shape[1] - 1.001)
    y = min(max(warp[1, 0] * column + warp[1, 1] * row + warp[1, 2], 0.0), image.shape[0] - 1.001)
    u, v = int(x), int(y)
    upper = (u + 1 - x) * image[v, u] + (x - u) * image[v, u + 1]
    lower = (u + 1 - x) * image[v + 1, u] + (x - u) * image[v + 1, u + 1]
    return (v + 1 - y) * upper + (y - v) * lower


@kernel
def _misfit(image: Frame, marks: Floats, warp: Warp, slips: Floats) -> float:
    """Each mark's error, as pixels of displacement; returns `Alignment.agreement`."""
    agreeing = 0
    for i in range(len(marks)):
        x, y = np.float64(marks[i, _X]), np.float64(marks[i, _Y])
        gx, gy = marks[i, _ACROSS], marks[i, _DOWN]
        steep = np.sqrt(gx * gx + gy * gy)
        slips[i] = abs(_grey_at(image, warp, x, y) - marks[i, _GREY]) / (steep + 1)
        across = _grey_at(image, warp, x + 1, y) - _grey_at(image, warp, x - 1, y)
        down = _grey_at(image, warp, x, y + 1) - _grey_at(image, warp, x, y - 1)
        agreeing += across * gx + down * gy > 0.7 * steep * np.sqrt(across * across + down * down)
    return agreeing / len(marks)


@kernel
def _search(image: Frame, marks: Floats, reach: int) -> tuple[int, int]:
    """The best shift by whole pixels."""
    height, width = image.shape
    stride = len(marks) // _MIN_MARKS
    best, best_x, best_y = np.inf, 0, 0
    for dy in range(-reach, reach + 1):
        for dx in range(-reach, reach + 1):
            cost = 0.02 * (abs(dx) + abs(dy))
            for i in range(0, len(marks), stride):
                y = min(max(int(marks[i, _Y]) + dy, 0), height - 1)
                x = min(max(int(marks[i, _X]) + dx, 0), width - 1)
                steep = abs(marks[i, _ACROSS]) + abs(marks[i, _DOWN]) + 1
                cost += min(abs(image[y, x] - marks[i, _GREY]) / steep, 1.5)
                if cost > best:
                    break
            if cost < best:
                best, best_x, best_y = cost, dx, dy
    return best_x, best_y


@kernel
def _normal_equations(image: Frame, marks: Floats, warp: Warp, row: Warp, system: Warp) -> None:
    """One Lucas-Kanade step, weighted so that no edge and no outlier dominates."""
    for i in range(len(marks)):
        x, y = np.float64(marks[i, _X]), np.float64(marks[i, _Y])
        gx, gy = marks[i, _ACROSS], marks[i, _DOWN]
        error = marks[i, _GREY] - _grey_at(image, warp, x, y)
        weight = 1 / (gx * gx + gy * gy + 4 * error * error + 4)
        row[0], row[1], row[2] = gx * x, gx * y, gx
        row[3], row[4], row[5] = gy * x, gy * y, gy
        row[6] = error
        for j in range(6):
            for k in range(7):
                system[j, k] += weight * row[j] * row[k]
