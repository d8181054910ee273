"""The `merger` node: each camera's `tracks_3d` in, one id for each object out."""

import time
from functools import partial
from typing import Any

from std_msgs.msg import Header
from vision_msgs.msg import Detection3DArray

from olnt_ros.io.stamps import SECOND, nanoseconds
from olnt_ros.nodes.support.managed import ManagedNode
from olnt_ros.nodes.support.memory import collect_garbage_rarely
from olnt_ros.nodes.support.process import run
from olnt_ros.nodes.support.rig import merged_namespaces
from olnt_ros.nodes.support.topics import type_name
from olnt_ros.nodes.tracking.floor_outputs import FloorObject, FloorOutputs, read_measurement
from olnt_ros.settings.nodes import MergerSettings
from olnt_ros.site.live import LiveMerger
from olnt_ros.site.measurement import FloorMeasurement
from olnt_ros.site.merger import MergedTrack, Merger

_TOPIC = "/tracks_3d"
_QUEUE = 5  # short, so that an overloaded merger skips messages and stays current
_SILENT_AFTER = 10  # ticks in which the cameras may still be starting


class MergerNode(ManagedNode[MergerSettings]):
    def __init__(self, **options: Any) -> None:
        super().__init__("merger", MergerSettings(), **options)
        self._floor = FloorOutputs(self, self.add_output("tracks_3d", Detection3DArray, depth=30))
        self._live = LiveMerger(Merger(self.settings), self.settings.rate)
        self._latest: dict[str, dict[str, Any]] = {}  # each camera's detections, by their ids
        self._shown: tuple[Header, int] | None = None  # the last result's header and its objects
        self._waited = 0
        for camera in merged_namespaces(self.settings.cameras, self.get_namespace()):
            self._listen(camera)

    def prepare(self) -> None:
        self.apply(self.settings)

    def apply(self, settings: MergerSettings) -> None:
        self._live.merger.settings, self._live.rate = settings, settings.rate

    def reset(self) -> None:
        self._live.reset()

    def tick(self) -> None:
        if self.active:
            self._waited += 1
            if not self.settings.cameras:
                self._discover()
            self._watch()
        super().tick()

    def figures(self) -> dict[str, object]:
        return {
            "cameras": len(self._latest),
            "cameras alive": len(self._live.leads(time.monotonic())),
            "objects": self._shown[1] if self._shown else 0,
        }

    def _listen(self, camera: str) -> None:
        self._latest[camera] = {}
        take = partial(self._take, camera)
        source = self.add_input(camera + _TOPIC, Detection3DArray, take, depth=_QUEUE)
        if self.active:
            source.open()

    def _discover(self) -> None:
        own = self.get_namespace().rstrip("/")
        for topic, kinds in self.get_topic_names_and_types():
            camera = topic.removesuffix(_TOPIC)
            ours = camera != topic and camera.startswith(f"{own}/")
            if ours and camera not in self._latest and type_name(Detection3DArray) in kinds:
                self._listen(camera)

    def _take(self, camera: str, message: Detection3DArray) -> None:
        frame = self.settings.floor_frame
        if message.header.frame_id != frame:
            self.problems.report(
                f"frame of {camera}",
                f"{camera}{_TOPIC} is in the frame {message.header.frame_id!r}, not {frame!r}: "
                "give its tracker floor_points, and both nodes one floor_frame",
            )
            return
        stamp = message.header.stamp
        if not nanoseconds(stamp):  # the camera gives none
            stamp = self.get_clock().now().to_msg()
        self._latest[camera] = {detection.id: detection for detection in message.detections}
        tracks = map(read_measurement, message.detections)
        merged = self._live.take(camera, nanoseconds(stamp) / SECOND, tracks, time.monotonic())
        if merged is not None:
            self._publish(Header(stamp=stamp, frame_id=frame), merged)

    def _publish(self, header: Header, merged: list[MergedTrack]) -> None:
        self._shown = header, len(merged)
        if self._floor.connected:
            self._floor.publish(header, list(map(self._floor_object, merged)))

    def _floor_object(self, track: MergedTrack) -> FloorObject:
        """Its size and score are those of its best view."""
        camera, id_ = track.sources[0]
        size, score = (0.5, 0.5, 0.0), 1.0
        if best := self._latest[camera].get(id_):
            size = best.bbox.size.x or size[0], best.bbox.size.y or size[1], best.bbox.size.z
            score = best.results[0].hypothesis.score if best.results else score
        measured = FloorMeasurement(str(track.id), track.x, track.y, track.covariance, track.label)
        sources = [f"{camera}:{id_}" for camera, id_ in track.sources]
        return FloorObject(track.id, measured, score, size, track.velocity, sources)

    def _watch(self) -> None:
        leads = self._live.leads(time.monotonic())
        if not leads and self._shown and self._shown[1]:  # or the last objects would seem to stay
            self._publish(self._shown[0], [])
        silent = [camera for camera in self._latest if camera not in leads]
        if (silent or not leads) and self._waited > _SILENT_AFTER:
            names = ", ".join(silent) or f"any namespace in {self.get_namespace()}"
            self.problems.report("silent", f"no tracks_3d on the floor from {names}")
        else:
            self.problems.clear("silent")
        for camera, lead in leads.items():
            if abs(lead) > self.settings.max_delay:
                self.problems.report(
                    f"clock of {camera}",
                    f"left out {camera}, whose stamps are {lead:+.1f} s from the others': "
                    "synchronise the machines' clocks, or raise max_delay",
                )


def main() -> None:
    collect_garbage_rarely()
    run(lambda: [MergerNode()])
