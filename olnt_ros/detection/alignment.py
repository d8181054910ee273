"""Where a frame lies on an earlier picture, from a few hundred landmarks on its edges."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from olnt_ros.detection.lighting import FIELD_ROWS, Lighting, median
from olnt_ros.frames import Floats, Frame
from olnt_ros.jit import kernel

Warp = NDArray[np.float64]
"""An affine map from the earlier picture's pixels to the frame's."""

STILL: Warp = np.eye(2, 3)

_CELLS = 20  # on each side of a grid that spreads the landmarks over the image
_MIN_STEP = 8.0  # grey levels across an edge
_MIN_LANDMARKS = _CELLS**2 // 8
_AT_REST, _WELL_FITTED, _ASTRAY = 0.2, 0.4, 1.0  # slips, in pixels
_FIXED_PART = 0.1  # of the landmarks: more than a time stamp or a logo has
_X, _Y, _GREY, _ACROSS, _DOWN = range(5)  # columns of the landmarks


class Alignment(NamedTuple):
    warp: Warp
    agreement: float
    """The share of the landmarks that the frame shows there; under 0.15 by chance."""
    slip: float
    """The median error of those that no object covers, as pixels of displacement."""
    slips: Floats


class Landmarks:
    """The steepest pixel of each cell that has an edge well above the noise, in the green plane."""

    def __init__(self, green: Floats) -> None:
        self._marks = _steepest(green, max(_MIN_STEP, 6 * _noise(green)))
        self.enough = len(self._marks) >= _MIN_LANDMARKS

    def align(self, green: Frame, light: Lighting, covered: Frame, last: Warp) -> Alignment:
        """The camera counts as still unless a warp fits clearly better. `last` is a first guess."""
        lit = light.field, light.gain[1], light.offset
        if (resting := _resting(green, self._marks, *lit)) > 0.5:
            return Alignment(STILL, resting, 0.0, self._marks[:0, 0])
        marks, free = _lit(self._marks, covered, *lit)
        if len(marks) < _MIN_LANDMARKS:  # the only edges may be those of the objects
            return Alignment(STILL, 1.0, 0.0, marks[:, 0])
        free = free if free >= _MIN_LANDMARKS else len(marks)
        still = Alignment(STILL, *_assess(green, marks, free, STILL))
        if still.slip < _AT_REST:
            return still
        best = _refine(green, marks, free, last.copy())
        if best.slip > _WELL_FITTED:
            warp = STILL.copy()
            warp[:, 2] = _search(green, marks[:free], max(green.shape) // 8)
            best = min(best, _refine(green, marks, free, warp), key=lambda found: found.slip)
        better = best.slip < 0.8 * still.slip and best.agreement > max(0.45, still.agreement - 0.02)
        # Things may move together, as on a belt, but a moving camera leaves nothing in its place.
        left_behind = np.count_nonzero((still.slips < _AT_REST) & (best.slips > _ASTRAY))
        return best if better and left_behind < _FIXED_PART * len(marks) else still


def displacement(warp: Warp, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """How four points around the middle have moved. Its norm is a share of the diagonal."""
    height, width = shape
    points = np.array([[1, 3, 1, 3], [1, 1, 3, 3], [4, 4, 4, 4]]) * [[width], [height], [1]] / 4
    moves: NDArray[np.float64] = (warp - STILL) @ points / (2 * math.hypot(width, height))
    return moves


def steadied(image: Frame, warp: Warp, filling: Frame) -> Frame:
    """The image on the earlier picture's pixels, with `filling` where the camera now looks away."""
    steady = filling.copy()
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    for plane, target in zip(image, steady):
        cv2.warpAffine(plane, warp, plane.shape[::-1], target, flags, cv2.BORDER_TRANSPARENT)
    return steady


def shaken(mask: Frame, warp: Warp) -> Frame:
    """A mask on the frame's own pixels."""
    moved: Any = cv2.warpAffine(mask, warp, mask.shape[::-1], flags=cv2.INTER_NEAREST)
    return moved


def _noise(green: Floats) -> float:
    """Its standard deviation, from mixed second differences, which straight edges leave at 0."""
    a, b = green[:-1:7], green[1::7]
    grain = np.abs(a[:, :-1:7] - a[:, 1::7] - b[:, :-1:7] + b[:, 1::7]).ravel()
    return 0.7 * float(np.minimum(grain, 2 * median(grain) + 1).mean())


def _refine(green: Frame, marks: Floats, free: int, warp: Warp) -> Alignment:
    units = np.array([green.size / 10, green.size / 10, 1.0] * 2)  # squared pixels for each entry
    for _ in range(10):
        system = _normal_equations(green, marks[:free], warp, units)
        step = cv2.solve(system[:, :6], system[:, 6:])[1]
        warp += step.reshape(2, 3)
        if units @ step**2 < 0.05**2:
            break
    return Alignment(warp, *_assess(green, marks, free, warp))


@kernel
def _steepest(green: Floats, least: float) -> Floats:
    height, width = green.shape[0] - 2, green.shape[1] - 2
    marks, count = np.zeros((_CELLS**2, 5), np.float32), 0
    for cell in range(_CELLS**2):
        row, column = cell // _CELLS, cell % _CELLS
        best, mark = least * least, marks[count]
        for y in range(row * height // _CELLS + 1, (row + 1) * height // _CELLS + 1, 2):
            for x in range(column * width // _CELLS + 1, (column + 1) * width // _CELLS + 1):
                across, down = green[y, x + 1] - green[y, x - 1], green[y + 1, x] - green[y - 1, x]
                if across * across + down * down > best:
                    best = across * across + down * down
                    mark[_X], mark[_Y], mark[_GREY] = x, y, green[y, x]
                    mark[_ACROSS], mark[_DOWN] = across / 2, down / 2
        count += best > least * least
    return marks[:count]


@kernel
def _resting(
    image: Frame, marks: Floats, field: Floats, gain: np.float32, offset: np.float32
) -> float:
    """The share of the landmarks that are just where they were: the usual case, found quickly."""
    count = 0
    for i in range(len(marks)):
        y, x = np.uint32(marks[i, _Y]), np.uint32(marks[i, _X])
        scale = gain * field[y // FIELD_ROWS, x]
        steep = scale * np.sqrt(marks[i, _ACROSS] ** 2 + marks[i, _DOWN] ** 2)
        across = np.float32(image[y, x + 1]) - np.float32(image[y, x - 1])
        down = np.float32(image[y + 1, x]) - np.float32(image[y - 1, x])
        edge = scale * (across * marks[i, _ACROSS] + down * marks[i, _DOWN]) > steep * steep
        count += edge & (
            abs(image[y, x] - scale * marks[i, _GREY] - offset) < _AT_REST * (steep + 1)
        )
    return count / max(len(marks), 1)


@kernel
def _lit(
    marks: Floats, covered: Frame, field: Floats, gain: np.float32, offset: np.float32
) -> tuple[Floats, int]:
    """The landmarks in this light, with the uncovered ones first; and how many those are."""
    lit, free, count = np.zeros((len(marks), 5), np.float32), 0, 0
    for hidden in range(2):
        free = count
        for i in range(len(marks)):
            y, x = int(marks[i, _Y]), int(marks[i, _X])
            if (covered[y, x] > 0) == hidden:
                scale = gain * field[y // FIELD_ROWS, x]
                lit[count, _X], lit[count, _Y] = x, y
                lit[count, _GREY] = scale * marks[i, _GREY] + offset
                lit[count, _ACROSS] = scale * marks[i, _ACROSS]
                lit[count, _DOWN] = scale * marks[i, _DOWN]
                count += lit[count, _GREY] < 255
    return lit[:count], free


@kernel
def _grey_at(image: Frame, warp: Warp, column: float, row: float) -> float:
    x = min(max(warp[0, 0] * column + warp[0, 1] * row + warp[0, 2], 0.0), image.shape[1] - 1.001)
    y = min(max(warp[1, 0] * column + warp[1, 1] * row + warp[1, 2], 0.0), image.shape[0] - 1.001)
    u, v = np.uint32(x), np.uint32(y)
    upper = (u + 1 - x) * image[v, u] + (x - u) * image[v, u + 1]
    lower = (u + 1 - x) * image[v + 1, u] + (x - u) * image[v + 1, u + 1]
    return (v + 1 - y) * upper + (y - v) * lower


@kernel
def _assess(image: Frame, marks: Floats, free: int, warp: Warp) -> tuple[float, float, Floats]:
    """The other fields of `Alignment`. A landmark agrees if its grey and its direction do."""
    slips, agreeing = np.zeros(len(marks), np.float32), 0
    for i in range(len(marks)):
        x, y = np.float64(marks[i, _X]), np.float64(marks[i, _Y])
        gx, gy = marks[i, _ACROSS], marks[i, _DOWN]
        steep, grey = np.sqrt(gx * gx + gy * gy), _grey_at(image, warp, x, y)
        slips[i] = abs(grey - marks[i, _GREY]) / (steep + 1)
        if slips[i] < _ASTRAY:
            across = _grey_at(image, warp, x + 1, y) - _grey_at(image, warp, x - 1, y)
            down = _grey_at(image, warp, x, y + 1) - _grey_at(image, warp, x, y - 1)
            length = np.sqrt(across * across + down * down)
            agreeing += across * gx + down * gy > 0.7 * steep * length
            if length < 0.3 * steep:  # The grey on one side of a sharp edge outlasts that edge.
                slips[i] = 2 * _ASTRAY
    return agreeing / len(marks), median(slips[:free].copy()), slips


@kernel
def _search(image: Frame, marks: Floats, reach: int) -> tuple[int, int]:
    """The best shift by whole pixels. A row of shifts is tried at a time, which vectorises."""
    height = len(image)
    best, best_x, best_y = np.inf, 0, 0
    costs = np.zeros(2 * reach + 1, np.float32)
    for dy in range(-reach, reach + 1):
        for k in range(len(costs)):
            costs[k] = 0.02 * (abs(k - reach) + abs(dy))
        for i in range(0, len(marks), len(marks) // _MIN_LANDMARKS):
            y, left = min(max(int(marks[i, _Y]) + dy, 0), height - 1), int(marks[i, _X]) - reach
            row, inside = image[y, max(left, 0) : left + len(costs)], costs[max(-left, 0) :]
            grey = marks[i, _GREY]
            weight = np.float32(1 / (abs(marks[i, _ACROSS]) + abs(marks[i, _DOWN]) + 1))
            for k in range(len(row)):
                inside[k] += min(abs(row[k] - grey) * weight - np.float32(1.5), np.float32(0))
        for k in range(len(costs)):
            if costs[k] < best:
                best, best_x, best_y = costs[k], k - reach, dy
    return best_x, best_y


@kernel
def _normal_equations(image: Frame, marks: Floats, warp: Warp, damping: Warp) -> Warp:
    """One Lucas-Kanade step, weighted so that no edge and no outlier dominates."""
    system = np.zeros((6, 7))
    for i in range(len(marks)):
        x, y = np.float64(marks[i, _X]), np.float64(marks[i, _Y])
        gx, gy = np.float64(marks[i, _ACROSS]), np.float64(marks[i, _DOWN])
        error = marks[i, _GREY] - _grey_at(image, warp, x, y)
        weight = 1 / (gx * gx + gy * gy + 4 * error * error + 4)
        row = gx * x, gx * y, gx, gy * x, gy * y, gy, error
        for j in range(6):
            for k in range(7):
                system[j, k] += weight * row[j] * row[k]
    for j in range(6):
        system[j, j] += damping[j]
    return system
