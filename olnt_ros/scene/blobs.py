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

from olnt_ros.boxes import MIN_SIDE, Box, Detection
from olnt_ros.maps import PlacedMap
from olnt_ros.scene.bodies import as_pair, at_necks, filled_area, scattered, union
from olnt_ros.scene.holders import Holder, find_holders
from olnt_ros.scene.parameters import Parameters
from olnt_ros.scene.sizes import SizeModel, Usual
from olnt_ros.scene.tables import DETECTION, EDGE, GOING, Table

LEAST_STEP = 0.01  # of the image's diagonal
LEAST_DENSITY = 0.1
LEAST_ALONE = 0.1  # the share of an object in a shared blob that no other may explain
SAME_BULK = 0.1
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


@dataclass(frozen=True)
class BlobReader:
    """For one frame."""

    foreground: PlacedMap
    sizes: SizeModel
    p: Parameters

    def measure(
        self, states: Table, placements: Table, blobs: Sequence[Detection], start_score: float
    ) -> Table:
        holders = find_holders(states, placements, blobs, self.foreground, self.sizes, self.p)
        sharing: list[list[Holder]] = [[] for _ in blobs]
        for holder in holders:
            for j in holder.blobs:
                sharing[j].append(holder)
        bodies = [
            Body(tuple(box), 4 * [self.p.blob_noise], strong=score >= start_score)
            for (box, score, _), its in zip(blobs, sharing)
            if not its
        ]
        for holder in holders:
            if holder.blobs:
                bodies += self._read(holder, [(blobs[j], sharing[j]) for j in holder.blobs])
            elif holder.is_piece and holder.alone > 0.5:
                _log.debug("merging at %s: it is a piece of its neighbour", np.round(holder.box))
                unknown = 4 * [math.inf]
                bodies.append(
                    Body(tuple(holder.box), unknown, -1.0, owner=holder.index, lone=False)
                )
        return np.array([tuple(body) for body in bodies], DETECTION)

    def _read(self, holder: Holder, blobs: list[tuple[Detection, list[Holder]]]) -> list[Body]:
        """The object's own detection, and after a split those of the other bodies."""
        p, parts, lone = self.p, [], True
        for blob, its in blobs:
            rivals = [
                o.box for o in its if o is not holder and o.seen and o.confirmed >= holder.confirmed
            ]
            parts.append(own_part(blob.box, holder.box, rivals))
            lone &= not rivals
        extent = union(parts)
        hidden = not lone and not (holder.seen and holder.alone > LEAST_ALONE)
        if hidden or min(extent.w, extent.h) < MIN_SIDE:
            return []
        usual = self.sizes.usual(extent)
        evidence = self._evidence(holder, max(blob.score for blob, _ in blobs))
        own = Body(tuple(extent), 4 * [p.blob_noise], evidence, owner=holder.index, lone=lone)
        if bodies := self._bodies(holder, parts, lone, usual):
            own = own._replace(division=self._division(holder, len(bodies), parts, usual))
            if holder.divided >= 1 or own.division == math.inf:
                _log.debug("split at %s: its blobs show %d bodies", np.round(extent), len(bodies))
                kept, *others = sorted(bodies, key=lambda body: -body.overlap(holder.box))
                own = own._replace(box=tuple(kept), division=0.0, reshaped=True)
                return [own, *(Body(tuple(box), own.noise) for box in others)]
        if lone and (self._is_cut(extent) or holder.views < SETTLED or not holder.confirmed):
            return [own._replace(noise=4 * [p.blob_noise / (1 if holder.confirmed else 3)])]
        if usual:
            own = own._replace(usual=(usual.w * self.sizes.alike[0], usual.h * self.sizes.alike[1]))
        return [own._replace(noise=self._side_noise(holder, extent, lone, usual))]

    def _bodies(
        self, holder: Holder, parts: list[Box], lone: bool, usual: Usual | None
    ) -> list[Box]:
        """The objects that one track's parts seem to hold, if there are several."""
        extent, most = union(parts), self.p.one_object
        if not lone:
            return scattered(parts)
        if usual is None:
            as_ever = len(parts) == 1 and self._is_trusted(holder, extent)
            return [] if as_ever else at_necks(extent, self.foreground) or scattered(parts)
        if extent.area < most * usual.w * usual.h:
            return []
        bulk = filled_area(self.foreground, extent) / usual.filled
        bodies = at_necks(extent, self.foreground, usual.filled / 2) if bulk > most else []
        if bodies or not most < bulk < MOST_PAIR or self._is_cut(extent):
            return bodies
        return as_pair(extent, self.foreground, usual.w, usual.h, self.sizes.silhouette)

    def _is_trusted(self, holder: Holder, extent: Box) -> bool:
        """It has travelled as one body, and has not grown since."""
        grown = extent.area > self.p.one_object * holder.box.area
        return holder.travel > 1 and holder.solitary > self.p.proven and not grown

    def _division(
        self, holder: Holder, bodies: int, parts: list[Box], usual: Usual | None
    ) -> float:
        """The share of the evidence for a split that one second of this view gives."""
        extent = union(parts)
        if bodies <= len(parts) and (usual or extent.area > self.p.one_object * holder.box.area):
            return math.inf
        if usual or not self._is_trusted(holder, extent):
            return holder.pace * (1 if holder.confirmed else 2.5) / SPLIT_TIME
        # A pole cuts an object only while that passes it, so a gap that travels farther is real.
        velocity = holder.velocity
        return max(abs(velocity.real) / holder.box.w, abs(velocity.imag) / holder.box.h, 0.1)

    def _side_noise(
        self, holder: Holder, extent: Box, lone: bool, usual: Usual | None
    ) -> list[float]:
        """A side that is far from the object's own has met another blob, or is behind something."""
        box, p = holder.box, self.p
        # An object that turns or bends keeps its bulk, which neither hiding nor merging does.
        if (
            lone
            and abs(filled_area(self.foreground, extent) - holder.filled)
            < SAME_BULK * holder.filled
        ):
            return 4 * [p.blob_noise]
        left, top = box.x - extent.x, box.y - extent.y
        noise = []
        for side, outwards in enumerate(
            (left, top, extent.w - box.w - left, extent.h - box.h - top)
        ):
            axis = side % 2
            tolerance = p.growth_tolerance if outwards > 0 else p.shrink_tolerance
            doubt = min((outwards / (tolerance * box.size)) ** 2, MOST_DOUBT) / holder.pace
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

    def _evidence(self, holder: Holder, score: float) -> float:
        """1 for a blob that behaves as an object, 0 while it has yet to, and -1 if it does not."""
        view, travel = self.foreground.region, holder.travel
        least = max(self.p.least_travel, LEAST_STEP * math.hypot(view.w, view.h) / holder.box.size)
        if holder.confirmed:
            # OLNT V.A and V.C: boxes of low density go, and still blobs that never travelled.
            still = travel < 1.5 * least and holder.age > STILL_TIME
            return -1.0 if still or holder.density < LEAST_DENSITY else 1.0
        typical = self.sizes.typical(holder.box)
        bulk = holder.filled / typical.filled if typical else 1.0
        entering = self.sizes.alike[2] and bulk < MOSTLY_IN and self._is_cut(holder.box)
        if entering or holder.alone < 0.5 or holder.density < LEAST_DENSITY:
            return 0.0
        if bulk < SPECK:
            return float(travel > 1.5)
        # The detector gives full score only to a blob that it has seen travel 0.3 of its length.
        if score >= 1 or travel > 1:
            return float(max(travel, 0.3) > least)
        return 0.5 * (travel > least)

    def _is_cut(self, box: Box) -> bool:
        """By the image's edge."""
        view = self.foreground.region
        margin = EDGE * max(view.w, view.h)
        return min(box.x, box.y, view.w - box.x - box.w, view.h - box.y - box.h) < margin

    def learn_sizes(self, states: Table, numbers: list[int], bodies: Table) -> None:
        """From objects that are whole, alone and on their way."""
        for body in bodies[bodies["lone"] & (bodies["owner"] >= 0) & (bodies["division"] == 0)]:
            state, box = states[body["owner"]], Box(*body["box"].tolist())
            going = state["stage"] and state["travel"] > 0.5 and state["speed"] > GOING
            if going and box.overlap(Box(*state["box"].tolist())) > 0.5 and not self._is_cut(box):
                self.sizes.add(numbers[body["owner"]], box, self.foreground)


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
