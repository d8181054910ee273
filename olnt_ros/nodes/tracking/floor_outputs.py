"""Objects on the floor as messages, for one camera's tracker and for the merger alike."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA, Header
from vision_msgs.msg import Detection3D, Detection3DArray, ObjectHypothesisWithPose
from visualization_msgs.msg import Marker, MarkerArray

from olnt_ros.drawing import track_colour
from olnt_ros.msg import FloorTrack, FloorTrackArray
from olnt_ros.nodes.support.managed import ManagedNode
from olnt_ros.nodes.support.topics import Output
from olnt_ros.nodes.viz.markers import delete_all, marker
from olnt_ros.site.views import Measurement


class Standing(NamedTuple):
    number: int
    measured: Measurement
    score: float
    size: tuple[float, float, float]  # metres
    velocity: tuple[float, float] | None
    sources: Sequence[str] = ()


class FloorOutputs:
    def __init__(self, node: ManagedNode, tracks_3d: Output) -> None:
        self._tracks_3d = tracks_3d
        self._tracks = node.add_output("floor_tracks", FloorTrackArray, depth=30)
        self._markers = node.add_output("floor_markers", MarkerArray, depth=5)

    @property
    def connected(self) -> bool:
        return self._tracks_3d.connected or self._tracks.connected or self._markers.connected

    def publish(self, header: Header, objects: Sequence[Standing]) -> None:
        if self._tracks_3d.connected:
            detections = [floor_detection(header, standing) for standing in objects]
            self._tracks_3d.publish(Detection3DArray(header=header, detections=detections))
        if self._tracks.connected:
            self._tracks.publish(FloorTrackArray(header=header, tracks=list(map(_track, objects))))
        if self._markers.connected:
            markers = [made for standing in objects for made in _markers(header, standing)]
            self._markers.publish(MarkerArray(markers=[delete_all(header), *markers]))


def read_measurement(detection: Any) -> Measurement:
    """From a Detection3D, ours or another node's. Without a covariance it gets the usual one."""
    position = detection.bbox.center.position
    if not detection.results:
        return Measurement(detection.id, position.x, position.y)
    result = detection.results[0]
    xx, xy, *_, yy = result.pose.covariance[:8].tolist()
    covariance = (xx, xy, yy) if xx or yy else Measurement._field_defaults["covariance"]
    return Measurement(detection.id, position.x, position.y, covariance, result.hypothesis.class_id)


def floor_detection(header: Header, standing: Standing) -> Detection3D:
    """The result's pose is the place on the floor, and the box stands on it."""
    id_, x, y, (xx, xy, yy), label = standing.measured
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = label, standing.score
    result.pose.pose.position.x, result.pose.pose.position.y = x, y
    result.pose.covariance[:8] = xx, xy, 0, 0, 0, 0, xy, yy
    result.pose.covariance[14::7] = min(xx, yy), *[math.pi**2 / 3] * 3  # any orientation
    detection = Detection3D(header=header, id=id_, results=[result])
    centre, size = detection.bbox.center.position, detection.bbox.size
    size.x, size.y, size.z = standing.size
    centre.x, centre.y, centre.z = x, y, size.z / 2
    return detection


def _track(standing: Standing) -> FloorTrack:
    id_, x, y, (xx, xy, yy), label = standing.measured
    track = FloorTrack(id=id_, class_id=label, x=x, y=y, sources=list(standing.sources))
    track.covariance[:] = xx, xy, xy, yy
    if standing.velocity:
        track.has_velocity, track.speed = True, math.hypot(*standing.velocity)
        track.velocity_x, track.velocity_y = standing.velocity
    return track


def _markers(header: Header, standing: Standing) -> list[Marker]:
    """A cylinder, its label, and an arrow to where it will be in a second."""
    number, (id_, x, y, _, label), _, (width, depth, height), velocity, _ = standing
    blue, green, red = track_colour(number)
    colour = ColorRGBA(r=red / 255, g=green / 255, b=blue / 255, a=0.8)
    height = max(height, width / 10)  # RViz complains of a scale of zero
    body = marker(header, "bodies", number, Marker.CYLINDER, (width, depth, height), color=colour)
    body.pose.position = Point(x=x, y=y, z=height / 2)
    text = ":".join(filter(None, (id_, label)))
    text += f"\n{math.hypot(*velocity):.1f} m/s" if velocity else ""
    scale = width / 6, 1.0, width / 2  # x is the width of a space
    tag = marker(header, "labels", number, Marker.TEXT_VIEW_FACING, scale, text=text, color=colour)
    tag.pose.position = Point(x=x, y=y, z=height + width)
    if not velocity or math.hypot(*velocity) < width / 2:
        return [body, tag]
    ends = [Point(x=x, y=y), Point(x=x + velocity[0], y=y + velocity[1])]
    scale = width / 8, width / 4, width / 4  # the shaft, then the head's width and length
    arrow = marker(header, "velocities", number, Marker.ARROW, scale, points=ends, color=colour)
    return [body, tag, arrow]
