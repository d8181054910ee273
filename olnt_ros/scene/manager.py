"""Which objects are admitted, and under what id."""

from itertools import count

import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.errors import InputError
from olnt_ros.jit import kernel
from olnt_ros.scene.estimator import Estimator
from olnt_ros.scene.history import Moment
from olnt_ros.scene.ownership import KernelFrame
from olnt_ros.scene.parameters import Parameters
from olnt_ros.scene.profile import Profile
from olnt_ros.scene.report import Report
from olnt_ros.scene.tables import DETECTION, SAME_OBJECT, Flags, Indices, Rows, Stage, overlap
from olnt_ros.settings.tracker import TrackerSettings
from olnt_ros.trackers.identity import Identity


class TrackManager:
    def __init__(self) -> None:
        self.refused = 0
        self._numbers = count(1)

    def admit(
        self,
        objects: Estimator,
        report: Report,
        matches: Indices,
        moment: Moment,
        picture: KernelFrame,
        settings: TrackerSettings,
        p: Parameters,
    ) -> None:
        """Start an object on each detection that none explains, and number the confirmed ones."""
        new = np.zeros(len(report.rows), bool)
        _mark_new(report.rows, matches, new)
        if indices := np.flatnonzero(new).tolist():
            room = _make_room(objects, len(indices), settings.max_objects)
            self.refused += (len(indices) - room) * settings.start_tracks
            profiles = [_newborn(report, j, moment) for j in indices[:room]]
            objects.start(profiles, report.rows[indices[:room]], moment.blobs, picture, p)
        for profile, box in moment.choices:  # A replay has gone back to before the choice.
            _insert(objects, profile, box, picture, p)
        for profile, stage in zip(objects.profiles, objects.states["stage"].tolist()):
            profile.listed |= settings.start_tracks
            if stage != Stage.TENTATIVE and not profile.number:
                profile.number = self._next_number(objects)

    def select(
        self,
        objects: Estimator,
        profile: Profile,
        name: str,
        now: Moment,
        settings: TrackerSettings,
        p: Parameters,
    ) -> None:
        """A chosen track takes the place of one with that name, or of an automatic one."""
        box, index = now.estimates[profile].box, objects.find(name)
        if index is not None:
            profile.number = objects.profiles[index].number
            objects.drop(objects.profiles[index])
        _give_way(objects, box)
        if not _make_room(objects, 1, settings.max_objects):
            unpublished = [other for other in objects.profiles if not other.published]
            if not unpublished:
                self.refused += 1
                raise InputError(
                    f"{len(objects.profiles)} objects are tracked already: "
                    "drop one, or raise max_objects"
                )
            objects.drop(unpublished[-1])
        profile.name, profile.number = name, profile.number or self._next_number(objects)
        now.choices.append((profile, box))
        _insert(objects, profile, box, KernelFrame.of(now.frame, now.foreground, now.size), p)

    def _next_number(self, objects: Estimator) -> int:
        names = {profile.name for profile in objects.profiles}
        return next(number for number in self._numbers if str(number) not in names)


def _newborn(report: Report, index: int, moment: Moment) -> Profile:
    """A replay of the same report must give the same object, with the id that it has by now."""
    box = report.box(index)
    if box not in moment.births:
        identity = Identity(report.signature(index))
        moment.births[box] = Profile((moment, box), identity)
        moment.births[box].vote(*report.vote(index))
    return moment.births[box]


def _insert(
    objects: Estimator, profile: Profile, box: Box, picture: KernelFrame, p: Parameters
) -> None:
    if not profile.dropped:
        _give_way(objects, box)
        row = np.zeros(1, DETECTION)
        row["box"] = box
        objects.start([profile], row, False, picture, p)


def _give_way(objects: Estimator, box: Box) -> None:
    for profile, other in list(zip(objects.profiles, objects.states["box"].tolist())):
        if not profile.chosen and box.overlap(Box(*other)) > SAME_OBJECT:
            objects.drop(profile)


def _make_room(objects: Estimator, wanted: int, limit: int) -> int:
    """How many fit. At the limit, the objects that have been lost longest give way."""
    excess = len(objects.profiles) + wanted - limit
    if excess > 0:
        states, profiles = objects.states, objects.profiles
        order = np.argsort(-states["unseen"], kind="stable").tolist()
        lost = [profiles[i] for i in order if states[i]["stage"] == Stage.LOST]
        for profile in [profile for profile in lost if not profile.chosen][:excess]:
            objects.drop(profile)
    return max(min(wanted, limit - len(objects.profiles)), 0)


@kernel
def _mark_new(detections: Rows, matches: Indices, new: Flags) -> None:
    """Flag the strong detections that repeat neither a matched one nor a better new one."""
    taken = np.zeros(len(detections), np.bool_)
    for j in matches:
        if j >= 0:
            taken[j] = True
    for j in range(len(detections)):
        new[j] = detections[j].strong and detections[j].owner < 0 and not taken[j]
        for k in range(len(detections) * new[j]):
            if taken[k] and overlap(detections[j].box, detections[k].box) > SAME_OBJECT:
                new[j] = False
        taken[j] |= new[j]
