"""Which objects lie on which blobs, and which of them are pieces of one (OLNT section V.A)."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from olnt_ros.boxes import Box, Detection
from olnt_ros.jit import kernel
from olnt_ros.maps import PlacedMap
from olnt_ros.scene.ownership import LEAST_MOVING
from olnt_ros.scene.parameters import Parameters
from olnt_ros.scene.sizes import SizeModel
from olnt_ros.scene.splitting import SCATTERED, at_necks, filled_area, union
from olnt_ros.scene.tables import VX, VY, Flags, Numbers, Rows, Stage, covered, size_of

GAP = 0.15  # sizes, on each side of pieces that may be one object
FRESH = 0.2  # s since a detection
ABREAST = 0.5  # the relative difference of two pieces' velocities
LOOSEST_BOX = 1.6  # of the usual area, for two pieces together


@dataclass(eq=False)
class Occupant:
    """An object's state and placement as plain values, with the blobs that it lies on."""

    index: int
    box: Box
    velocity: complex
    confirmed: bool
    seen: bool
    alone: float
    likeness: float
    growth: float  # of its sides since it appeared, in sizes
    chosen: bool
    density: float
    age: float
    solitary: float
    travel: float
    divided: float
    views: float
    pace: float
    bulk: float
    blobs: list[int] = field(default_factory=list)
    is_piece: bool = False  # of another, which has taken its blobs

    @property
    def filled(self) -> float:
        return self.density * self.box.area

    @property
    def seniority(self) -> tuple[bool, bool, float, float]:
        return self.chosen, self.confirmed, self.solitary, self.age


_STATE_FIELDS = "chosen", "density", "age", "solitary", "travel", "divided", "views", "pace", "bulk"


def find_occupants(
    states: Rows,
    placements: Rows,
    blobs: Sequence[Detection],
    foreground: PlacedMap,
    sizes: SizeModel,
    p: Parameters,
) -> list[Occupant]:
    """Of two pieces of one object, the senior gets the blobs of both."""
    sides = states["box"][:, 2:]
    columns = zip(
        range(len(states)),
        map(Box._make, placements["box"].tolist()),
        map(complex, *states["mean"][:, VX : VY + 1].T.tolist()),
        (states["stage"] != Stage.TENTATIVE.value).tolist(),
        placements["seen"].tolist(),
        placements["alone"].tolist(),
        placements["likeness"].tolist(),
        ((sides - states["origin"][:, 2:]).max(axis=1) / np.sqrt(sides.prod(axis=1))).tolist(),
        *(states[name].tolist() for name in _STATE_FIELDS),
    )
    occupants = [Occupant(*values) for values in columns]
    held, near = np.zeros((len(states), len(blobs)), bool), np.zeros((len(states),) * 2, bool)
    # A thin object that turns leaves its silhouette, but stays in its box.
    fresh = (states["undetected"] < FRESH) & (states["stage"] <= Stage.TRACKED.value)
    _relate(placements, fresh, np.array([tuple(blob.box) for blob in blobs]), held, near)
    for i, j in zip(*held.nonzero()):
        occupants[i].blobs.append(int(j))
    for i, k in zip(*near.nonzero()):
        junior, senior = sorted(
            (occupants[i], occupants[k]), key=lambda occupant: occupant.seniority
        )
        if junior.blobs and senior.blobs and _one_object(senior, junior, foreground, sizes, p):
            senior.blobs = sorted({*senior.blobs, *junior.blobs})
            junior.blobs, junior.is_piece = [], True
    return occupants


@kernel
def _relate(placements: Rows, fresh: Flags, blobs: Numbers, held: Flags, near: Flags) -> None:
    for i in range(len(placements)):
        box = placements[i].box
        if placements[i].moving < LEAST_MOVING and not fresh[i]:
            continue
        for j in range(len(blobs)):
            held[i, j] = covered(blobs[j], box) > 0.5 or covered(box, blobs[j]) > 0.35
        for k in range(i):
            other = placements[k].box
            gap = GAP * (size_of(box) + size_of(other))
            across = -other[2] - gap < other[0] - box[0] < box[2] + gap
            near[i, k] = across and -other[3] - gap < other[1] - box[1] < box[3] + gap


def _one_object(
    senior: Occupant, junior: Occupant, foreground: PlacedMap, sizes: SizeModel, p: Parameters
) -> bool:
    pair = senior, junior
    if junior.chosen or any(not one.seen and one.solitary > 2 * p.proven for one in pair):
        return False
    both, shared = union((senior.box, junior.box)), not set(senior.blobs).isdisjoint(junior.blobs)
    if not shared and both.area > SCATTERED * (senior.box.area + junior.box.area):
        return False
    small, large = sorted((senior.filled, junior.filled))
    proven = all(one.solitary > p.proven and one.travel > p.least_travel for one in pair)
    if usual := sizes.usual(both):
        if small < p.piece * usual.filled and shared:
            return True
        if both.area > LOOSEST_BOX * usual.w * usual.h or (proven and small > usual.filled / 2):
            return False
        return filled_area(foreground, both) < p.one_object * usual.filled
    # With no size to go by, their motion and outline must tell.
    piece = small < p.piece * large
    if shared and small < p.piece * large / 2 and not proven:
        return True
    fastest = max(abs(senior.velocity), abs(junior.velocity))
    abreast = abs(senior.velocity - junior.velocity) < ABREAST * fastest
    young = min(senior.travel, junior.travel) < 1
    if (proven or (junior.confirmed and not piece)) and not (abreast and young):
        return False
    return (shared or piece) and not at_necks(both, foreground)
