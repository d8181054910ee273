"""The `tracker` node: images, detections and chosen boxes in, tracks out."""

import time
from collections.abc import Callable

from rclpy.lifecycle import TransitionCallbackReturn
from sensor_msgs.msg import Image
from std_msgs.msg import String
from vision_msgs.msg import Detection2D, Detection2DArray

from olnt_ros.detection import Motion
from olnt_ros.errors import InputError
from olnt_ros.io.images import ImageDecoder
from olnt_ros.io.messages import read_detection, read_detections
from olnt_ros.nodes.base import CameraNode
from olnt_ros.nodes.choices import Choice, Choices
from olnt_ros.nodes.depth import DepthInputs
from olnt_ros.nodes.feed import Picture, stamp_of
from olnt_ros.nodes.pairing import Answer, Pairing
from olnt_ros.nodes.process import run
from olnt_ros.nodes.track_outputs import TrackOutputs
from olnt_ros.scene import Scene
from olnt_ros.settings.nodes import TrackerNodeSettings
from olnt_ros.threads import limit_threads


class TrackerNode(CameraNode[TrackerNodeSettings]):
    def __init__(self, own_detector: bool = False) -> None:
        """A detector of its own, in this process, calls `take_motion` instead of using topics."""
        super().__init__("tracker", TrackerNodeSettings())
        self.detector_is_active: Callable[[], bool] = lambda: False
        self._pairing: Pairing[Picture] = Pairing()
        self._choices = Choices()
        self._masks = ImageDecoder()
        self._answers = (
            []
            if own_detector
            else [
                self.add_input("foreground", Image, self._take_foregrounds, depth=10),
                self.add_input("detections", Detection2DArray, self._take_detections),
            ]
        )
        self.add_input("initial_box", Detection2D, self._take_boxes, depth=256)
        self.add_input("drop_track", String, self._take_drops, depth=256)
        self._depth = DepthInputs(self, self._took_depth)
        self._results = TrackOutputs(self, self._depth)
        self._alarm = self.create_timer(1.0, self._advance, clock=self.steady_clock)
        self._alarm.cancel()
        self._advancing = False
        self._late = 0
        self._newest = 0.0  # the time of the last frame that arrived
        self._span: tuple[float, float] | None = None  # those of the first and last one tracked

    def prepare(self) -> None:
        limit_threads(self.settings.threads)
        self._scene = Scene(self.settings)

    def apply(self, settings: TrackerNodeSettings) -> None:
        self._scene.configure(settings)
        limit_threads(settings.threads)

    def reset(self) -> None:
        self._scene.reset()
        self._pairing.restart()
        self._depth.reset()
        self._choices, self._span = Choices(), None

    def on_deactivate(self, state: object) -> TransitionCallbackReturn:
        self._pairing.restart()  # or the frames that wait would come out after the pause
        return super().on_deactivate(state)

    def on_picture(self, picture: Picture) -> None:
        pairing = self._pairing
        present = [source.connected for source in self._answers] or [self.detector_is_active()] * 2
        pairing.foreground.present, pairing.detections.present = present
        pairing.depth.present = self._results.need_depth()
        pairing.add_frame(picture, picture.time, time.monotonic() + self.settings.max_wait)
        self._newest = picture.time
        self._advance()

    def take_motion(self, picture: Picture, motion: Motion) -> None:
        if self.active:
            self._pairing.add_foreground(picture.time, motion.foreground)
            self._pairing.add_detections(picture.time, motion.detections)
            self._advance()

    def figures(self) -> dict[str, object]:
        return {
            "tracks": len(self._scene.tracks),
            "objects refused": self._scene.refused,
            "late detections": self._late,
            "waits for detections": self._pairing.detections.keeps_up,
            "own detector": not self._answers,
            "3D": self._depth.verdict,
        }

    def _take_foregrounds(self, messages: list[Image]) -> None:
        for message in messages:
            try:
                mask = self._masks.decode(message)
                if mask.ndim != 2:
                    raise InputError(f"it is {message.encoding}: publish mono8")
                self._pairing.add_foreground(stamp_of(message) or self._newest, mask)
            except InputError as error:
                self.problems.report("foreground", f"skipped a foreground: {error}")
        self._advance()

    def _take_detections(self, messages: list[Detection2DArray]) -> None:
        for message in messages:
            try:
                detections = read_detections(message)
                self._pairing.add_detections(stamp_of(message) or self._newest, detections)
            except InputError as error:
                self.problems.report("detections", f"skipped detections: {error}")
        self._advance()

    def _took_depth(self, covered: float) -> None:
        self._pairing.depth.answer(covered)
        self._advance()

    def _take_boxes(self, messages: list[Detection2D]) -> None:
        for message in messages:
            box = read_detection(message).box
            self._choices.add(Choice(box, stamp_of(message) or None, message.id))
        self._apply_choices()

    def _take_drops(self, messages: list[String]) -> None:
        for message in messages:
            if not any([self._choices.withdraw(message.data), self._scene.drop(message.data)]):
                known = ", ".join(track.id for track in self._scene.tracks) or "none"
                self._refuse(f"there is no track {message.data!r} to drop; tracks: {known}")

    def _advance(self) -> None:
        """Track the frames that are due, apply late detections, and wait for the next deadline."""
        if self._advancing:
            return
        self._alarm.cancel()
        if not self.active:
            return
        # What is already here must not count as late because the executor has yet to hand it over.
        self._advancing = True
        for source in (*self._answers, self._depth.images):
            source.poll()
        self._advancing = False
        for picture, stamp in self.feed.newest(self._pairing.due(time.monotonic())):
            self._track(picture, self._pairing.take(stamp))
        self._catch_up(self._pairing.take())
        if self._pairing.deadline is not None:
            wait = max(self._pairing.deadline - time.monotonic(), 1e-4)
            self._alarm.timer_period_ns = int(wait * 1e9)
            self._alarm.reset()

    def _track(self, picture: Picture, answer: Answer | None) -> None:
        started = time.perf_counter()
        if answer and answer.stamp == picture.time:
            self._scene.update(picture.frame, picture.time, answer.detections, answer.foreground)
            answer = None
        else:
            self._scene.update(picture.frame, picture.time)
        self._span = self._span[0] if self._span else picture.time, picture.time
        self._catch_up(answer)
        self._apply_choices()
        self._results.publish(picture, self._scene)
        self.finished(picture, started)

    def _catch_up(self, late: Answer | None) -> None:
        if late and self._span:
            self._late += 1
            self._scene.add_detections(late.detections, late.stamp, late.foreground)

    def _apply_choices(self) -> None:
        for choice in self._choices.due(*self._span) if self._span else []:
            try:
                self.get_logger().info(f"tracking {self._scene.select(*choice)}")
            except InputError as error:
                self._refuse(f"refused an initial_box: {error}")

    def _refuse(self, text: str) -> None:
        self.problems.report("command", text, again_after=0.0)


def main() -> None:
    run(lambda: [TrackerNode()])
