"""Reads motion blobs: one may hold several objects, and one object may lie in several."""

from collections.abc import Sequence

from olnt_ros.boxes import Box, Detection
from olnt_ros.maps import PlacedMap
from olnt_ros.scene.following import LEAST_MOVING
from olnt_ros.scene.history import Moment
from olnt_ros.scene.joining import join_pieces
from olnt_ros.scene.look import CELLS
from olnt_ros.scene.outline import fit_outline, own_part
from olnt_ros.scene.pairs import covered, touches_edge, touching, union
from olnt_ros.scene.shapes import cells_of, filled_area, remainders
from olnt_ros.scene.sizes import SizeModel
from olnt_ros.scene.splitting import ONE_OBJECT, TRUSTED, split
from olnt_ros.scene.target import Target

LEAST_REMAINDER = 0.45  # of an object
CROWDED = 0.75  # of what the tracks in a blob would fill side by side
STANDING = 0.3  # sizes/s
SAMPLE_PERIOD = 0.3  # s

Holders = list[list[Target]]


def read_blobs(
    targets: Sequence[Target], blobs: Sequence[Detection], moment: Moment, sizes: SizeModel
) -> list[Detection]:
    """Fit the objects' sightings to the blobs that they hold, and return what none explains."""
    present = [t for t in targets if t.view.moving >= LEAST_MOVING and not (t.chosen and t.unseen)]
    holders, held = _holdings(present, blobs)
    if gone := join_pieces(present, holders, moment, sizes):
        holders, held = _holdings([target for target in present if target not in gone], blobs)

    boxes = {target: target.box for target in held}
    unexplained = _peeping(targets, [blob for blob, its in zip(blobs, holders) if not its])
    whole = set()
    for target, indices in held.items():
        target.detected(max(blobs[j].score for j in indices), "")
        if target.view.sighting is None:
            continue
        rivals = [
            [boxes[t] for t in holders[j] if t is not target and not t.hidden] for j in indices
        ]
        parts = [own_part(blobs[j].box, boxes[target], its) for j, its in zip(indices, rivals)]
        lone = not any(rivals)
        if others := split(target, parts, lone, moment, sizes):
            unexplained += [Detection(box, target.score) for box in others]
            boxes[target] = union(parts)
        elif fit_outline(target, parts, lone, moment, sizes):
            whole.add(target)
            _teach(sizes, target, union(parts), moment)

    assert moment.foreground is not None
    for blob, its in zip(blobs, holders):
        if its and not (len(its) == 1 and its[0] in whole):
            rest = _rest(blob.box, its, [boxes[t] for t in its], moment.foreground, sizes)
            unexplained += [Detection(box, blob.score) for box in rest]
    return unexplained


def _holdings(
    targets: Sequence[Target], blobs: Sequence[Detection]
) -> tuple[Holders, dict[Target, list[int]]]:
    """The objects in each blob, and the blobs of each object."""
    boxes = [target.box for target in targets]
    holders: Holders = [[] for _ in blobs]
    held: dict[Target, list[int]] = {}
    near = touching(boxes, [blob.box for blob in blobs])
    pairs = {
        (i, j)
        for i, j in near
        if covered(blobs[j].box, boxes[i]) > 0.5 or covered(boxes[i], blobs[j].box) > 0.35
    }
    taken = {j for i, j in pairs if targets[i].number}
    for i, j in near:
        if (i, j) in pairs or (j not in taken and _completes(targets[i], blobs[j].box)):
            holders[j].append(targets[i])
            held.setdefault(targets[i], []).append(j)
    return holders, held


def _completes(target: Target, piece: Box) -> bool:
    """Whether a piece can be the part of a known outline that has come out from behind a pole."""
    whole = union((target.box, piece))
    return target.proof > TRUSTED and whole.area < ONE_OBJECT * target.solitary_area


def _peeping(targets: Sequence[Target], blobs: list[Detection]) -> list[Detection]:
    """An object that stands behind something is in sight while a part of it shows."""
    standing = [t for t in targets if t.number and t.hidden and not t.chosen]
    standing = [target for target in standing if target.motion.speed < STANDING]
    parts = set()
    for i, j in touching([target.box for target in standing], [blob.box for blob in blobs]):
        target = standing[i]
        if covered(blobs[j].box, target.box) > 0.6:
            parts.add(j)
            target.view.sighting, target.view.doubt, target.view.clear = target.box, 4.0, False
            target.motion.velocity = target.motion.cruise = 0j
            target.confidence = 0.5
            target.detected(blobs[j].score, "")
    return [blob for j, blob in enumerate(blobs) if j not in parts]


def _rest(
    blob: Box, holders: list[Target], taken: list[Box], foreground: PlacedMap, sizes: SizeModel
) -> list[Box]:
    """What a blob holds beyond its tracks. Notes if it holds less than they claim."""
    claimed = [target.filled for target in holders]
    if len(holders) > 1 and filled_area(foreground, blob) < CROWDED * sum(claimed):
        for target in holders:
            target.view.crowded = True
    if any(target.size_samples <= 2 and not target.chosen for target in holders):
        return []
    usual = sizes.usual(blob)
    least = LEAST_REMAINDER * (usual.filled if usual else max(claimed))
    return remainders(blob, taken, foreground, least)


def _teach(sizes: SizeModel, target: Target, box: Box, moment: Moment) -> None:
    """Sample an object that is whole, alone and on its way."""
    due = target.age // SAMPLE_PERIOD != (target.age - moment.dt) // SAMPLE_PERIOD
    going = target.number and target.travel > 0.5 and target.going
    if due and going and moment.foreground and not any(touches_edge(box, moment.size)):
        sizes.add(target.key, box, cells_of(moment.foreground, box, CELLS))
