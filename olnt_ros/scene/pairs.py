"""Relations between many boxes at once."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from olnt_ros.boxes import Box
from olnt_ros.jit import kernel

EDGE = 0.004  # of the longer side: detectors stop a little short of it


def touching(first: Sequence[Box], second: Sequence[Box]) -> list[tuple[int, int]]:
    """The indices of every pair that intersects."""
    if not first or not second:
        return []
    table = _table(first)
    rows, columns = _intersect(table, table if second is first else _table(second)).nonzero()
    return list(zip(rows.tolist(), columns.tolist()))


def _table(boxes: Sequence[Box]) -> NDArray[np.float64]:
    """Several times faster than np.array, which is slow on named tuples."""
    return np.fromiter(chain.from_iterable(boxes), float, 4 * len(boxes)).reshape(-1, 4)


@kernel
def _intersect(first: NDArray[np.float64], second: NDArray[np.float64]) -> NDArray[np.bool_]:
    result = np.empty((len(first), len(second)), np.bool_)
    for i in range(len(first)):
        for j in range(len(second)):
            dx, dy = second[j, 0] - first[i, 0], second[j, 1] - first[i, 1]
            result[i, j] = -second[j, 2] < dx < first[i, 2] and -second[j, 3] < dy < first[i, 3]
    return result


def clusters(boxes: Sequence[Box]) -> list[list[int]]:
    """The indices of boxes that are linked by a chain of intersections."""
    groups = [[index] for index in range(len(boxes))]
    for i, j in touching(boxes, boxes):
        if groups[i] is not groups[j]:
            joined = groups[j]
            groups[i] += joined
            for member in joined:
                groups[member] = groups[i]
    return [sorted(group) for index, group in enumerate(groups) if group[0] == index]


def best_pairs(scores: dict[tuple[int, int], float]) -> list[tuple[int, int]]:
    """The one-to-one pairs with the highest total, among those that score above zero."""
    scores = {pair: score for pair, score in scores.items() if score > 0}
    if len({i for i, _ in scores}) == len({j for _, j in scores}) == len(scores):
        return sorted(scores)
    # Each row may take a column of its own instead. scipy.optimize would need none, but is slow
    # to import.
    count, spare = (max(side) + 1 for side in zip(*scores))
    worth = scores | {(i, spare + i): 0.0 for i in range(count)}
    table = csr_matrix((np.add(list(worth.values()), 1), tuple(zip(*worth))))
    rows, columns = min_weight_full_bipartite_matching(table, maximize=True)
    return [pair for pair in zip(rows.tolist(), columns.tolist()) if pair in scores]


def covered(box: Box, by: Box) -> float:
    """The share of `box` that lies in `by`."""
    (x, y, w, h), (left, top, across, down) = box, by
    width, height = min(x + w, left + across) - max(x, left), min(y + h, top + down) - max(y, top)
    return width * height / (w * h) if width > 0 and height > 0 else 0.0


def touches_edge(box: Box, image_size: tuple[int, int]) -> tuple[bool, bool]:
    """Whether the image's edge cuts the box's width, and its height."""
    (x, y, w, h), (width, height) = box, image_size
    margin = EDGE * max(image_size)
    return x < margin or x + w > width - margin, y < margin or y + h > height - margin


def union(boxes: Sequence[Box]) -> Box:
    if len(boxes) == 1:
        return boxes[0]
    lefts, tops, rights, bottoms = zip(*((x, y, x + w, y + h) for x, y, w, h in boxes))
    x, y = min(lefts), min(tops)
    return Box(x, y, max(rights) - x, max(bottoms) - y)


def between(start: Box, end: Box, centre_weight: float, size_weight: float) -> Box:
    """`start`, moved and resized part of the way to `end`."""
    (x, y), (end_x, end_y) = start.centre, end.centre
    return Box.around(
        x + centre_weight * (end_x - x),
        y + centre_weight * (end_y - y),
        start.w + size_weight * (end.w - start.w),
        start.h + size_weight * (end.h - start.h),
    )
