"""The fast path for easy frames: if the object is where and as it should be, skip the window."""

from olnt_ros.frames import Frame
from olnt_ros.maps import PlacedMap
from olnt_ros.trackers.fused.alignment import stepped
from olnt_ros.trackers.fused.locator import Locator, Match
from olnt_ros.trackers.fused.motion import MotionModel
from olnt_ros.trackers.fused.parameters import Parameters
from olnt_ros.trackers.fused.pose import Pose

MIN_CORRELATION = 0.55
MAX_TIME = 0.5  # seconds after a full look


class FastPath:
    def __init__(self, locator: Locator, parameters: Parameters) -> None:
        self._locator, self._parameters = locator, parameters
        self._frames_left = 0

    def open(self, match: Match) -> None:
        """Call after a full look that raised no doubt."""
        self._template = match.model.template
        self._needed = max(match.correlation - self._parameters.fast_slack, MIN_CORRELATION)
        self._frames_left = self._parameters.fast_frames * (match.correlation > MIN_CORRELATION)

    def close(self) -> None:
        self._frames_left = 0

    def locate(
        self, frame: Frame, mask: PlacedMap | None, motion: MotionModel, waited: float
    ) -> Pose | None:
        """The object's pose, or None if it takes a full look to know."""
        p, left, self._frames_left = self._parameters, self._frames_left, 0
        if not left or waited > MAX_TIME or motion.last_miss > p.fast_step:
            return None
        view = self._locator.view(frame, motion.predicted, mask)
        if self._template.correlation(*view) < self._needed:
            return None
        pose = stepped(motion.predicted, self._template.alignment(*view), 1.0, 1.0, p)
        if motion.predicted.distance(pose.centre) > p.fast_step:
            return None
        self._frames_left = left - 1
        return pose
