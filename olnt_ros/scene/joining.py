"""Merges tracks that are pieces of one object (OLNT section V.A)."""

from collections.abc import Sequence
from itertools import combinations

from olnt_ros.boxes import Box
from olnt_ros.maps import PlacedMap
from olnt_ros.scene.history import Moment
from olnt_ros.scene.pairs import touching, union
from olnt_ros.scene.shapes import at_necks, filled_area
from olnt_ros.scene.sizes import SizeModel
from olnt_ros.scene.splitting import ONE_OBJECT, SCATTERED, TRUSTED
from olnt_ros.scene.target import Target

GAP = 0.15  # sizes, on each side
JOIN_TIME = 0.3  # s, to which a track adds the time that it has spent alone, up to
MOST_CREDIT = 1.5  # s
CANDIDATE_PATIENCE = 0.15  # s, for one as large as its neighbour
ESTABLISHED = 1.0  # s alone, after which a track is set aside as lost instead of ended
PROVEN = 0.5  # s as one body, after which a track counts as an object of its own
SPECK, PIECE = 0.15, 0.35  # of its neighbour's filled area
ABREAST = 0.5  # the relative difference of velocities
SOLID = 0.3  # the share of a joined box that must be foreground
EXACTLY_ONE = 1.2  # of the usual filled area


def join_pieces(
    targets: Sequence[Target], holders: list[list[Target]], moment: Moment, sizes: SizeModel
) -> set[Target]:
    """Returns the tracks that gave way. `holders` lists the tracks in each blob."""
    assert moment.foreground is not None
    near = [_widened(target.box) for target in targets]
    pairs = {(targets[i], targets[j]): False for i, j in touching(near, near) if i < j}
    pairs |= {pair: True for its in holders for pair in combinations(its, 2)}
    keepers = {}
    for pair, shared in pairs.items():
        first, second = sorted(pair, key=lambda target: target.rank)
        if second.chosen or any(t.hidden and t.solitary > ESTABLISHED for t in pair):
            continue
        if _one_object(first, second, shared, moment.foreground, sizes):
            keepers[second] = first

    gone = set()
    for target in targets:
        keeper = keepers.get(target)
        target.doubts.fragment = target.doubts.fragment + moment.dt * target.pace if keeper else 0.0
        patience = JOIN_TIME + min(target.solitary, MOST_CREDIT) if target.number else 0.0
        if keeper and not target.number and target.filled > 0.5 * keeper.filled:
            patience = CANDIDATE_PATIENCE
        if keeper is None or keeper in gone or target.doubts.fragment <= patience:
            continue
        gone.add(target)
        if not keeper.chosen and (target.number or not keeper.number or keeper.size_samples < 10):
            both = union((keeper.box, target.box))
            if filled_area(moment.foreground, both) > SOLID * both.area:
                keeper.reshape(both, moment)
        target.ended = not target.number or target.solitary < ESTABLISHED
        target.lost, target.view.sighting, target.doubts.fragment = True, None, 0.0
    return gone


def _widened(box: Box) -> Box:
    gap = GAP * box.size
    return Box(box.x - gap, box.y - gap, box.w + 2 * gap, box.h + 2 * gap)


def _abreast(first: Target, second: Target) -> bool:
    """Pieces of one object share its motion."""
    one, other = first.motion.cruise, second.motion.cruise
    return abs(one - other) < ABREAST * max(abs(one), abs(other))


def _one_object(
    first: Target, second: Target, shared: bool, foreground: PlacedMap, sizes: SizeModel
) -> bool:
    both = union((first.box, second.box))
    small, large = sorted((first.filled, second.filled))
    if not shared and both.area > SCATTERED * (first.box.area + second.box.area):
        return False
    proven = all(target.solitary > PROVEN and target.travel > 0.25 for target in (first, second))
    usual = sizes.usual(both)
    if usual is None:  # With no size to go by, their motion and outline must tell.
        if shared and small < SPECK * large:
            return True
        piece = small < PIECE * large
        apart = proven or (first.number and second.number and not piece)
        if apart and not (_abreast(first, second) and min(first.proof, second.proof) < TRUSTED):
            return False
        return (shared or piece) and not at_necks(both, foreground)
    if shared and small < 0.3 * usual.filled:
        return True
    if both.area > 1.6 * usual.w * usual.h:
        return False
    filled = filled_area(foreground, both) / usual.filled
    if not proven or small < 0.45 * usual.filled:
        return filled < ONE_OBJECT
    return shared and filled < EXACTLY_ONE
