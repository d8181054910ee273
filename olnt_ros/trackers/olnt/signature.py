"""The box that the signatures of a probability map give (OLNT section III.D)."""

import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.frames import Floats
from olnt_ros.jit import kernel
from olnt_ros.maps import PlacedMap

LABEL_THRESHOLD = 0.6  # Eq. 9; Eq. 4's 0.5 would count every unknown colour as the object
GAP = 0.1  # k, as a share of the box's side


def fit_box(posterior: PlacedMap, box: Box, floor: float = 0.15) -> Box | None:
    """The extent of the object that lies in `box`, or None if no cell there is the object's.

    A row or column counts if the object fills `floor` of the box's side in it (δ).
    """
    values, region = posterior
    rows, columns = values.shape
    sx, sy = columns / region.w, rows / region.h
    x, y, w, h = box.shifted(-region.x, -region.y).rescaled(sx, sy)
    across, down = np.zeros(columns, np.float32), np.zeros(rows, np.float32)
    signatures(values, x, y, x + w, y + h, across, down)
    left, right = extent(across, x, x + w, max(floor * h, 1.0), max(GAP * w, 1.0))
    top, bottom = extent(down, y, y + h, max(floor * w, 1.0), max(GAP * h, 1.0))
    if right <= left or bottom <= top:
        return None
    fitted = Box(left, top, right - left, bottom - top)
    return fitted.rescaled(1 / sx, 1 / sy).shifted(region.x, region.y)


@kernel
def signatures(
    posterior: Floats,
    left: float,
    top: float,
    right: float,
    bottom: float,
    across: Floats,
    down: Floats,
) -> None:
    """OLNT Eq. 19, each over the band of the box alone, which leaves out clutter in the corners."""
    rows, columns = posterior.shape
    first, last = max(int(left + 0.5), 0), max(int(right + 0.5), 0)
    for y in range(rows):
        row = posterior[y]
        if top <= y + 0.5 < bottom:
            for x in range(columns):
                across[x] += np.float32(row[x] > np.float32(LABEL_THRESHOLD))
        band, count = row[first:last], np.float32(0)
        for x in range(len(band)):
            count += np.float32(band[x] > np.float32(LABEL_THRESHOLD))
        down[y] = count


@kernel
def extent(
    signature: Floats, start: float, end: float, floor: float, gap: float
) -> tuple[float, float]:
    """Steps ii to iv: of the runs above `floor`, joined over gaps, the one most in start..end."""
    best, best_first, best_last = 0.0, 0, -1
    mass, first, last = 0.0, 0, -1
    for n in range(len(signature)):
        if signature[n] < floor:
            continue
        if last < 0 or n - last - 1 >= gap:
            mass, first = 0.0, n
        last = n
        if start <= n + 0.5 < end:
            mass += signature[n]
        if mass > 0 and mass >= best:
            best, best_first, best_last = mass, first, last
    if best_last - best_first < 2:
        return float(best_first), best_last + 1.0
    # An end that is lower than its inner neighbour is a cell that the object only partly covers.
    head = min(signature[best_first] / max(signature[best_first + 1], floor), 1.0)
    tail = min(signature[best_last] / max(signature[best_last - 1], floor), 1.0)
    return best_first + 1 - head, best_last + tail
