"""Global tracks: each step's groups of local tracks inherit the ids of the last step's."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from math import exp, isnan
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from olnt_ros.site.grouping import log_ratios, neighbours
from olnt_ros.site.local_tracks import Estimates, LocalTrack

_CONFIRM_AFTER = 0.25  # seconds in which a new local track may turn out to show a known object
_TENURE_MEMORY = 5.0  # seconds
_VELOCITY_CHANGE = 1.0, 0.25  # the most while out of sight: metres a second, plus a share

Group = Sequence[tuple[LocalTrack, float]]  # the local tracks of one object, with their weights


@dataclass(eq=False, slots=True)
class GlobalTrack:
    born: float
    seen: float
    number: int = 0  # until it is confirmed
    state: Sequence[float] = ()  # position, velocity and covariance when it was last seen
    members: Group = ()  # the local tracks that last showed it


class _Link(NamedTuple):
    track: GlobalTrack
    time: float  # when the local track last showed it
    tenure: float  # the seconds for which it has, the recent ones counting most

    def tenure_at(self, time: float) -> float:
        return self.tenure * exp((self.time - time) / _TENURE_MEMORY)


Claims = dict[
    tuple[int, GlobalTrack], float
]  # a group's row, a global track, and the claim's strength


class GlobalIds:
    def __init__(self) -> None:
        self._numbers = count(1)
        self.reset()

    def reset(self) -> None:
        self._known: dict[GlobalTrack, None] = {}  # a set that keeps its order
        self._links: dict[LocalTrack, _Link] = {}

    def assign(
        self,
        groups: Sequence[Group],
        objects: Estimates,
        time: float,
        forget_after: float,
        credible: Callable[[Group], bool],
    ) -> list[int]:
        """A number for each group; 0 for one that is still new, or new and not `credible`."""
        owners = _strongest(self._votes(groups, time))
        states = np.hstack(objects).tolist()
        # A new object is judged once it has lasted a moment and has a velocity.
        mature = [
            row
            for row, owner in owners.items()
            if not owner.number and time - owner.born > _CONFIRM_AFTER and not isnan(states[row][2])
        ]
        if mature:
            taken = set(owners.values())
            recent = (known for known in self._known if time - known.seen <= forget_after)
            missing = [known for known in recent if known.number and known not in taken]
            owners |= _strongest(
                _returns({row: groups[row] for row in mature}, missing, objects, time)
            )
        for row in sorted(mature):
            if not owners[row].number and credible(groups[row]):
                owners[row].number = next(self._numbers)

        numbers = []
        for row, (group, state) in enumerate(zip(groups, states)):
            track = owners.get(row) or GlobalTrack(time, time)
            track.seen, track.state, track.members = time, state, group
            self._known[track] = None
            for local, _ in group:
                link, tenure = self._links.get(local), 0.01
                if link and link.track is track:
                    tenure = link.tenure_at(time) + min(time - link.time, 1.0)
                self._links[local] = _Link(track, time, tenure)
            numbers.append(track.number)
        return numbers

    def forget(self, before: float) -> None:
        self._known = {track: None for track in self._known if track.seen >= before}
        self._links = {local: link for local, link in self._links.items() if link.time >= before}

    def _votes(self, groups: Sequence[Group], time: float) -> Claims:
        """Each local track votes for its last id, weighted by its precision and its tenure."""
        votes: Claims = defaultdict(float)
        for row, group in enumerate(groups):
            for local, weight in group:
                if link := self._links.get(local):
                    vote = weight * link.tenure_at(time)
                    votes[row, link.track] += vote if link.track.number else vote * 1e-9
        return votes


def _returns(
    newcomers: dict[int, Group], missing: list[GlobalTrack], objects: Estimates, time: float
) -> Claims:
    """An object that went out of sight is known again by its place and its velocity.

    Place alone would give someone who leaves by a door the id of the next to come in.
    """
    if not missing:
        return {}
    last = Estimates(*np.hsplit(np.array([known.state for known in missing]), [2, 4]))
    expected = last.later(time - np.array([known.seen for known in missing]))
    rows = np.array(list(newcomers))
    nearby, columns = neighbours(objects.positions[rows], expected.positions)
    rows = rows[nearby]
    found, expected = objects.only(rows), expected.only(columns)
    change = np.hypot(*(found.velocities - expected.velocities).T)
    allowed = _VELOCITY_CHANGE[0] + _VELOCITY_CHANGE[1] * np.hypot(*expected.velocities.T)
    ratios = log_ratios(found, expected)
    likely = np.flatnonzero((ratios > 0) & (change < allowed))
    pairs = ((int(rows[n]), missing[columns[n]], ratios[n]) for n in likely)
    # A tracker compares appearance: if one saw both and gave them two ids, they are two objects.
    return {
        (row, known): ratio
        for row, known, ratio in pairs
        if _trackers(newcomers[row]).isdisjoint(_trackers(known.members))
    }


def _trackers(group: Group) -> set[int]:
    return {local.run for local, _ in group}


def _strongest(claims: Claims) -> dict[int, GlobalTrack]:
    """At most one global track for each row and one row for each, with the greatest total."""
    rivals = Counter(party for claim in claims for party in claim)
    owners = {row: track for row, track in claims if rivals[row] == rivals[track] == 1}
    if disputed := [claim for claim in claims if claim[0] not in owners]:
        rows, tracks = (list(dict.fromkeys(parties)) for parties in zip(*disputed))
        place = {party: n for parties in (rows, tracks) for n, party in enumerate(parties)}
        strengths = np.zeros((len(rows), len(tracks)))
        for row, track in disputed:
            strengths[place[row], place[track]] = claims[row, track]
        chosen = zip(*linear_sum_assignment(strengths, maximize=True))
        owners |= {rows[r]: tracks[c] for r, c in chosen if strengths[r, c] > 0}
    return owners
