"""Which tracklets show one object: one assignment of each tracklet's end to a later one's start."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from olnt_ros.frames import Floats
from olnt_ros.refine.parameters import Parameters
from olnt_ros.refine.tracklets import CUT, LOG_H, LOG_W, TIME, Tracklet, X, Y
from olnt_ros.scene import Scene
from olnt_ros.scene.association import MOST_IDENTITY, OTHER_CLASS, TAIL
from olnt_ros.scene.tables import Numbers

END_TIME = 0.7  # s of a tracklet, from which its velocity and size at one end are taken
CANDIDATES = 40  # later tracklets that each is compared with, and two more for each object counted
EDGE = 0.25  # sides: an end this near to the image's edge may be an entrance or an exit
WORTH = 30.0  # of a second of tracklet, when only so many objects may stay
HOPELESS = -15.0  # the evidence below which identity is not worth comparing
RESOLUTION = 100  # SciPy's solver can loop for ever on weights that are not whole

Link = tuple[int, int, float]  # the earlier tracklet, the later one, and the evidence


class TrackletEnds(NamedTuple):
    """One end of each of several tracklets."""

    time: Numbers
    centre: Numbers
    velocity: Numbers
    log_sides: Numbers
    at_edge: Numbers

    @classmethod
    def of(
        cls, tracklets: Sequence[Numbers], index: int, image_size: tuple[int, int]
    ) -> "TrackletEnds":
        ends = []
        for rows in tracklets:
            end = rows[index]
            near = rows[np.abs(rows[:, TIME] - end[TIME]) <= END_TIME]
            times = near[:, TIME] - near[:, TIME].mean()
            # The constant keeps the velocity of a very short tracklet small.
            velocity = times @ near[:, X : Y + 1] / (times @ times + 1e-3)
            centre, reach = end[X : Y + 1], (0.5 + EDGE) * np.exp(end[LOG_W : LOG_H + 1])
            at_edge = (np.minimum(centre, image_size - centre) < reach).any()
            log_sides = np.median(near[:, LOG_W : LOG_H + 1], axis=0)
            ends.append((end[TIME], centre, velocity, log_sides, at_edge))
        return cls(*map(np.array, zip(*ends)))

    def take(self, indices: Any) -> "TrackletEnds":
        return TrackletEnds(*(values[indices] for values in self))


def link(
    tracklets: Sequence[Tracklet], image_size: tuple[int, int], count: int | None, p: Parameters
) -> list[list[Tracklet]]:
    """Each object's tracklets in order. With `count`, the best choice of so many objects."""
    if not tracklets:
        return []
    tracklets = sorted(tracklets, key=lambda tracklet: tracklet.values[TIME])
    rows = [tracklet.rows for tracklet in tracklets]
    heads, tails = TrackletEnds.of(rows, 0, image_size), TrackletEnds.of(rows, -1, image_size)
    links, total = list(_links(tracklets, heads, tails, count, p)), len(tracklets)
    if count is None:
        # Each tracklet may be its object's last.
        links += [(i, total + i, 0.0) for i in range(total)]
        following = _assign(links)
        firsts = sorted(set(range(total)) - set(following))
    else:
        # Each object has a start and an end. A tracklet that follows itself is left out.
        durations = (tails.time - heads.time).tolist()
        links += [(i, i, -WORTH * duration) for i, duration in enumerate(durations)]
        for terminal in range(total, total + min(count, total)):
            links += [(terminal, i, 0.0) for i in range(total)]
            links += [(i, terminal, 0.0) for i in range(total)]
        following = _assign(links)
        firsts = sorted(following[total:])
    chains = []
    for index in firsts:
        chains.append([tracklets[index]])
        while (index := following[index]) < total:
            chains[-1].append(tracklets[index])
    return chains


def _assign(links: Sequence[Link]) -> list[int]:
    """The later partner of each earlier one, for the most evidence in all."""
    earlier, later, evidence = map(np.array, zip(*links))
    costs = np.rint(RESOLUTION * (evidence.max() - evidence)) + 1
    following: list[int] = min_weight_full_bipartite_matching(
        csr_matrix((costs, (earlier, later)))
    )[1].tolist()
    return following


def _links(
    tracklets: Sequence[Tracklet],
    heads: TrackletEnds,
    tails: TrackletEnds,
    count: int | None,
    p: Parameters,
) -> Iterator[Link]:
    """An object may have had two tracks for a moment, so a link may overlap in time."""
    again: dict[int, int] = {}  # for each of the scene's ids, the tracklet that had it next
    for i, tracklet in reversed(list(enumerate(tracklets))):
        tail, number = tails.take(i), tracklet.track.number
        first = max(int(np.searchsorted(heads.time, tail.time - p.overlap)), i + 1)
        later = np.arange(first, min(first + CANDIDATES + 2 * (count or 0), len(tracklets)))
        later = np.union1d(later, [again[number]] if number in again else later)
        later = later[tails.time[later] > tail.time]
        evidence = motion_evidence(tail, heads.take(later), p)
        for j, total in zip(later.tolist(), evidence.tolist()):
            other = tracklets[j]
            if j == again.get(number):
                resized = tracklet.end // CUT != other.end // CUT
                total = p.same_id + (0.0 if resized else total)
            elif tracklet.track.label != other.track.label:
                total += OTHER_CLASS
            if total > HOPELESS:
                total += identity_evidence(list(tracklet.last_views), other.first_views)
            if count or total > 0:
                yield i, j, total
        again[number] = i


def motion_evidence(tail: TrackletEnds, heads: TrackletEnds, p: Parameters) -> Numbers:
    """The log odds that each of `heads` continues `tail`, by Student's t in place and size."""
    gap = heads.time - tail.time
    size = np.exp((heads.log_sides + tail.log_sides).mean(axis=1) / 2)
    # Objects turn and stop, so the velocities at the two ends explain only the start of a long gap.
    carried = p.velocity_memory * np.tanh(gap / p.velocity_memory)
    step = (heads.velocity + tail.velocity) / 2 * carried[:, None]
    error = np.linalg.norm(heads.centre - tail.centre - step, axis=1) / size
    speed = (np.linalg.norm(heads.velocity, axis=1) + np.linalg.norm(tail.velocity)) / 2 / size
    spread = p.place_spread + np.abs(gap) * (p.wander + p.speed_spread * speed)
    growth = np.square((heads.log_sides - tail.log_sides) / p.size_spread).sum(axis=1)
    misfit = np.log1p((error / spread) ** 2 / TAIL) + np.log1p(growth / TAIL)
    ends = p.edge_evidence * (heads.at_edge + float(tail.at_edge)) * (gap > END_TIME)
    evidence: Numbers = p.link_evidence - 2 * np.log(spread) - (TAIL + 2) / 2 * misfit - ends
    return evidence


def identity_evidence(before: Sequence[Floats], after: Sequence[Floats]) -> float:
    if not before or not after:
        return 0.0
    similarity = float((np.array(before, np.float32) @ np.array(after, np.float32).T).max())
    scene = Scene.parameters
    return min(scene.identity_weight * (similarity - scene.identity_level), MOST_IDENTITY)
