"""Objects on the floor as messages, for one camera's tracker and for the merger alike."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from std_msgs.msg import Header
from vision_msgs.msg import Detection3D, Detection3DArray
from visualization_msgs.msg import MarkerArray

from olnt_ros.msg import FloorTrack, FloorTrackArray
from olnt_ros.nodes.support.managed import ManagedNode
from olnt_ros.nodes.support.topics import OutputTopic
from olnt_ros.nodes.tracking.spatial import detection_3d
from olnt_ros.nodes.viz.markers import delete_all, floor_markers
from olnt_ros.site.measurement import FloorMeasurement


class FloorObject(NamedTuple):
    number: int
    measured: FloorMeasurement
    score: float
    size: tuple[float, float, float]  # metres
    velocity: tuple[float, float] | None
    sources: Sequence[str] = ()


class FloorOutputs:
    def __init__(self, node: ManagedNode, tracks_3d: OutputTopic) -> None:
        self._tracks_3d = tracks_3d
        self._tracks = node.add_output("floor_tracks", FloorTrackArray, depth=30)
        self._markers = node.add_output("floor_markers", MarkerArray, depth=5)

    @property
    def connected(self) -> bool:
        return self._tracks_3d.connected or self._tracks.connected or self._markers.connected

    def publish(self, header: Header, objects: Sequence[FloorObject]) -> None:
        if self._tracks_3d.connected:
            detections = [floor_detection(header, item) for item in objects]
            self._tracks_3d.publish(Detection3DArray(header=header, detections=detections))
        if self._tracks.connected:
            self._tracks.publish(FloorTrackArray(header=header, tracks=list(map(_track, objects))))
        if self._markers.connected:
            markers = [
                made
                for number, measured, _, size, velocity, _ in objects
                for made in floor_markers(header, number, measured, size, velocity)
            ]
            self._markers.publish(MarkerArray(markers=[delete_all(header), *markers]))


def read_measurement(detection: Any) -> FloorMeasurement:
    """From a Detection3D, ours or another node's. Without a covariance it gets the usual one."""
    position = detection.bbox.center.position
    if not detection.results:
        return FloorMeasurement(detection.id, position.x, position.y)
    result = detection.results[0]
    xx, xy, *_, yy = result.pose.covariance[:8].tolist()
    covariance = (xx, xy, yy) if xx or yy else FloorMeasurement._field_defaults["covariance"]
    return FloorMeasurement(
        detection.id, position.x, position.y, covariance, result.hypothesis.class_id
    )


def floor_detection(header: Header, item: FloorObject) -> Detection3D:
    """The result's pose is the place on the floor, and the box stands on it."""
    id_, x, y, (xx, xy, yy), label = item.measured
    covariance, size = ((xx, xy, 0), (xy, yy, 0), (0, 0, min(xx, yy))), item.size
    centre = x, y, size[2] / 2
    return detection_3d(header, id_, label, item.score, (x, y), covariance, centre, size)


def _track(item: FloorObject) -> FloorTrack:
    id_, x, y, (xx, xy, yy), label = item.measured
    track = FloorTrack(id=id_, class_id=label, x=x, y=y, sources=list(item.sources))
    track.covariance[:] = xx, xy, xy, yy
    if item.velocity:
        track.has_velocity, track.speed = True, math.hypot(*item.velocity)
        track.velocity_x, track.velocity_y = item.velocity
    return track
