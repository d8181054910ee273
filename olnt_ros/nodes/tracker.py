"""The `tracker` node: images, detections and chosen boxes in, tracks out."""

import time
from typing import Any

from rclpy.lifecycle import TransitionCallbackReturn
from std_msgs.msg import String
from vision_msgs.msg import Detection2D

from olnt_ros.detection import Motion
from olnt_ros.errors import InputError
from olnt_ros.io.messages import read_detection
from olnt_ros.nodes.base import COMPILING, CameraNode
from olnt_ros.nodes.choices import Choice, Choices
from olnt_ros.nodes.depth import DepthInputs
from olnt_ros.nodes.detections import DetectionInputs
from olnt_ros.nodes.feed import Picture, stamp_of
from olnt_ros.nodes.pairing import Answer, Pairing
from olnt_ros.nodes.process import run
from olnt_ros.nodes.track_outputs import TrackOutputs
from olnt_ros.scene import Scene
from olnt_ros.settings.nodes import TrackerNodeSettings
from olnt_ros.threads import limit_threads


class TrackerNode(CameraNode[TrackerNodeSettings]):
    """Frames, detections and depth meet in the pairing; `work` tracks what it releases."""

    def __init__(self, own_detector: bool = False, **options: Any) -> None:
        """A detector of its own, in this process, calls `take_motion` instead of using topics."""
        super().__init__("tracker", TrackerNodeSettings(), **options)
        self._pairing: Pairing[Picture] = Pairing()
        self._choices = Choices()
        self._detections = None if own_detector else DetectionInputs(self, self._pairing)
        self._depth = DepthInputs(self, self._pairing.depth)
        self.add_input("initial_box", Detection2D, self._take_box, depth=256)
        self.add_input("drop_track", String, self._take_drop, depth=256)
        self._results = TrackOutputs(self, self._depth)
        self._late = 0
        self._newest = 0.0  # time of the last frame that came
        self._span: tuple[float, float] | None = None  # times of the first and last frame tracked

    def prepare(self) -> None:
        self.get_logger().info(COMPILING)
        limit_threads(self.settings.threads)
        self._scene = Scene(self.settings)

    def apply(self, settings: TrackerNodeSettings) -> None:
        self._scene.configure(settings)
        limit_threads(settings.threads)

    def reset(self) -> None:
        if chosen := [track.id for track in self._scene.tracks if track.chosen]:
            text = f"a reset ended the chosen tracks {', '.join(chosen)}: choose them again"
            self.problems.report("reset", text, again_after=0.0)
        self._scene.reset()
        self._pairing.restart()
        self._depth.reset()
        self._choices, self._span = Choices(), None

    def on_deactivate(self, state: object) -> TransitionCallbackReturn:
        self._pairing.restart()  # or the frames that wait would come out after the pause
        return super().on_deactivate(state)

    def on_picture(self, picture: Picture) -> None:
        if picture.time < self._newest:  # the clock was corrected, so what is stored fits no more
            self._pairing.restart()
            self._depth.announce()
        self._newest = picture.time
        if self._detections:
            self._detections.expect()
        self._pairing.depth.present = self._results.need_depth()
        self._pairing.add_frame(picture, picture.time, time.monotonic() + self.settings.max_wait)

    def take_motion(self, picture: Picture, motion: Motion) -> None:
        if self.active:
            self._pairing.add_foreground(picture.time, motion.foreground)
            self._pairing.add_detections(picture.time, motion.detections)

    def work(self) -> float:
        for picture in self.feed.newest(self._pairing.due(time.monotonic())):
            self._track(picture, self._pairing.take(picture.time))
        self._catch_up(self._pairing.take())
        return self._pairing.deadline

    def figures(self) -> dict[str, object]:
        return {
            "tracks": len(self._scene.tracks),
            "objects refused": self._scene.refused,
            "late detections": self._late,
            "waits for detections": self._pairing.detections.keeps_up,
            "own detector": self._detections is None,
            "3D": self._depth.verdict,
        }

    def _track(self, picture: Picture, answer: Answer | None) -> None:
        started = time.perf_counter()
        self._span = self._span[0] if self._span else picture.time, picture.time
        if answer and answer.stamp == picture.time:
            self._scene.update(picture.frame, picture.time, answer.detections, answer.foreground)
        else:
            self._scene.update(picture.frame, picture.time)
            self._catch_up(answer)
        self._apply_choices()
        self._results.publish(picture, self._scene)
        self.finished(picture, started)

    def _catch_up(self, late: Answer | None) -> None:
        if late and self._span:
            self._late += 1
            self._scene.add_detections(late.detections, late.stamp, late.foreground)

    def _take_box(self, message: Detection2D) -> None:
        time = self.feed.time_of(message) if stamp_of(message) else None
        self._choices.add(Choice(read_detection(message).box, time, message.id))
        self._apply_choices()

    def _apply_choices(self) -> None:
        for choice in self._choices.due(*self._span) if self._span else []:
            try:
                self.get_logger().info(f"tracking {self._scene.select(*choice)}")
            except InputError as error:
                self.refuse(f"refused an initial_box: {error}")

    def _take_drop(self, message: String) -> None:
        withdrawn, dropped = self._choices.withdraw(message.data), self._scene.drop(message.data)
        if not (withdrawn or dropped):
            known = ", ".join(track.id for track in self._scene.tracks) or "none"
            self.refuse(f"there is no track {message.data!r} to drop; tracks: {known}")


def main() -> None:
    run(lambda: [TrackerNode()])
