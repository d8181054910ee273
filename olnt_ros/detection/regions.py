"""Connected regions as runs of pixels, so that later steps cost nothing where nothing moves."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from olnt_ros.frames import Frame
from olnt_ros.jit import kernel

Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]
Table = Any  # a structured array
Row = Any

LEFT, TOP, RIGHT, BOTTOM, AREA, PERIMETER = range(6)


class Regions(NamedTuple):
    runs: Integers
    """Row, first column, end column and region of each run, in reading order."""
    shapes: Integers
    """A row for each region: `LEFT` to `PERIMETER`. Right and bottom are exclusive."""


def connected_regions(picture: Frame, value: int = 255) -> Regions:
    """The 4-connected regions of the pixels with this value."""
    return Regions(*_label(picture, np.uint8(value)))


def dilated(picture: Frame, radius: int) -> Frame:
    grown: Any = cv2.dilate(picture, np.ones((2 * radius + 1,) * 2, np.uint8))
    return grown


@kernel
def paint(runs: Integers, chosen: Flags, picture: Frame) -> None:
    """Set the chosen regions to 255."""
    for i in range(len(runs)):
        if chosen[runs[i, 3]]:
            fill(picture, runs[i, 0], runs[i, 1], runs[i, 2], np.uint8(255))


@kernel
def fill(picture: Frame, y: int, start: int, end: int, value: np.uint8) -> None:
    row = picture[y, start:end]
    for x in range(len(row)):
        row[x] = value


@kernel
def _label(picture: Frame, value: np.uint8) -> tuple[Integers, Integers]:
    """Union-find over the runs: each is joined to those that it touches in the row above."""
    runs = _runs(picture, value)
    contact = np.zeros(len(runs), np.int64)
    above = 0
    for i in range(len(runs)):
        y, start, end = runs[i, 0], runs[i, 1], runs[i, 2]
        while runs[above, 0] < y - 1 or (runs[above, 0] < y and runs[above, 2] <= start):
            above += 1
        j = above
        while runs[j, 0] < y and runs[j, 1] < end:
            contact[i] += min(end, runs[j, 2]) - max(start, runs[j, 1])
            first, second = _root(runs, i), _root(runs, j)
            runs[max(first, second), 3] = min(first, second)
            j += 1
    count = 0
    for i in range(len(runs)):
        is_root = runs[i, 3] == i
        runs[i, 3] = count if is_root else runs[runs[i, 3], 3]
        count += is_root
    shapes = np.zeros((count, 6), np.int64)
    for i in range(len(runs)):
        y, start, end, k = runs[i, 0], runs[i, 1], runs[i, 2], runs[i, 3]
        if shapes[k, AREA] == 0:
            shapes[k, LEFT], shapes[k, TOP] = start, y
        shapes[k, LEFT], shapes[k, RIGHT] = min(shapes[k, LEFT], start), max(shapes[k, RIGHT], end)
        shapes[k, BOTTOM] = y + 1
        shapes[k, AREA] += end - start
        shapes[k, PERIMETER] += 2 + 2 * (end - start - contact[i])
    return runs, shapes


@kernel
def _root(runs: Integers, i: int) -> int:
    while runs[i, 3] != i:
        runs[i, 3] = runs[runs[i, 3], 3]
        i = runs[i, 3]
    return i


@kernel
def _runs(picture: Frame, value: np.uint8) -> Integers:
    """Each run is its own region. Pixels where none starts or ends are skipped eight at a time."""
    pixels, width = picture.reshape(picture.size), picture.shape[1]
    words = np.empty(len(pixels) // 8 + 1, np.int64)
    words[-1] = 0
    edges = words.view(np.uint8)
    following, inner = pixels[1:], edges[1:]
    for i in range(len(following)):
        inner[i] = (pixels[i] == value) != (following[i] == value)
    edges[0], edges[len(pixels)] = pixels[0] == value, pixels[-1] == value
    count = 0
    for i in range(len(words)):
        count += (words[i] * 0x0101010101010101) >> 56  # the sum of its bytes
    runs = np.empty((count // 2 + len(picture), 4), np.int64)
    count, y, start, inside = 0, 0, 0, False
    for word in range(len(words)):
        if words[word] == 0:
            continue
        for i in range(8 * word, 8 * word + 8):
            while edges[i] and inside and start < i:  # It may span the end of a row.
                y = start // width if start >= (y + 1) * width else y
                end = min(i, (y + 1) * width)
                runs[count, 0], runs[count, 3] = y, count
                runs[count, 1], runs[count, 2] = start - y * width, end - y * width
                count, start = count + 1, end
            if edges[i]:
                start, inside = i, not inside
    return runs[:count]
