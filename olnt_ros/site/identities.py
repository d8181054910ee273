"""Hands ids from one step's groups of views to the next's."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from math import isnan

import numpy as np
from scipy.optimize import linear_sum_assignment

from olnt_ros.site.grouping import log_ratios, neighbours
from olnt_ros.site.views import Estimates, View

_CONFIRM_AFTER = 0.25  # seconds in which a new view may turn out to show a known object
_FULL_VOTE_AFTER = 5.0  # seconds with an object
_VELOCITY_CHANGE = 1.0, 0.25  # the most while out of sight: metres a second, plus a share


@dataclass(eq=False, slots=True)
class Identity:
    born: float
    seen: float
    number: int = 0  # until it is confirmed
    state: Sequence[float] = ()  # position, velocity and covariance when it was last seen


Claims = dict[tuple[int, Identity], float]  # a group's row, an identity, and the claim's strength


class Identities:
    def __init__(self) -> None:
        self._numbers = count(1)
        self.reset()

    def reset(self) -> None:
        self._known: dict[Identity, None] = {}  # a set that keeps its order
        self._held: dict[View, tuple[Identity, float]] = {}  # and since when

    def assign(
        self, groups: Sequence[Sequence[tuple[View, float]]], objects: Estimates, time: float
    ) -> list[int]:
        """A number for each group of views and their weights; 0 for one that is still new."""
        owners = _strongest(self._votes(groups, time))
        states = np.hstack(objects).tolist()
        # A new object is judged once it has lasted a moment and has a velocity.
        ripe = [
            row
            for row, owner in owners.items()
            if not owner.number and time - owner.born > _CONFIRM_AFTER and not isnan(states[row][2])
        ]
        if ripe:
            owners |= _strongest(self._returns(ripe, set(owners.values()), objects, time))
        for row in sorted(ripe):
            owners[row].number = owners[row].number or next(self._numbers)

        numbers = []
        for row, (group, state) in enumerate(zip(groups, states)):
            identity = owners.get(row) or Identity(time, time)
            identity.seen, identity.state = time, state
            self._known[identity] = None
            for view, _ in group:
                if view not in self._held or self._held[view][0] is not identity:
                    self._held[view] = identity, time
            numbers.append(identity.number)
        return numbers

    def forget(self, before: float) -> None:
        self._known = {identity: None for identity in self._known if identity.seen >= before}
        self._held = {
            view: held
            for view, held in self._held.items()
            if held[0].seen >= before and view.time >= before
        }

    def _votes(self, groups: Sequence[Sequence[tuple[View, float]]], time: float) -> Claims:
        """Each view votes for the id that it had: the better and the longer, the stronger."""
        votes: Claims = defaultdict(float)
        for row, group in enumerate(groups):
            for view, weight in group:
                if held := self._held.get(view):
                    identity, since = held
                    vote = weight * min(time - since + 0.1, _FULL_VOTE_AFTER)
                    votes[row, identity] += vote if identity.number else vote * 1e-6
        return votes

    def _returns(
        self, strangers: list[int], taken: set[Identity], objects: Estimates, time: float
    ) -> Claims:
        """An object that went out of sight is known again by its place and its velocity.

        Place alone would give someone who leaves by a door the id of the next to come in.
        """
        missing = [known for known in self._known if known.number and known not in taken]
        if not missing:
            return {}
        last = Estimates(*np.hsplit(np.array([known.state for known in missing]), [2, 4]))
        expected = last.later(time - np.array([known.seen for known in missing]))
        found = objects.only(strangers)
        rows, columns = neighbours(found.positions, expected.positions)
        found, expected = found.only(rows), expected.only(columns)
        change = np.hypot(*(found.velocities - expected.velocities).T)
        allowed = _VELOCITY_CHANGE[0] + _VELOCITY_CHANGE[1] * np.hypot(*expected.velocities.T)
        ratios = log_ratios(found, expected)
        likely = np.flatnonzero((ratios > 0) & (change < allowed))
        return {(strangers[rows[n]], missing[columns[n]]): ratios[n] for n in likely}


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
