"""The scene's objects: who is admitted, and under what id."""

from collections.abc import Iterable
from itertools import count

from olnt_ros.boxes import MIN_SIDE, Box, Detection, checked_box
from olnt_ros.errors import InputError
from olnt_ros.maps import PlacedMap
from olnt_ros.scene.history import Moment
from olnt_ros.scene.kinematics import Kinematics
from olnt_ros.scene.look import Look
from olnt_ros.scene.target import Target, View
from olnt_ros.settings.tracker import TrackerSettings
from olnt_ros.trackers import create_tracker

SAME_OBJECT = 0.5  # the overlap at which a chosen box replaces an automatic track


class Roster:
    def __init__(self, settings: TrackerSettings, fps: float) -> None:
        self.settings = settings
        self.targets: list[Target] = []
        self.refused = 0
        self._fps = fps
        self._keys, self._numbers = count(), count(1)

    @property
    def active(self) -> list[Target]:
        return [target for target in self.targets if target.chosen or not target.lost]

    @property
    def confirmed(self) -> list[Target]:
        return [target for target in self.targets if target.number]

    def find(self, track_id: str) -> Target | None:
        return next((target for target in self.confirmed if target.id == track_id), None)

    def admit(
        self, detection: Detection, moment: Moment, foreground: PlacedMap | None
    ) -> Target | None:
        """A candidate, if there is room. A blob is given with its foreground."""
        if not self._make_room():
            return None
        target = self._new(detection.box, moment, foreground)
        target.detected(detection.score, detection.label)
        target.confidence = min(max(detection.score, 0.0), 1.0)
        return target

    def choose(self, values: Iterable[float], moment: Moment, name: str) -> Target:
        """A chosen track. It takes the place of one with that name, or of an automatic one."""
        values = tuple(values) if isinstance(values, Iterable) else values
        box, old = checked_box(values, *moment.size), self.find(name)
        for target in list(self.targets):
            there = moment.boxes.get(target.key)
            if target is old or (not target.chosen and there and there.overlap(box) > SAME_OBJECT):
                self.targets.remove(target)
        if not self._make_room():
            raise InputError(
                f"{len(self.targets)} objects are tracked already: drop one, or raise max_objects"
            )
        target = self._new(box, moment, None)
        target.chosen, target.name = True, name
        self._start_tracker(target, values, moment)
        if old:
            target.number = old.number
        self.confirm(target, moment)
        return target

    def confirm(self, target: Target, moment: Moment) -> None:
        names = {other.name for other in self.targets if other is not target}
        target.number = target.number or next(n for n in self._numbers if str(n) not in names)
        self.equip(target, moment)

    def equip(self, target: Target, moment: Moment) -> None:
        """Give the object its tracker, unless it has one."""
        if target.tracker is None:
            self._start_tracker(target, _in_view(target.box, *moment.size), moment)

    def _start_tracker(self, target: Target, box: Iterable[float], moment: Moment) -> None:
        target.untaught = 0.0
        target.tracker = create_tracker(
            self.settings.tracker,
            moment.full_frame(),
            box,
            fps=self._fps,
            stamp=target.tracker_time(moment),
            seed=self.settings.seed,
            mask=target.view.mask,
        )

    def _new(self, box: Box, moment: Moment, foreground: PlacedMap | None) -> Target:
        look = Look(moment.full_frame(), box, foreground)
        from_motion, view = foreground is not None, View(mask=foreground)
        target = Target(
            next(self._keys), Kinematics.unknown(box, moment.size), look, box, from_motion, view
        )
        moment.boxes[target.key] = box
        self.targets.append(target)
        return target

    def _make_room(self) -> bool:
        """At the limit, the object that has been lost longest gives way."""
        while len(self.targets) >= self.settings.max_objects:
            lost = [target for target in self.targets if target.lost and not target.chosen]
            if not lost:
                self.refused += 1
                return False
            self.targets.remove(max(lost, key=lambda target: target.unseen))
        return True


def _in_view(box: Box, width: int, height: int) -> Box:
    """A filtered box may have run over the image's edge, where no tracker can start."""
    w, h = min(max(box.w, 2 * MIN_SIDE), width), min(max(box.h, 2 * MIN_SIDE), height)
    return Box(min(max(box.x, 0.0), width - w), min(max(box.y, 0.0), height - h), w, h)
