"""Shares out the pixels of a group of objects among them.

A pixel goes to the object whose look explains it best, so who hides whom follows from the picture
and needs no ground plane. Given foreground, the objects are first moved, one after another, to
where they explain the most that no other does.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from olnt_ros.boxes import Box
from olnt_ros.frames import Floats, Frame
from olnt_ros.jit import kernel
from olnt_ros.maps import Owner, PlacedMap, sample_patch
from olnt_ros.scene.look import CELLS, COLOUR_TOLERANCE
from olnt_ros.scene.pairs import union

Ints = NDArray[np.int64]

CELLS_A_SIDE = 15  # of the smallest object, unless the largest would then exceed:
MOST_CELLS_A_SIDE = 36
MOST_GROUP_CELLS_A_SIDE = 1000
MASK_REACH = 4.0  # times the longer side
ANY_COLOUR = 0.25  # what a foreground cell of the wrong colour is worth, against 1 for the right
BACKGROUND_COST = 0.2
MOTION_WEIGHT = 0.035
ROUNDS = 2


class Claimant(NamedTuple):
    cells: Floats  # those of a `Look`
    box: Box
    spread: float  # how far the box may be wrong, in pixels; 0 pins it

    @property
    def reach(self) -> float:
        return min(3 * self.spread, 0.7 * self.box.size)

    @property
    def region(self) -> Box:
        box, margin = self.box, self.reach + 0.1 * self.box.size
        return Box(box.x - margin, box.y - margin, box.w + 2 * margin, box.h + 2 * margin)


class Share(NamedTuple):
    """What one object got. The shares are of its silhouette."""

    box: Box
    moving: float  # the share that lies on foreground
    won: float  # the share that lies on foreground and that no other explains better
    alone: float  # the share that lies on foreground that no other explains at all
    mask: PlacedMap | None


def share_pixels(
    claimants: Sequence[Claimant], frame: Frame, foreground: PlacedMap | None
) -> list[Share]:
    sizes = [claimant.box.size for claimant in claimants]
    longest = max(max(claimant.box[2:]) for claimant in claimants)
    pitch = max(min(sizes) / CELLS_A_SIDE, max(sizes) / MOST_CELLS_A_SIDE, longest / 100)
    span = union([claimant.region for claimant in claimants])
    pitch = max(pitch, span.size / MOST_GROUP_CELLS_A_SIDE)
    # The kernels do not check bounds: the border allows for their rounding.
    left, top = span.x - 2 * pitch, span.y - 2 * pitch
    columns, rows = math.ceil(span.w / pitch) + 5, math.ceil(span.h / pitch) + 5
    region = Box(left, top, columns * pitch, rows * pitch)

    picture = np.empty((4, rows, columns), np.float32)
    picture[:3] = sample_patch(frame, region, columns, rows).transpose(2, 0, 1)
    known = None if foreground is None else foreground.resampled(region, columns, rows)
    height, width = frame.shape[:2]
    x, y, w, h = region.clipped(width, height).shifted(-left, -top).rescaled(1 / pitch, 1 / pitch)
    inside = slice(round(y), round(y + h)), slice(round(x), round(x + w))
    picture[3] = 0
    picture[3][inside] = 1 if known is None else known[inside] != Owner.BACKGROUND
    priors = np.array(
        [
            [v / pitch for v in (c.box.x - left, c.box.y - top, *c.box[2:], c.spread, c.reach)]
            for c in claimants
        ],
        np.float32,
    )
    looks = np.stack([claimant.cells for claimant in claimants])
    winners, results = _share(looks, priors, picture)

    owners = np.zeros((rows, columns), np.uint8) if known is None else known
    shares = []
    for index, (dx, dy, moving, won, alone) in enumerate(results.tolist()):
        box = claimants[index].box.shifted(dx * pitch, dy * pitch)
        mask = PlacedMap(owners, region)
        if len(claimants) > 1:
            mask = _mask(mask, winners, index, box)
        shares.append(Share(box, moving, won, alone, mask))
    return shares


def _mask(whole: PlacedMap, winners: Ints, index: int, box: Box) -> PlacedMap:
    """One object's part of the group's map: in a crowd, a copy of it all for each is quadratic."""
    owners, region = whole
    pitch, reach = region.w / owners.shape[1], MASK_REACH * max(box.w, box.h)
    near = Box.around(*box.centre, reach, reach).intersection(region)
    x, y, w, h = (round(value / pitch) for value in near.shifted(-region.x, -region.y))
    cells = slice(y, y + max(h, 1)), slice(x, x + max(w, 1))
    part = owners[cells].copy()
    part[(winners[cells] != index) & (winners[cells] >= 0)] = Owner.OTHERS
    placed = Box(x, y, *part.shape[::-1]).rescaled(pitch, pitch).shifted(region.x, region.y)
    return PlacedMap(part, placed)


@kernel
def _share(looks: Floats, priors: Floats, picture: Floats) -> tuple[Ints, Floats]:
    """Each cell's winner, and each object's shift and shares. Lengths are in cells."""
    count = len(looks)
    places = np.empty((count, 4), np.int64)
    width = height = 1
    for i in range(count):
        for axis in range(2):
            side = max(int(priors[i, axis + 2] + 0.5), 1)
            places[i, axis] = int(priors[i, axis] + (priors[i, axis + 2] - side) / 2 + 0.5)
            places[i, axis + 2] = side
        width, height = max(width, places[i, 2]), max(height, places[i, 3])
    templates = np.empty((count, 4, height, width), np.float32)
    claims = np.empty((count, height, width), np.float32)
    rivals = np.empty(picture.shape[1:], np.float32)
    results = np.zeros((count, 5), np.float32)
    for i in range(count):
        _stretch(looks[i], places[i], templates[i])
        _claim(templates[i], places[i], picture, claims[i])
    for _ in range(ROUNDS if count > 1 else 1):
        for i in range(count):
            if priors[i, 4] > 0:
                _rival_claims(claims, places, i, 2 * int(priors[i, 5]) + 2, rivals)
                _move(templates[i], places[i], priors[i], picture, rivals, results[i])
                _claim(templates[i], places[i], picture, claims[i])
    winners = np.full(picture.shape[1:], -1, np.int64)
    for i in range(count):
        _rival_claims(claims, places, i, count - count, rivals)
        x, y = places[i, 0], places[i, 1]
        mass = 1e-6
        for row in range(places[i, 3]):
            for column in range(places[i, 2]):
                own, rival = templates[i, 3, row, column], rivals[y + row, x + column]
                moving = own * picture[3, y + row, x + column]
                mass += own
                results[i, 2] += moving
                if claims[i, row, column] > rival:
                    winners[y + row, x + column] = i
                    results[i, 3] += moving
                if rival < 0.1:
                    results[i, 4] += moving
        for k in range(2, 5):
            results[i, k] /= mass
    return winners, results


@kernel
def _stretch(look: Floats, place: Ints, template: Floats) -> None:
    for plane in range(4):
        for row in range(place[3]):
            source = look[plane, int((row + 0.5) * CELLS / place[3])]
            for column in range(place[2]):
                template[plane, row, column] = source[int((column + 0.5) * CELLS / place[2])]


@kernel
def _worth(blue: np.float32, green: np.float32, red: np.float32) -> np.float32:
    """What a foreground cell is worth to an object whose colour there differs by this much."""
    distance = (blue * blue + green * green + red * red) * np.float32(COLOUR_TOLERANCE**-2)
    return np.float32(ANY_COLOUR) + np.float32(1 - ANY_COLOUR) / (np.float32(1) + distance)


@kernel
def _claim(template: Floats, place: Ints, picture: Floats, claim: Floats) -> None:
    for row in range(place[3]):
        for column in range(place[2]):
            y, x = place[1] + row, place[0] + column
            worth = _worth(
                picture[0, y, x] - template[0, row, column],
                picture[1, y, x] - template[1, row, column],
                picture[2, y, x] - template[2, row, column],
            )
            claim[row, column] = worth * template[3, row, column] * picture[3, y, x]


@kernel
def _rival_claims(claims: Floats, places: Ints, index: int, margin: int, rivals: Floats) -> None:
    """The strongest claim of any other object on the cells around this one."""
    left, top = max(places[index, 0] - margin, 0), max(places[index, 1] - margin, 0)
    right = min(places[index, 0] + places[index, 2] + margin, rivals.shape[1])
    bottom = min(places[index, 1] + places[index, 3] + margin, rivals.shape[0])
    for row in range(top, bottom):
        for column in range(left, right):
            rivals[row, column] = 0
    for i in range(len(places)):
        x, y = places[i, 0], places[i, 1]
        if i != index:
            for row in range(max(y, top), min(y + places[i, 3], bottom)):
                for column in range(max(x, left), min(x + places[i, 2], right)):
                    rivals[row, column] = max(rivals[row, column], claims[i, row - y, column - x])


@kernel
def _move(
    template: Floats, place: Ints, prior: Floats, picture: Floats, rivals: Floats, shift: Floats
) -> None:
    """Move `place` to the best whole cell in reach, and give the shift to a fraction of one."""
    exact_x = prior[0] + (prior[2] - place[2]) / 2
    exact_y = prior[1] + (prior[3] - place[3]) / 2
    reach = int(prior[5]) + 1
    side = 2 * reach + 1
    left, top = int(exact_x + 0.5) - reach, int(exact_y + 0.5) - reach
    scores = np.zeros((side, side), np.float32)
    mass = 1e-6
    for row in range(place[3]):
        for column in range(place[2]):
            own = template[3, row, column]
            if own < 0.1 or (row + column) % 2:  # Half of the cells do as well as all.
                continue
            mass += own
            blue, green = template[0, row, column], template[1, row, column]
            red, cost = template[2, row, column], own * np.float32(BACKGROUND_COST)
            for j in range(side):
                y, start = np.uint64(top + j + row), np.uint64(left + column)
                for i in range(np.uint64(side)):
                    x = start + np.uint64(i)
                    worth = _worth(
                        picture[0, y, x] - blue, picture[1, y, x] - green, picture[2, y, x] - red
                    )
                    gain = max(own * worth - rivals[y, x], np.float32(0))
                    scores[j, i] += picture[3, y, x] * (gain + cost)
    best_i = best_j = 0
    for j in range(side):
        for i in range(side):
            squared = ((left + i - exact_x) ** 2 + (top + j - exact_y) ** 2) / prior[4] ** 2
            scores[j, i] = scores[j, i] / mass - MOTION_WEIGHT * squared / 2
            if scores[j, i] > scores[best_j, best_i]:
                best_i, best_j = i, j
    place[0], place[1] = left + best_i, top + best_j
    shift[0], shift[1] = place[0] - exact_x, place[1] - exact_y
    peak = scores[best_j, best_i]
    if 0 < best_i < side - 1:
        shift[0] += _vertex(scores[best_j, best_i - 1], peak, scores[best_j, best_i + 1])
    if 0 < best_j < side - 1:
        shift[1] += _vertex(scores[best_j - 1, best_i], peak, scores[best_j + 1, best_i])


@kernel
def _vertex(before: float, peak: float, after: float) -> float:
    return (after - before) / (2 * (2 * peak - before - after) + 1e-9)
