"""Hands ids from one step's groups of views to the next's."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from math import exp, isnan
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from olnt_ros.site.grouping import log_ratios, neighbours
from olnt_ros.site.views import Estimates, View

_CONFIRM_AFTER = 0.25  # seconds in which a new view may turn out to show a known object
_TENURE_MEMORY = 5.0  # seconds
_VELOCITY_CHANGE = 1.0, 0.25  # the most while out of sight: metres a second, plus a share

Group = Sequence[tuple[View, float]]  # the views of one object, with their weights


@dataclass(eq=False, slots=True)
class Identity:
    born: float
    seen: float
    number: int = 0  # until it is confirmed
    state: Sequence[float] = ()  # position, velocity and covariance when it was last seen
    views: Group = ()  # and by which


class _Hold(NamedTuple):
    identity: Identity
    time: float  # when the view last showed it
    tenure: float  # the seconds for which it has, the recent ones counting most

    def tenure_at(self, time: float) -> float:
        return self.tenure * exp((self.time - time) / _TENURE_MEMORY)


Claims = dict[tuple[int, Identity], float]  # a group's row, an identity, and the claim's strength


class Identities:
    def __init__(self) -> None:
        self._numbers = count(1)
        self.reset()

    def reset(self) -> None:
        self._known: dict[Identity, None] = {}  # a set that keeps its order
        self._held: dict[View, _Hold] = {}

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
        ripe = [
            row
            for row, owner in owners.items()
            if not owner.number and time - owner.born > _CONFIRM_AFTER and not isnan(states[row][2])
        ]
        if ripe:
            taken = set(owners.values())
            recent = (known for known in self._known if time - known.seen <= forget_after)
            missing = [known for known in recent if known.number and known not in taken]
            owners |= _strongest(
                _returns({row: groups[row] for row in ripe}, missing, objects, time)
            )
        for row in sorted(ripe):
            if not owners[row].number and credible(groups[row]):
                owners[row].number = next(self._numbers)

        numbers = []
        for row, (group, state) in enumerate(zip(groups, states)):
            identity = owners.get(row) or Identity(time, time)
            identity.seen, identity.state, identity.views = time, state, group
            self._known[identity] = None
            for view, _ in group:
                hold, tenure = self._held.get(view), 0.01
                if hold and hold.identity is identity:
                    tenure = hold.tenure_at(time) + min(time - hold.time, 1.0)
                self._held[view] = _Hold(identity, time, tenure)
            numbers.append(identity.number)
        return numbers

    def forget(self, before: float) -> None:
        self._known = {identity: None for identity in self._known if identity.seen >= before}
        self._held = {view: hold for view, hold in self._held.items() if hold.time >= before}

    def _votes(self, groups: Sequence[Group], time: float) -> Claims:
        """Each view votes for the id that it had: the better and the longer, the stronger."""
        votes: Claims = defaultdict(float)
        for row, group in enumerate(groups):
            for view, weight in group:
                if hold := self._held.get(view):
                    vote = weight * hold.tenure_at(time)
                    votes[row, hold.identity] += vote if hold.identity.number else vote * 1e-9
        return votes


def _returns(
    strangers: dict[int, Group], missing: list[Identity], objects: Estimates, time: float
) -> Claims:
    """An object that went out of sight is known again by its place and its velocity.

    Place alone would give someone who leaves by a door the id of the next to come in.
    """
    if not missing:
        return {}
    last = Estimates(*np.hsplit(np.array([known.state for known in missing]), [2, 4]))
    expected = last.later(time - np.array([known.seen for known in missing]))
    rows = np.array(list(strangers))
    nearby, columns = neighbours(objects.positions[rows], expected.positions)
    rows = rows[nearby]
    found, expected = objects.only(rows), expected.only(columns)
    change = np.hypot(*(found.velocities - expected.velocities).T)
    allowed = _VELOCITY_CHANGE[0] + _VELOCITY_CHANGE[1] * np.hypot(*expected.velocities.T)
    ratios = log_ratios(found, expected)
    likely = np.flatnonzero((ratios > 0) & (change < allowed))
    pairs = ((int(rows[n]), missing[columns[n]], ratios[n]) for n in likely)
    # A tracker compares looks, so believe one that saw both and took them for two objects.
    return {
        (row, known): ratio
        for row, known, ratio in pairs
        if _trackers(strangers[row]).isdisjoint(_trackers(known.views))
    }


def _trackers(group: Group) -> set[int]:
    return {view.run for view, _ in group}


def _strongest(claims: Claims) -> dict[int, Identity]:
    """At most one identity for each row and one row for each identity, of the greatest sum."""
    rivals = Counter(party for claim in claims for party in claim)
    owners = {row: identity for row, identity in claims if rivals[row] == rivals[identity] == 1}
    if disputed := [claim for claim in claims if claim[0] not in owners]:
        rows, identities = (list(dict.fromkeys(parties)) for parties in zip(*disputed))
        place = {party: n for parties in (rows, identities) for n, party in enumerate(parties)}
        strengths = np.zeros((len(rows), len(identities)))
        for row, identity in disputed:
            strengths[place[row], place[identity]] = claims[row, identity]
        chosen = zip(*linear_sum_assignment(strengths, maximize=True))
        owners |= {rows[r]: identities[c] for r, c in chosen if strengths[r, c] > 0}
    return owners
