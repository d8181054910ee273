"""What is known of an object besides its state: id, class, identity and tracker.

A replay restores states but not profiles, so an id that was published stays.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.jit import kernel
from olnt_ros.scene.tables import SAME_OBJECT, Flags, Indices, Rows, Stage, covered, overlap
from olnt_ros.trackers import Tracker
from olnt_ros.trackers.identity import Identity

if TYPE_CHECKING:
    from olnt_ros.scene.estimator import Estimator
    from olnt_ros.scene.history import Moment
    from olnt_ros.scene.report import Report

CLEAR = 0.25  # the share of a box that others may cover, for its view to be learned
POOR = -1.5  # the evidence of a detection whose box is not worth learning
LEARNING_PERIOD, KEY_VIEW_PERIOD = 0.55, 1.0  # s


@dataclass(eq=False)
class Profile:
    key_view: tuple[Moment, Box]  # a recent clear one, from which its tracker starts
    identity: Identity
    listed: bool = False  # `start_tracks` has been true in its life
    chosen: bool = False
    dropped: bool = False
    number: int = 0  # 0 until it is confirmed
    name: str = ""
    label: str = ""  # the class with the highest summed score
    scores: dict[str, float] = field(default_factory=dict)
    tracker: Tracker | None = None  # started only when it is needed
    mapper: tuple[Tracker, float] | None = None  # the one that draws its maps, and since when
    followed_at: float = -math.inf  # the scene's time when its tracker last ran
    learned_at: float = -math.inf

    @property
    def id(self) -> str:
        return self.name or str(self.number)

    @property
    def published(self) -> bool:
        return self.listed or self.chosen

    def vote(self, label: str, score: float) -> None:
        if label:
            self.scores[label] = self.scores.get(label, 0.0) + score
            if self.scores[label] > self.scores.get(self.label, -math.inf):
                self.label = label


def learn_profiles(objects: Estimator, report: Report, matches: Indices, moment: Moment) -> None:
    """Learn class and identity from detections alone, so that no drift is ever learned."""
    chosen = [q for q, j in zip(objects.profiles, matches) if q.chosen and j >= 0]
    clear = np.zeros(len(matches), bool)
    _mark_clear(objects.states, report.rows, matches, clear)
    columns = matches.tolist(), clear.tolist(), objects.states["age"].tolist()
    for profile, j, is_clear, age in zip(objects.profiles, *columns):
        if j >= 0:
            profile.vote(*report.vote(j))
        # An object changes most while it comes into view.
        period = min(LEARNING_PERIOD / (2 if chosen else 1), age / 2)
        if not is_clear or moment.time - profile.learned_at < period:
            continue
        profile.learned_at = moment.time
        profile.identity.gallery.add(report.signature(j))
        for other in chosen:
            if other is not profile:  # Whatever is in view with a chosen object is not that object.
                other.identity.strangers.add(report.signature(j))
        if moment.time - profile.key_view[0].time > KEY_VIEW_PERIOD:
            profile.key_view, profile.tracker = (moment, report.box(j)), None


@kernel
def _mark_clear(states: Rows, detections: Rows, matches: Indices, clear: Flags) -> None:
    """A detection that takes in a neighbour, even a hidden one, would teach the wrong looks."""
    for i in range(len(states)):
        if matches[i] >= 0:
            box, taken = detections[matches[i]].box, 0.0
            for k in range(len(states)):
                if k != i and Stage.TENTATIVE < states[k].stage < Stage.LOST:
                    taken += covered(box, states[k].box)
            fits = overlap(box, states[i].box) > SAME_OBJECT
            clear[i] = fits and taken < CLEAR and detections[matches[i]].evidence > POOR
