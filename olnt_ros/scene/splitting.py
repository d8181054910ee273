"""Splits a track that turns out to hold several objects."""

from collections.abc import Sequence

from olnt_ros.boxes import Box
from olnt_ros.scene.history import Moment
from olnt_ros.scene.pairs import touches_edge, union
from olnt_ros.scene.shapes import as_pair, at_necks, filled_area
from olnt_ros.scene.sizes import SizeModel
from olnt_ros.scene.target import Target

ONE_OBJECT = 1.35  # the most that one object fills, against its usual area
SETTLED = 8  # samples: enough not to grow straight back over the others
LEAST_OBJECT = 0.5
SPLIT_TIME, CANDIDATE_SPLIT_TIME = 0.25, 0.1  # s
TRUSTED = 1.0  # sizes of proof
COMPARABLE = 0.2  # of the largest part
SCATTERED = 1.3  # times the area of its parts: a box that holds gaps between blobs
PASSING, TELLING_WAY = 1.5, 0.3  # sizes
SOLITARY_MEMORY = 2.0  # s


def split(
    target: Target, parts: Sequence[Box], lone: bool, moment: Moment, sizes: SizeModel
) -> list[Box]:
    """If the track's parts are several objects, keep the likest and return the others."""
    extent = union(parts)
    grown = extent.area > ONE_OBJECT * target.solitary_area
    trusted = target.proof > TRUSTED and not (grown or sizes.alike[2])
    suspect = len(parts) > 1 or (lone and not trusted)
    bodies = _bodies(target, parts, lone, moment, sizes) if suspect else []
    weight = _against_trust(target, bodies) if trusted else 1.0
    dt, doubts = moment.dt * target.pace, target.doubts
    doubts.several = max(doubts.several + (weight if bodies else -0.5) * dt, 0.0)
    if not bodies:
        if lone:
            target.solitary += dt
            rate = min(dt / min(target.solitary, SOLITARY_MEMORY), 1.0)
            target.solitary_area += rate * (extent.area - target.solitary_area)
        return []
    plainly_apart = (sizes.alike[2] or grown) and len(bodies) <= len(parts)
    if plainly_apart or doubts.several > (SPLIT_TIME if target.number else CANDIDATE_SPLIT_TIME):
        own, *others = sorted(bodies, key=lambda box: -_claim(target, box, moment))
        target.reshape(own, moment)
        target.size_samples = SETTLED
        return others
    return []


def _against_trust(target: Target, bodies: list[Box]) -> float:
    """A pole cuts an object only while it passes, and meanwhile one part grows at the other's cost.

    Two objects keep their sizes.
    """
    passing, doubts = target.motion.speed / target.pace * SPLIT_TIME / PASSING, target.doubts
    if not doubts.several:
        doubts.gap = None
    if len(bodies) != 2:
        return passing
    here = complex(*target.box.centre)
    doubts.gap = there, before = doubts.gap or (here, bodies)
    line = complex(*before[1].centre) - complex(*before[0].centre)
    after = sorted(bodies, key=lambda body: (complex(*body.centre) / (line or 1)).real)
    change = sum(abs(old.w - new.w) + abs(old.h - new.h) for old, new in zip(before, after))
    kept = abs(here - there) > max(change, TELLING_WAY * min(body.size for body in bodies))
    return passing + 2 * kept


def _claim(target: Target, box: Box, moment: Moment) -> float:
    return target.likeness(moment.frame, box, moment.foreground) + box.overlap(target.box)


def _bodies(
    target: Target, parts: Sequence[Box], lone: bool, moment: Moment, sizes: SizeModel
) -> list[Box]:
    foreground = moment.foreground if lone else target.view.mask
    assert foreground is not None
    extent = union(parts)
    usual = sizes.usual(extent)
    if usual is None:
        return at_necks(extent, foreground) or _scattered(parts)
    if extent.area < ONE_OBJECT * usual.w * usual.h:
        return []
    if filled_area(foreground, extent) < ONE_OBJECT * usual.filled:
        return []
    bodies = at_necks(extent, foreground, LEAST_OBJECT * usual.filled)
    if bodies or not lone or any(touches_edge(extent, moment.size)):
        return bodies
    return as_pair(extent, foreground, sizes)


def _scattered(parts: Sequence[Box]) -> list[Box]:
    largest = max(part.area for part in parts)
    large = [part for part in parts if part.area > COMPARABLE * largest]
    return large if union(large).area > SCATTERED * sum(part.area for part in large) else []
