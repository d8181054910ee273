"""The `tracker` node: images, detections and chosen boxes in, tracks out."""

import time
from typing import Any

import cv2
from rclpy.lifecycle import TransitionCallbackReturn
from std_msgs.msg import String
from vision_msgs.msg import Detection2D

from olnt_ros.boxes import Detection
from olnt_ros.detection import Motion
from olnt_ros.errors import InputError
from olnt_ros.geometry.localizer import Localizer
from olnt_ros.io.messages import read_detection
from olnt_ros.nodes.support.base import COMPILING, CameraNode
from olnt_ros.nodes.support.feed import Picture, stamp_of
from olnt_ros.nodes.support.pairing import Pairing, StampedDetections
from olnt_ros.nodes.support.process import run
from olnt_ros.nodes.tracking.choices import ChosenBox, PendingBoxes, nearest
from olnt_ros.nodes.tracking.detections import DetectionInputs
from olnt_ros.nodes.tracking.positions import Positions
from olnt_ros.nodes.tracking.track_outputs import TrackOutputs
from olnt_ros.scene import Scene
from olnt_ros.settings.nodes import TrackerNodeSettings
from olnt_ros.srv import ChooseTrack


class TrackerNode(CameraNode[TrackerNodeSettings]):
    """Frames, detections, depth and TF meet in the pairing; `work` tracks what it releases."""

    def __init__(self, own_detector: bool = False, **options: Any) -> None:
        """A detector of its own, in this process, calls `take_motion` instead of using topics."""
        super().__init__("tracker", TrackerNodeSettings(), **options)
        self._pairing: Pairing[Picture] = Pairing()
        self._choices = PendingBoxes()
        self._detections = None if own_detector else DetectionInputs(self, self._pairing)
        self._positions = Positions(self, self._pairing, self._detections)
        self.add_input("initial_box", Detection2D, self._take_box, depth=256)
        self.add_input("drop_track", String, self._take_drop, depth=256)
        self.create_service(ChooseTrack, "~/choose", self._serve_choice)
        self._results = TrackOutputs(self, self._positions)
        self._late = 0
        self._newest: Picture | None = None  # the last frame that came
        self._tracked: Picture | None = None  # the last frame that was tracked
        self._first = 0.0  # the time of the first frame tracked
        self._target: str | None = None  # the id of the track that was chosen last

    def prepare(self) -> None:
        self.get_logger().info(COMPILING)
        self._scene = Scene(self.settings)
        self.apply(self.settings)

    def apply(self, settings: TrackerNodeSettings) -> None:
        self._results.site.check(settings)
        self._positions.configure(settings)
        self._results.site.configure(settings)
        self._scene.configure(settings)
        if self._detections:
            self._detections.configure(settings)
        cv2.setNumThreads(settings.threads)

    def reset(self) -> None:
        if chosen := [track.id for track in self._scene.tracks if track.chosen]:
            text = f"a reset ended the chosen tracks {', '.join(chosen)}: choose them again"
            self.problems.report("reset", text, again_after=0.0)
        self._scene.reset()
        self._results.site.finish()
        self._pairing.restart()
        self._positions.reset()
        if self._detections:
            self._detections.configure(self.settings)
        self._choices, self._tracked, self._target = PendingBoxes(), None, None

    def on_deactivate(self, state: object) -> TransitionCallbackReturn:
        self._pairing.restart()  # or the frames that wait would come out after the pause
        self._results.site.finish()
        return super().on_deactivate(state)

    def destroy_node(self) -> Any:
        if hasattr(self, "_results"):  # rclpy also destroys a node whose start was refused
            self._results.site.finish()
        return super().destroy_node()

    def on_picture(self, picture: Picture) -> None:
        if self._newest and picture.time < self._newest.time:
            self._pairing.restart()  # the clock was corrected, so what is stored fits no more
        self._newest = picture
        if self._detections:
            self._detections.expect(picture)
        self._positions.expect(self._results.need_places())
        self._pairing.add_frame(picture, picture.time, time.monotonic() + self.settings.max_wait)

    def take_motion(self, picture: Picture, motion: Motion) -> None:
        if self.active:
            self._pairing.foreground.add(picture.time, motion.foreground)
            self._pairing.detections.add(picture.time, motion.detections)

    def work(self) -> float:
        if self._newest:
            self._positions.announce(self._newest)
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
            "target": self._target or "none",
            "floor": self._results.site.status,
            "3D": self._positions.status,
        }

    def _track(self, picture: Picture, answer: StampedDetections | None) -> None:
        started = time.perf_counter()
        self._first, self._tracked = self._first if self._tracked else picture.time, picture
        if answer and answer.stamp == picture.time:
            detections = self._adapted(answer, picture)
            self._scene.update(picture.frame, picture.time, detections, answer.foreground)
        else:
            self._scene.update(picture.frame, picture.time)
            self._catch_up(answer)
        self._apply_choices()
        self._results.publish(picture, self._scene, self._target)
        self.finished(picture, started)

    def _catch_up(self, late: StampedDetections | None) -> None:
        if late and self._tracked:
            self._late += 1
            detections = self._adapted(late, self._tracked)
            self._scene.add_detections(detections, late.stamp, late.foreground)

    def _adapted(self, answer: StampedDetections, picture: Picture) -> list[Detection]:
        if self._detections is None:
            return answer.detections
        return self._detections.adapt(answer.detections, picture)

    def _take_box(self, message: Detection2D) -> None:
        time = self.feed.time_of(message) if stamp_of(message) else None
        self._choices.add(ChosenBox(read_detection(message).box, time, message.id))
        self._apply_choices()

    def _apply_choices(self) -> None:
        for choice in self._choices.due(self._first, self._tracked.time) if self._tracked else []:
            try:
                self._make_target(self._scene.select(*choice))
            except InputError as error:
                self.refuse(f"refused an initial_box: {error}")
                continue
            for track in self._scene.tracks:
                if track.id == self._target:
                    self._positions.localizer.forget(track.number)

    def _serve_choice(
        self, request: ChooseTrack.Request, response: ChooseTrack.Response
    ) -> ChooseTrack.Response:
        try:
            if not (self.active and self._tracked):
                raise InputError("no image has been tracked yet: see /diagnostics")
            found, how = request.id, f"track {request.id}"
            if not found:
                objects, scratch = self._scene.objects, Localizer(bool(self._positions.frame))
                places = self._positions.locate(self._tracked, self._scene, objects, scratch)
                found, how = nearest(objects, places, request.class_id)
            response.id = self._make_target(self._scene.choose(found, request.name))
            response.success, response.message = True, f"chose {how}"
        except InputError as error:
            response.message = str(error)
        return response

    def _make_target(self, track_id: str) -> str:
        self._target = track_id
        self.get_logger().info(f"tracking {track_id}")
        return track_id

    def _take_drop(self, message: String) -> None:
        withdrawn, dropped = self._choices.withdraw(message.data), self._scene.drop(message.data)
        if message.data == self._target:
            self._target = None
        if not (withdrawn or dropped):
            known = ", ".join(track.id for track in self._scene.tracks) or "none"
            self.refuse(f"there is no track {message.data!r} to drop; tracks: {known}")


def main() -> None:
    run(lambda: [TrackerNode()])
