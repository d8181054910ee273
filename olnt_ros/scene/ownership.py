"""Places each object on the pixels that it explains better than any other does.

An object's template holds a colour for each cell of its box, and how surely that cell is its own. A
pixel belongs to the object whose template fits it best, so who hides whom follows from the picture
and needs no ground plane.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32

from olnt_ros.frames import Floats, Frame
from olnt_ros.jit import kernel
from olnt_ros.scene.parameters import Parameters
from olnt_ros.scene.tables import (
    CELLS,
    PLACEMENT,
    UNKNOWN,
    Numbers,
    Row,
    Rows,
    Stage,
    shared_area,
)

REACH = 14  # cells: the farthest that a search goes
RING = 2  # cells around a box, which show its surroundings
ANY_COLOUR = 0.25  # what a foreground cell of the wrong colour is worth, against 1 for the right
BACKGROUND_COST = 0.2
KNOWN = 0.9  # the share of an object that must lie over known ground for the foreground to count
LEAST_MOVING = 0.2
FIRST_AGREEMENT = 0.7
STRANGE = 0.55  # a likeness

# A window is a grid of an object's cells around it. Its planes are blue, green, red and these:
OPEN = 3  # the share of the cell that is in the image and not known to be background
JUDGED = 4  # the share whose ground is known
INSIDE = 5  # 1 in the image
RIVAL = 6  # the strongest claim of another object
_WINDOW = 7, CELLS + 2 * REACH, CELLS + 2 * REACH

_axis = (np.arange(CELLS) + 0.5) * 2 / CELLS - 1
# With no foreground to say otherwise, an object is taken to fill the middle of its box.
OVAL = np.clip(1.6 - 1.6 * np.hypot(*np.meshgrid(_axis, _axis)), 0, 1).astype(float32)
_NO_FOREGROUND = np.full((1, 1), UNKNOWN, np.uint8)


class KernelFrame(NamedTuple):
    """A frame as the kernels take it. Either image may have any resolution."""

    pixels: Frame  # rows, columns, channels
    foreground: Frame
    view: Numbers  # the whole frame as a box

    @classmethod
    def of(cls, frame: Frame, foreground: Frame | None, size: tuple[int, int]) -> "KernelFrame":
        pixels = np.ascontiguousarray(frame).reshape(*frame.shape[:2], -1)
        pixels.flags.writeable = False  # so that a read-only frame needs no second compilation
        known = _NO_FOREGROUND if foreground is None else foreground
        return cls(pixels, known, np.array((0, 0, *size), float))


def place(states: Rows, picture: KernelFrame, p: Parameters) -> Rows:
    """A placement for each object. Lost ones are not sought."""
    placements = np.zeros(len(states), PLACEMENT)
    _place(states, *picture, p.record, new_window(), placements)
    return placements


def new_window() -> Floats:
    return np.empty(_WINDOW, float32)


@kernel
def _place(
    states: Rows,
    pixels: Frame,
    foreground: Frame,
    view: Numbers,
    p: Parameters,
    window: Floats,
    placements: Rows,
) -> None:
    count = len(states)
    for i in range(count):
        for k in range(4):
            placements[i].box[k] = states[i].box[k]
    contested = np.zeros(count, np.bool_)
    # Neighbours move in turn, twice, and then each is measured where it has come to rest.
    for turn in range(3):
        for i in range(count):
            state = states[i]
            if state.stage >= Stage.LOST or (turn == 1 and not contested[i]):
                continue
            box = placements[i].box if turn == 2 else state.box
            across, down = (0, 0) if turn == 2 else (_reach(state, 0), _reach(state, 1))
            sample(pixels, foreground, view, box, across, down, window)
            contested[i] = add_rivals(states, placements, i, box, across, down, p, window)
            if turn == 2:
                _measure(state, window, p, placements[i])
            else:
                _search(state, window, across, down, p, placements[i].box)


@kernel
def _reach(state: Row, axis: int) -> int:
    cells = 3 * np.sqrt(state.covariance[axis, axis]) * CELLS / state.box[axis + 2]
    return min(int(cells) + 2, REACH)


@kernel
def sample(
    pixels: Frame,
    foreground: Frame,
    view: Numbers,
    box: Numbers,
    across: int,
    down: int,
    window: Floats,
) -> None:
    """Fill the window for a box and a border of cells. A cell is the mean of four pixels."""
    columns, rows = CELLS + 2 * across, CELLS + 2 * down
    places = np.empty((2, 3, 2 * _WINDOW[1]), np.uint32)  # in the image, the foreground, at all
    for axis, border in enumerate((across, down)):
        for k in range(2 * (CELLS + 2 * border)):
            share = (box[axis] + (k / 2 + 0.25 - border) * box[axis + 2] / CELLS) / view[axis + 2]
            clamped = min(max(share, 0.0), 0.99999)
            places[axis, 0, k] = int(clamped * pixels.shape[1 - axis])
            places[axis, 1, k] = int(clamped * foreground.shape[1 - axis])
            places[axis, 2, k] = share == clamped
    green = np.uint32(pixels.shape[2] // 2)
    for row in range(rows):
        for column in range(columns):
            b = g = r = free = judged = 0
            for k in range(4):
                v, u = np.uint32(2 * row + k // 2), np.uint32(2 * column + k % 2)
                y, x = places[1, 0, v], places[0, 0, u]
                b += pixels[y, x, 0]
                g += pixels[y, x, green]
                r += pixels[y, x, green + green]
                ground = foreground[places[1, 1, v], places[0, 1, u]]
                free += ground > 0
                judged += ground != UNKNOWN
            inside = places[1, 2, 2 * row] * places[0, 2, 2 * column]
            for plane, total in enumerate(
                (b, g, r, free * int(inside), judged, 4 * int(inside), 0)
            ):
                window[plane, row, column] = float32(total) * float32(0.25)


@kernel
def _worth(blue: float32, green: float32, red: float32, sharpness: float32) -> float32:
    """What a cell is worth to an object whose colour there differs by this much."""
    distance = (blue * blue + green * green + red * red) * sharpness
    return float32(ANY_COLOUR) + float32(1 - ANY_COLOUR) / (float32(1) + distance)


@kernel
def _fit(
    template: Floats, v: int, u: int, window: Floats, y: int, x: int, p: Parameters
) -> float32:
    return _worth(
        window[0, y, x] - template[0, v, u],
        window[1, y, x] - template[1, v, u],
        window[2, y, x] - template[2, v, u],
        float32(1 / p.colour_tolerance**2),
    )


@kernel
def add_rivals(
    states: Rows,
    placements: Rows,
    index: int,
    box: Numbers,
    across: int,
    down: int,
    p: Parameters,
    window: Floats,
) -> bool:
    """Fill the window's plane of other objects' claims. True if there are any."""
    w, h = box[2] / CELLS, box[3] / CELLS
    columns, rows = CELLS + 2 * across, CELLS + 2 * down
    region: Any = box[0] - across * w, box[1] - down * h, columns * w, rows * h
    found = False
    for j in range(len(states)):
        other, template = placements[j].box, states[j].template
        # What is only tentative takes no pixels from what is not.
        junior = states[j].stage == Stage.TENTATIVE and states[index].stage != Stage.TENTATIVE
        if j == index or states[j].stage >= Stage.LOST or junior or not shared_area(other, region):
            continue
        found = True
        for y in range(rows):
            v = (region[1] + (y + 0.5) * h - other[1]) * CELLS / other[3]
            for x in range(columns if 0 <= v < CELLS else 0):
                u = (region[0] + (x + 0.5) * w - other[0]) * CELLS / other[2]
                if 0 <= u < CELLS:
                    claim = template[3, int(v), int(u)]
                    claim *= _fit(template, int(v), int(u), window, y, x, p)
                    window[RIVAL, y, x] = max(window[RIVAL, y, x], claim)
    return found


@kernel
def _search(
    state: Row, window: Floats, across: int, down: int, p: Parameters, box: Numbers
) -> None:
    """Move `box` to where the object explains the most that no other does."""
    template, sharpness = state.template, float32(1 / p.colour_tolerance**2)
    scores = np.zeros((2 * down + 1, 2 * across + 1), float32)
    mass, judged = 1e-6, 0.0
    for v in range(down, down + CELLS):
        for u in range(across, across + CELLS):
            judged += window[JUDGED, v, u]
    # Ground that is not known would attract the object as foreground does.
    gate = OPEN if judged > KNOWN * CELLS**2 else INSIDE
    for v in range(CELLS):
        for u in range(v % 2, CELLS, 2):  # Half of the cells do as well as all.
            own = template[3, v, u]
            if own < 0.05:
                continue
            mass += own
            blue, green, red = template[0, v, u], template[1, v, u], template[2, v, u]
            outside = own * float32(BACKGROUND_COST + ANY_COLOUR + 0.75 * state.agreement)
            for j in range(scores.shape[0]):
                y = np.uint64(v + j)
                for i in range(np.uint64(scores.shape[1])):
                    x = np.uint64(u) + np.uint64(i)
                    differences = window[0, y, x] - blue, window[1, y, x] - green
                    worth = _worth(*differences, window[2, y, x] - red, sharpness)
                    gain = max(own * worth - window[RIVAL, y, x], float32(0))
                    gain = window[gate, y, x] * (gain + own * float32(BACKGROUND_COST))
                    # Beyond the image's edge, a cell is taken to fit as well as usual.
                    scores[j, i] += gain + outside * (float32(1) - window[INSIDE, y, x])
    w, h = state.box[2] / CELLS, state.box[3] / CELLS
    stiff_x = p.prior_weight / 2 / (state.covariance[0, 0] / w**2 + 1)
    stiff_y = p.prior_weight / 2 / (state.covariance[1, 1] / h**2 + 1)
    best_i = best_j = 0
    for j in range(scores.shape[0]):
        for i in range(scores.shape[1]):
            penalty = stiff_x * (i - across) ** 2 + stiff_y * (j - down) ** 2
            scores[j, i] = scores[j, i] / mass - penalty
            if scores[j, i] > scores[best_j, best_i]:
                best_i, best_j = i, j
    box[0] = state.box[0] + w * (_vertex(scores[best_j], best_i) - across)
    box[1] = state.box[1] + h * (_vertex(scores[:, best_i], best_j) - down)


@kernel
def _vertex(scores: Floats, best: int) -> float:
    """The place of a peak, to a fraction of a cell."""
    if not 0 < best < len(scores) - 1:
        return float(best)
    before, after = scores[best - 1], scores[best + 1]
    return best + (after - before) / (2 * (2 * scores[best] - before - after) + 1e-9)


@kernel
def _measure(state: Row, window: Floats, p: Parameters, placement: Row) -> None:
    """The shares of the object that show, and whether that is enough to call it seen."""
    template = state.template
    whole = mass = free = 1e-6
    moving = visible = alone = judged = agreement = 0.0
    for v in range(CELLS):
        for u in range(CELLS):
            own, worth = (
                template[3, v, u] * window[INSIDE, v, u],
                _fit(template, v, u, window, v, u, p),
            )
            won, showing = own * worth > window[RIVAL, v, u], own * window[OPEN, v, u]
            whole += template[3, v, u]
            mass += own
            judged += own * window[JUDGED, v, u]
            moving += showing
            visible += showing * won
            alone += showing * (window[RIVAL, v, u] < 0.1)
            free += own * won
            agreement += own * won * (worth - ANY_COLOUR) / (1 - ANY_COLOUR)
    placement.moving, placement.visible, placement.alone = (
        moving / mass,
        visible / mass,
        alone / mass,
    )
    placement.likeness = agreement / free / state.agreement
    placement.judged = judged > KNOWN * mass
    if mass < LEAST_MOVING * whole or placement.moving < LEAST_MOVING:
        return
    if placement.judged:
        # An object that is out of sight is drawn to the foreground of its neighbours.
        alike = placement.alone > 0.5 or placement.likeness > STRANGE
    else:
        alike = placement.likeness > p.least_likeness
    placement.seen = alike and visible / moving >= p.least_visible
    placement.backed = placement.seen and placement.judged
    placement.noise = p.placement_noise / max(visible / whole, 0.25)


@kernel
def _distinctness(window: Floats, y: int, x: int, p: Parameters) -> float:
    """How unlike a cell is to the surroundings at the ends of its row and column, 0..1."""
    last, sharpness = CELLS + 2 * RING - 1, float32(1 / p.colour_tolerance**2)
    most = float32(0)
    for v, u in ((y - 1, 0), (y + 1, 1), (y + 1, last), (y - 1, last - 1), (0, x), (last, x)):
        differences = window[0, y, x] - window[0, v, u], window[1, y, x] - window[1, v, u]
        most = max(most, _worth(*differences, window[2, y, x] - window[2, v, u], sharpness))
    return float(1 - 0.9 * (most - ANY_COLOUR) / (1 - ANY_COLOUR))


@kernel
def blend(
    template: Floats, window: Floats, rate: float, first: bool, p: Parameters
) -> tuple[float, float]:
    """Move a template towards the cells that no rival wins.

    Returns how well those agreed, and the share of the box that it now fills. The window has a
    border of `RING` cells.
    """
    agreement, mass, filled = 0.0, 1e-6, 0.0
    for v in range(CELLS):
        for u in range(CELLS):
            y, x = v + RING, u + RING
            before, worth = template[3, v, u], _fit(template, v, u, window, y, x, p)
            rival = window[RIVAL, y, x]
            filled += before
            if not first and (not window[INSIDE, y, x] or rival > max(before, 0.1) * worth):
                continue
            agreement += before * (worth - ANY_COLOUR) / (1 - ANY_COLOUR)
            mass += before
            own = window[OPEN, y, x]
            if window[JUDGED, y, x] < 1:
                own *= OVAL[v, u] * _distinctness(window, y, x, p)
            own *= 0.5 if rival > 0.1 and first else 1.0
            template[3, v, u] = after = before + rate * (own - before)
            filled += after - before
            # Colours are averaged only over the frames in which the cell was the object's.
            weight = rate * (own + 1e-3) / (after + 1e-3)
            for channel in range(3):
                template[channel, v, u] += weight * (
                    window[channel, y, x] - template[channel, v, u]
                )
    return agreement / mass, filled / CELLS**2
