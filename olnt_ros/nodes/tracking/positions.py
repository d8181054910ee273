"""The tracker's calibration, depth and TF, and where they put each track."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from std_msgs.msg import Header

from olnt_ros.errors import InputError
from olnt_ros.frames import frame_size
from olnt_ros.geometry import kalman
from olnt_ros.geometry.depth import Depths
from olnt_ros.geometry.localizer import Localizer, Location, TrackedBox
from olnt_ros.nodes.support.base import CameraNode
from olnt_ros.nodes.support.feed import Picture
from olnt_ros.nodes.support.pairing import Pairing
from olnt_ros.nodes.tracking.calibration import Calibration
from olnt_ros.nodes.tracking.depth import DepthInput
from olnt_ros.nodes.tracking.detections import DetectionInputs
from olnt_ros.scene import Scene, Track
from olnt_ros.settings.nodes import TrackerNodeSettings
from olnt_ros.trackers import State

if TYPE_CHECKING:
    from olnt_ros.nodes.tracking.transforms import Transforms


class Positions:
    """`status` says what was missing for the latest frame."""

    def __init__(
        self,
        node: CameraNode[TrackerNodeSettings],
        pairing: Pairing[Picture],
        detections: DetectionInputs | None,
    ) -> None:
        self._node, self._pairing, self._detections = node, pairing, detections
        self._depth = DepthInput(node)
        self.calibration = Calibration(node)
        self.transforms: Transforms | None = None
        self.frame = ""  # the fixed frame, if there is one
        self.status = "not asked for: nobody listens to a topic with bearings or positions"
        self.reset()

    def configure(self, settings: TrackerNodeSettings) -> None:
        kalman.warm_up()
        frame = settings.target_frame.lstrip("/")
        if frame and self.transforms is None:
            try:
                from olnt_ros.nodes.tracking.transforms import Transforms
            except ModuleNotFoundError as error:
                raise InputError(f"target_frame needs {error.name}: install tf2_ros_py") from None
            self.transforms = Transforms(self._node, self._hear_transform)
        self.calibration.configure(settings.rectified)
        if frame != self.frame:
            self.frame, self.localizer = frame, Localizer(fixed=bool(frame))

    def reset(self) -> None:
        self._depth.reset()
        self.localizer = Localizer(fixed=bool(self.frame))
        if self.transforms:
            self.transforms.clear()  # or it would refuse those of a looping bag as old

    def header(self, picture: Picture) -> Header:
        """For what is in metres."""
        return Header(stamp=picture.header.stamp, frame_id=self.frame or picture.header.frame_id)

    def expect(self, wanted: bool) -> None:
        """Have frames wait for their depth and their pose, if anybody wants positions."""
        wanted = wanted and self.calibration.lens is not None
        self._pairing.depth.present = wanted and self._depth.input.connected
        self._pairing.pose.present = wanted and bool(self.frame)

    def announce(self, newest: Picture) -> None:
        """Tell the pairing how far depth and TF have come."""
        if (until := self._depth.known_until) is not None:
            self._pairing.depth.answer(until if newest.stamp else math.inf)
        if self.transforms and self.frame:
            self._pairing.pose.answer(self.transforms.known_until(self.frame, newest))

    def locate(
        self,
        picture: Picture,
        scene: Scene,
        tracks: list[Track],
        localizer: Localizer | None = None,
    ) -> dict[int, Location]:
        """By track number, as far as it is known. Another `localizer` leaves the filters alone."""
        if (lens := self.calibration.lens) is None:
            self._fail(self.calibration.fault)
            return {}
        camera, depths, self.status = None, None, "on"
        try:
            if self.transforms and self.frame:
                camera = self.transforms.camera_pose(self.frame, picture)
            # A hidden object's box holds the depth of whatever hides it.
            depths = self._depths(picture, scene, [t for t in tracks if t.state is State.TRACKED])
        except InputError as error:
            self._fail(str(error))
        on_floor = self._node.settings.on_floor and depths is None and self.status == "on"
        if depths is None and not on_floor and self.status == "on":
            self.status = f"bearings only: no depth on {self._depth.input.route.topic}"
        objects = {
            t.number: TrackedBox(
                t.box, t.state if t.placed else State.LOST, (depths or {}).get(t.number)
            )
            for t in tracks
        }
        size = frame_size(picture.frame)
        places = (localizer or self.localizer).locate(
            lens, size, objects, picture.time, camera, on_floor
        )
        if self.status == "on":
            self.status = _reasons(tracks, places) or "on"
        return places

    def _depths(
        self, picture: Picture, scene: Scene, tracks: list[Track]
    ) -> dict[int, Depths | None] | None:
        """None if nothing gives depth."""
        if self._depth.known_until is not None:
            return self._depth.depths(picture, scene, tracks)
        return self._detections.depths(picture, tracks) if self._detections else None

    def _fail(self, reason: str) -> None:
        self.status = f"off: {reason}"
        if self.frame or self._depth.input.connected:  # else nobody expects metres
            self._node.problems.report("3D", f"no positions in metres: {reason}")

    def _hear_transform(self) -> None:
        if self._pairing.deadline < math.inf:
            self._node.scheduler.wake(behind=True)


def _reasons(tracks: list[Track], places: dict[int, Location]) -> str:
    names: dict[str, list[str]] = {}
    for track in tracks:
        if (place := places.get(track.number)) and place.reason:
            names.setdefault(place.reason, []).append(track.id)
    return "; ".join(f"{reason} on track {', '.join(ids)}" for reason, ids in names.items())
