"""Splits a track that turns out to hold several objects."""

from collections.abc import Sequence

from olnt_ros.boxes import Box
from olnt_ros.scene.history import Moment
from olnt_ros.scene.pairs import touches_edge, union
from olnt_ros.scene.shapes import as_pair, at_necks, filled_area
from olnt_ros.scene.sizes import SizeModel
from olnt_ros.scene.target import Target

PROVEN = 0.5  # s as one body, after which a track is trusted to be one object
ONE_OBJECT = 1.35  # the most that one object fills, against its usual area
SETTLED = 8  # samples: enough not to grow straight back over the others
LEAST_OBJECT = 0.5
SPLIT_TIME, CANDIDATE_SPLIT_TIME = 0.25, 0.1  # s
SCATTERED = 5.0  # times its largest part: a box that mostly holds the gaps between blobs
PASSING = 1.5  # sizes
SOLITARY_MEMORY = 2.0  # s


def split(
    target: Target, parts: Sequence[Box], lone: bool, moment: Moment, sizes: SizeModel
) -> list[Box]:
    """If the track's parts are several objects, keep the likest and return the others."""
    extent = union(parts)
    grown = extent.area > ONE_OBJECT * target.solitary_area
    trusted = target.solitary > PROVEN and target.travel > 1 and not (grown or sizes.alike[2])
    suspect = len(parts) > 1 or (lone and not trusted)
    bodies = _bodies(target, extent, lone, moment, sizes) if suspect else []
    largest = max(part.area for part in parts)
    if len(parts) > 1 and target.solitary < PROVEN and extent.area > SCATTERED * largest:
        large = [part for part in parts if part.area > LEAST_OBJECT * largest]
        bodies = large if len(large) > 1 else bodies
    # A pole cuts an object only while it passes, or for as long as it stands there.
    step = target.motion.speed * SPLIT_TIME / PASSING if trusted else 1.0
    doubts = target.doubts
    doubts.several = max(doubts.several + (step if bodies else -0.5) * moment.dt, 0.0)
    if not bodies:
        if lone:
            target.solitary += moment.dt
            rate = min(moment.dt / min(target.solitary, SOLITARY_MEMORY), 1.0)
            target.solitary_area += rate * (extent.area - target.solitary_area)
        return []
    plainly_apart = (sizes.alike[2] or grown) and len(bodies) <= len(parts)
    if plainly_apart or doubts.several > (SPLIT_TIME if target.number else CANDIDATE_SPLIT_TIME):
        own, *others = sorted(bodies, key=lambda box: -_claim(target, box, moment))
        target.reshape(own, moment)
        target.size_samples = SETTLED
        return others
    return []


def _claim(target: Target, box: Box, moment: Moment) -> float:
    return target.likeness(moment.frame, box, moment.foreground) + box.overlap(target.box)


def _bodies(target: Target, extent: Box, lone: bool, moment: Moment, sizes: SizeModel) -> list[Box]:
    foreground = moment.foreground if lone else target.view.mask
    assert foreground is not None
    usual = sizes.usual(extent)
    if usual is None:
        return at_necks(extent, foreground)
    if extent.area < ONE_OBJECT * usual.w * usual.h:
        return []
    if filled_area(foreground, extent) < ONE_OBJECT * usual.filled:
        return []
    bodies = at_necks(extent, foreground, LEAST_OBJECT * usual.filled)
    if bodies or not lone or any(touches_edge(extent, moment.size)):
        return bodies
    return as_pair(extent, foreground, sizes)
