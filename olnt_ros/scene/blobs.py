"""Turns motion blobs into one detection for each object (OLNT section V.A).

A blob may hold several objects, and an object may lie in several blobs. Nothing here ends a track:
one that turns out to be a piece of its neighbour gets evidence against its existence.
"""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from olnt_ros.boxes import Box, Detection
from olnt_ros.maps import PlacedMap
from olnt_ros.scene.joining import Occupant, find_occupants
from olnt_ros.scene.parameters import Parameters
from olnt_ros.scene.sizes import SizeModel, Usual
from olnt_ros.scene.splitting import (
    as_pair,
    at_necks,
    filled_area,
    scattered,
    union,
    without_strays,
)
from olnt_ros.scene.tables import DETECTION, EDGE, GOING, SAME_OBJECT, Rows

LEAST_STEP = 0.01  # of the image's diagonal
LEAST_DENSITY = 0.1
LEAST_ALONE = 0.1  # the share of an object in a shared blob that no other may explain
HALF_HIDDEN = 0.15  # the same, for an object that its template has not found
SAME_BULK, TURNED_BULK = 0.12, 0.2  # relative changes of the area of foreground
MOST_DOUBT = 12.0  # a factor on the noise of a side
STILL_TIME, SPLIT_TIME = 5.0, 0.25  # s
SETTLED = 4  # views, before which an object's box is no better than its blob's
SPECK, MOSTLY_IN = 0.25, 0.7  # of the usual filled area
MOST_PAIR = 3.3  # the same: a blob that fills more is no pair

_log = logging.getLogger("olnt_ros.scene")


class Body(NamedTuple):
    """A row of `DETECTION`."""

    box: tuple[float, ...]
    noise: Sequence[float]
    evidence: float = 0.0
    strong: bool = True
    label: int = 0
    owner: int = -1
    lone: bool = True
    division: float = 0.0
    reshaped: bool = False
    usual: tuple[float, float] = (0.0, 0.0)
    bulk: float = 0.0


@dataclass(frozen=True)
class BlobReader:
    """For one frame."""

    foreground: PlacedMap
    sizes: SizeModel
    p: Parameters

    def measure(
        self, states: Rows, placements: Rows, blobs: Sequence[Detection], start_score: float
    ) -> Rows:
        occupants = find_occupants(states, placements, blobs, self.foreground, self.sizes, self.p)
        sharing: list[list[Occupant]] = [[] for _ in blobs]
        for occupant in occupants:
            for j in occupant.blobs:
                sharing[j].append(occupant)
        bodies = [
            Body(
                tuple(box),
                4 * [self.p.blob_noise],
                strong=score >= start_score,
                bulk=filled_area(self.foreground, box),
            )
            for (box, score, _), its in zip(blobs, sharing)
            if not its
        ]
        for occupant in occupants:
            if occupant.blobs:
                bodies += self._read(occupant, [(blobs[j], sharing[j]) for j in occupant.blobs])
            elif occupant.is_piece and occupant.alone > 0.5:
                _log.debug("merging at %s: it is a piece of its neighbour", np.round(occupant.box))
                unknown = 4 * [math.inf]
                bodies.append(
                    Body(tuple(occupant.box), unknown, -1.0, owner=occupant.index, lone=False)
                )
        return np.array([tuple(body) for body in bodies], DETECTION)

    def _read(
        self, occupant: Occupant, blobs: list[tuple[Detection, list[Occupant]]]
    ) -> list[Body]:
        """The object's own detection, and after a split those of the other bodies."""
        p, parts, lone = self.p, [], True
        for blob, its in blobs:
            peers = (o for o in its if o is not occupant and o.confirmed >= occupant.confirmed)
            # One that is half hidden keeps the part of the blob that only it explains.
            rivals = [o.box for o in peers if o.seen or (o.confirmed and o.alone > HALF_HIDDEN)]
            parts.append(own_part(blob.box, occupant.box, rivals))
            lone &= not rivals
        parts = without_strays(parts)
        hidden = not lone and not (occupant.seen and occupant.alone > LEAST_ALONE)
        if hidden or not parts:
            return []
        extent = union(parts)
        usual = self.sizes.usual(extent)
        evidence = self._evidence(occupant)
        own = Body(tuple(extent), 4 * [p.blob_noise], evidence, owner=occupant.index, lone=lone)
        if bodies := self._bodies(occupant, parts, lone, usual):
            own = own._replace(division=self._division(occupant, len(bodies), parts, usual))
            if occupant.divided >= 1 or own.division == math.inf:
                _log.debug("split at %s: its blobs show %d bodies", np.round(extent), len(bodies))
                kept, *others = sorted(bodies, key=lambda body: -body.overlap(occupant.box))
                own = own._replace(box=tuple(kept), division=0.0, reshaped=True)
                return [own, *(Body(tuple(box), own.noise) for box in others)]
        if lone:
            own = own._replace(bulk=filled_area(self.foreground, extent))
            settled = occupant.confirmed or occupant.views >= SETTLED
            misfit = settled and occupant.likeness < p.least_likeness
            if misfit and abs(own.bulk - occupant.bulk) < TURNED_BULK * occupant.bulk:
                return [own._replace(reshaped=True)]  # It has turned, or bent.
        if lone and (self._is_cut(extent) or occupant.views < SETTLED or not occupant.confirmed):
            return [own._replace(noise=4 * [p.blob_noise / (1 if occupant.confirmed else 3)])]
        if usual:
            own = own._replace(usual=(usual.w * self.sizes.alike[0], usual.h * self.sizes.alike[1]))
        return [own._replace(noise=self._side_noise(occupant, extent, own.bulk, usual))]

    def _bodies(
        self, occupant: Occupant, parts: list[Box], lone: bool, usual: Usual | None
    ) -> list[Box]:
        """The objects that one track's parts seem to hold, if there are several."""
        extent, most = union(parts), self.p.one_object
        if not lone:
            return scattered(parts)
        if usual is None:
            as_ever = len(parts) == 1 and self._is_trusted(occupant, extent)
            return [] if as_ever else at_necks(extent, self.foreground) or scattered(parts)
        if extent.area < most * usual.w * usual.h:
            return []
        bulk = filled_area(self.foreground, extent) / usual.filled
        bodies = at_necks(extent, self.foreground, usual.filled / 2) if bulk > most else []
        if bodies or not most < bulk < MOST_PAIR or self._is_cut(extent):
            return bodies
        return as_pair(extent, self.foreground, usual.w, usual.h, self.sizes.silhouette)

    def _is_trusted(self, occupant: Occupant, extent: Box) -> bool:
        """It has travelled as one body, and has not grown since."""
        grown = extent.area > self.p.one_object * occupant.box.area
        return occupant.travel > 1 and occupant.solitary > self.p.proven and not grown

    def _division(
        self, occupant: Occupant, bodies: int, parts: list[Box], usual: Usual | None
    ) -> float:
        """The share of the evidence for a split that one second of this view gives."""
        extent = union(parts)
        if bodies <= len(parts) and (usual or extent.area > self.p.one_object * occupant.box.area):
            return math.inf
        if usual or not self._is_trusted(occupant, extent):
            return occupant.pace * (1 if occupant.confirmed else 2.5) / SPLIT_TIME
        # A pole cuts an object only while that passes it, so a gap that travels farther is real.
        velocity = occupant.velocity
        return max(abs(velocity.real) / occupant.box.w, abs(velocity.imag) / occupant.box.h, 0.1)

    def _side_noise(
        self, occupant: Occupant, extent: Box, bulk: float, usual: Usual | None
    ) -> list[float]:
        """A side that is far from the object's own has met another blob, or is behind something."""
        box, p, lone = occupant.box, self.p, bulk > 0
        # An object that turns or bends keeps its bulk, which neither hiding nor merging does.
        if abs(bulk - occupant.bulk) < SAME_BULK * occupant.bulk:
            return 4 * [p.blob_noise]
        left, top = box.x - extent.x, box.y - extent.y
        noise = []
        for side, outwards in enumerate(
            (left, top, extent.w - box.w - left, extent.h - box.h - top)
        ):
            axis = side % 2
            tolerance = p.growth_tolerance if outwards > 0 else p.shrink_tolerance
            doubt = min((outwards / (tolerance * box.size)) ** 2, MOST_DOUBT) / occupant.pace
            if not lone:
                hidden = abs(outwards) < 1e-6
                noise.append(math.inf if hidden else p.blob_noise * p.shared_noise * (1 + doubt))
                continue
            if usual:
                doubt *= abs(extent[axis + 2] - usual[axis]) > abs(box[axis + 2] - usual[axis])
            elif outwards > 0:
                doubt = min(doubt, 1.0)
            noise.append(p.blob_noise * (1 + doubt))
        return noise

    def _evidence(self, occupant: Occupant) -> float:
        """1 for a blob that behaves as an object, 0 while it has yet to, and -1 if it does not."""
        view, travel = self.foreground.region, occupant.travel
        least = max(
            self.p.least_travel, LEAST_STEP * math.hypot(view.w, view.h) / occupant.box.size
        )
        if occupant.confirmed:
            # OLNT V.A and V.C: boxes of low density go, and still blobs that never travelled.
            still = travel < 1.5 * least and occupant.age > STILL_TIME
            return -1.0 if still or occupant.density < LEAST_DENSITY else 1.0
        typical = self.sizes.typical(occupant.box)
        bulk = occupant.filled / typical.filled if typical else 1.0
        entering = self.sizes.alike[2] and bulk < MOSTLY_IN and self._is_cut(occupant.box)
        if entering or occupant.alone < 0.5 or occupant.density < LEAST_DENSITY:
            return 0.0
        if bulk < SPECK:
            return float(travel > 1.5)
        # An object that comes in by the edge grows instead of travelling. So does one that was part
        # of the background and has begun to move, but there growth is weaker evidence.
        travel = max(travel, occupant.growth * (1.0 if self._is_cut(occupant.box) else 0.4))
        return float(np.clip(travel / least / 2, 0.5, 1.0)) * (travel > least)

    def _is_cut(self, box: Box) -> bool:
        """By the image's edge."""
        view = self.foreground.region
        margin = EDGE * max(view.w, view.h)
        return min(box.x, box.y, view.w - box.x - box.w, view.h - box.y - box.h) < margin

    def learn_sizes(self, states: Rows, numbers: list[int], bodies: Rows) -> None:
        """From objects that are whole, alone and on their way."""
        going = ((states["travel"] > 0.5) & (states["speed"] > GOING)).tolist()
        columns = (bodies[name].tolist() for name in ("box", "owner", "lone", "division"))
        for values, owner, lone, division in zip(*columns):
            if owner >= 0 and numbers[owner] and going[owner] and lone and not division:
                box, own = Box(*values), Box(*states["box"][owner].tolist())
                if box.overlap(own) > SAME_OBJECT and not self._is_cut(box):
                    self.sizes.add(numbers[owner], box, self.foreground)


def own_part(blob: Box, own: Box, others: Sequence[Box]) -> Box:
    """A side of a shared blob says where the object that is outermost on that side ends."""
    if not others:
        return blob
    rest = union(others)
    left = blob.x if own.x <= rest.x else max(own.x, blob.x)
    top = blob.y if own.y <= rest.y else max(own.y, blob.y)
    right, bottom = blob.x + blob.w, blob.y + blob.h
    if own.x + own.w < rest.x + rest.w:
        right = min(right, own.x + own.w)
    if own.y + own.h < rest.y + rest.h:
        bottom = min(bottom, own.y + own.h)
    return Box(left, top, right - left, bottom - top)
