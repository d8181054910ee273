"""The short cut for easy frames: if the object is where and as it should be, skip the window."""

from olnt_ros.frames import Frame
from olnt_ros.maps import PlacedMap
from olnt_ros.trackers.fused.appearance import Appearance
from olnt_ros.trackers.fused.course import Course
from olnt_ros.trackers.fused.locator import Locator
from olnt_ros.trackers.fused.pose import Pose
from olnt_ros.trackers.fused.shape import stepped

MAX_IN_A_ROW, MAX_TIME = 3, 0.5  # frames and seconds after a full look
GOOD, SLACK = 0.55, 0.08  # the correlation that it takes, and how far below the last it may be
MAX_MISS = 0.07  # object sizes: the template's step is only right within about a cell


class Glance:
    def __init__(self, locator: Locator) -> None:
        self._locator = locator
        self._model: Appearance | None = None
        self._left, self._needed = 0, 1.0

    def allow(self, model: Appearance, correlation: float) -> None:
        """Call after a full look that raised no doubt."""
        self._model, self._needed = model, max(correlation - SLACK, GOOD)
        self._left = MAX_IN_A_ROW if correlation > GOOD else 0

    def forbid(self) -> None:
        self._left = 0

    def at(
        self, frame: Frame, mask: PlacedMap | None, course: Course, waited: float
    ) -> Pose | None:
        """The object's pose, or None if it takes a full look to know."""
        left, self._left = self._left, 0
        if not left or not self._model or waited > MAX_TIME or course.last_miss > MAX_MISS:
            return None
        view = self._locator.view(frame, course.predicted, mask)
        if self._model.template.correlation(*view) < self._needed:
            return None
        step = self._model.template.alignment(*view)
        pose = stepped(course.predicted, step, trust=1.0, shift_gain=1.0)
        if course.predicted.distance(pose.centre) > MAX_MISS:
            return None
        self._left = left - 1
        return pose
