"""Reads motion blobs: one may hold several objects, and one object may lie in several."""

from collections.abc import Sequence

from olnt_ros.boxes import Box, Detection
from olnt_ros.maps import PlacedMap
from olnt_ros.scene.following import LEAST_MOVING
from olnt_ros.scene.history import Moment
from olnt_ros.scene.look import CELLS
from olnt_ros.scene.outline import at_edge, fit_outline, own_part
from olnt_ros.scene.pairs import covered, touching, union
from olnt_ros.scene.sizes import SizeModel
from olnt_ros.scene.splitting import as_pair, cells_of, filled_area, remainders
from olnt_ros.scene.target import Target

LEAST_REMAINDER = 0.45
SAMPLE_PERIOD = 0.3  # s
PROVEN = 0.5  # s
ONE_OBJECT = 1.35
JOIN_TIME = 0.3
SPLIT_TIME = 0.25


def read_blobs(
    targets: Sequence[Target], blobs: Sequence[Detection], moment: Moment, sizes: SizeModel
) -> list[Detection]:
    """Fit the objects' sightings to the blobs that they hold, and return what none explains."""
    foreground = moment.foreground
    assert foreground is not None
    present = [t for t in targets if t.moving >= LEAST_MOVING and not (t.chosen and t.unseen)]
    holders, held = _holdings(present, blobs)
    if _join_pieces(present, holders, moment, sizes):
        present = [target for target in present if not target.ended]
        holders, held = _holdings(present, blobs)

    boxes = {target: target.place for target in present}
    unexplained = [blob for blob, its in zip(blobs, holders) if not its]
    for target, indices in held.items():
        target.detected(1.0, "")
        if target.sighting is None:
            continue
        rivals = [[boxes[t] for t in holders[j] if t is not target and t.sighting] for j in indices]
        lone = not any(rivals)
        parts = [own_part(blobs[j].box, boxes[target], r) for j, r in zip(indices, rivals)]
        extent = union(parts)
        pair = as_pair(extent, foreground, sizes) if lone else []
        target.doubled = target.doubled + moment.dt if pair else 0.0
        if target.doubled > SPLIT_TIME:
            own, other = sorted(
                pair, key=lambda b: -target.look.agreement(moment.frame, b, foreground)
            )
            target.restart(own, moment)
            unexplained.append(Detection(other))
            continue
        target.sighting, whole = fit_outline(target, boxes[target], parts, lone, moment, sizes)
        if lone:
            target.size_samples += 1
            target.solitary += moment.dt
        if whole:
            target.doubt, target.clear = 1.0, True
            _teach(sizes, target, extent, foreground, moment)

    for blob, its in zip(blobs, holders):
        if its and all(target.size_samples > 2 for target in its):
            usual = sizes.usual(blob.box)
            least = LEAST_REMAINDER * (usual.filled if usual else max(t.filled for t in its))
            rest = remainders(blob.box, [t.place for t in its], foreground, least)
            unexplained += [Detection(box, blob.score) for box in rest]
    return unexplained


def _holdings(
    targets: Sequence[Target], blobs: Sequence[Detection]
) -> tuple[list[list[Target]], dict[Target, list[int]]]:
    """The objects in each blob, and the blobs of each object."""
    boxes = [target.place for target in targets]
    holders: list[list[Target]] = [[] for _ in blobs]
    held: dict[Target, list[int]] = {}
    for i, j in touching(boxes, [blob.box for blob in blobs]):
        if covered(blobs[j].box, boxes[i]) > 0.5 or covered(boxes[i], blobs[j].box) > 0.35:
            holders[j].append(targets[i])
            held.setdefault(targets[i], []).append(j)
    return holders, held


def _teach(
    sizes: SizeModel, target: Target, box: Box, foreground: PlacedMap, moment: Moment
) -> None:
    due = target.age // SAMPLE_PERIOD != (target.age - moment.dt) // SAMPLE_PERIOD
    cut = at_edge(box, moment.size, 0) or at_edge(box, moment.size, 1)
    if due and not cut and target.number and target.motion.speed > 0.2:
        sizes.add(target.key, box, cells_of(foreground, box, CELLS))


def _join_pieces(
    targets: Sequence[Target], holders: list[list[Target]], moment: Moment, sizes: SizeModel
) -> bool:
    """Merge tracks that are parts of one object. True if there were any."""
    assert moment.foreground is not None
    boxes = [target.place for target in targets]
    near = [Box(b.x - (m := 0.15 * b.size), b.y - m, b.w + 2 * m, b.h + 2 * m) for b in boxes]
    suspects: dict[Target, Target] = {}
    for i, j in touching(near, near):
        first, second = targets[i], targets[j]
        if first.rank >= second.rank or second.chosen:
            continue
        both = union((boxes[i], boxes[j]))
        shared = any(first in its and second in its for its in holders)
        small, large = sorted((first.filled, second.filled))
        proven = min(first.solitary, second.solitary) > PROVEN
        usual = sizes.usual(both)
        if usual:
            fits = both.area < 1.6 * usual.w * usual.h
            fits = fits and filled_area(moment.foreground, both) < ONE_OBJECT * usual.filled
            fragment = small < 0.45 * usual.filled
            one = (fits and (fragment or not proven)) or (shared and small < 0.3 * usual.filled)
        else:
            one = not proven and (shared or small < 0.35 * large)
            one = one or (shared and small < 0.15 * large)
        if one:
            suspects[second] = first
    joined = False
    for target in targets:
        keeper = suspects.get(target)
        target.fragment = target.fragment + moment.dt if keeper else 0.0
        if keeper is None or keeper.ended:
            continue
        if not target.number or target.fragment > JOIN_TIME + min(target.solitary, 2.0):
            target.ended = joined = True
            if not keeper.chosen and (
                target.number or not keeper.number or keeper.size_samples < 10
            ):
                keeper.restart(union((keeper.place, target.place)), moment)
    return joined
