"""Tracks as RViz markers: flat on a canvas that needs no TF tree, and in metres where known."""

import math
from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from olnt_ros.drawing import track_colour
from olnt_ros.geometry.localizer import Object3D
from olnt_ros.nodes.support.feed import Picture
from olnt_ros.nodes.tracking.spatial import set_pose, set_xyz
from olnt_ros.scene import Track
from olnt_ros.site.measurement import FloorMeasurement
from olnt_ros.trackers import State

CANVAS_FRAME = "olnt_canvas"  # RViz draws markers in its own Fixed Frame without a transform
CANVAS_WIDTH, CANVAS_HEIGHT = 10.0, 7.5
LAYER = 0.04  # apart enough for the depth buffer of RViz's top-down view

_TRAIL_STEP = 0.1  # seconds
_TRAIL_POINTS = 30
_TEXT_HEIGHT = 0.22


class Canvas(NamedTuple):
    """An image of this size, centred on the x-y plane and upright when seen from above."""

    width: int
    height: int

    @classmethod
    def of(cls, picture: Picture) -> "Canvas":
        return cls(picture.frame.shape[1], picture.frame.shape[0])

    @property
    def scale(self) -> float:
        return min(CANVAS_WIDTH / self.width, CANVAS_HEIGHT / self.height)

    def point(self, x: float, y: float, z: float = LAYER) -> Point:
        scale = self.scale
        return Point(x=float(x - self.width / 2) * scale, y=float(self.height / 2 - y) * scale, z=z)

    def pixel(self, point: Point) -> tuple[float, float]:
        return self.width / 2 + point.x / self.scale, self.height / 2 - point.y / self.scale


def canvas_header(picture: Picture) -> Header:
    return Header(stamp=picture.header.stamp, frame_id=CANVAS_FRAME)


def marker(
    header: Header, ns: str, number: int, kind: int, scale: Iterable[float], **fields: Any
) -> Marker:
    made = Marker(header=header, ns=ns, id=number, type=kind, **fields)
    set_xyz(made.scale, scale)
    return made


def delete_all(header: Header) -> Marker:
    return Marker(header=header, action=Marker.DELETEALL)


class TrackMarkers:
    """Remembers the trails. Each message replaces the whole of the last."""

    def __init__(self) -> None:
        self._trails: dict[int, deque[tuple[float, Point]]] = {}

    def message(
        self,
        picture: Picture,
        tracks: list[Track],
        metric: Header,
        objects: list[tuple[Track, Object3D]],
    ) -> MarkerArray:
        """`metric` is the header of the `objects`."""
        header, canvas = canvas_header(picture), Canvas.of(picture)
        self._trails = {
            track.number: self._trails.get(track.number, deque(maxlen=_TRAIL_POINTS))
            for track in tracks
        }
        markers = [delete_all(header)]
        for track in tracks:
            markers += _flat(header, canvas, track, self._trail(track, canvas, picture.time))
        for track, found in objects:
            markers += _box_3d(metric, track, found)
        return MarkerArray(markers=markers)

    def _trail(self, track: Track, canvas: Canvas, now: float) -> list[Point]:
        trail = self._trails[track.number]
        while trail and not 0 <= now - trail[0][0] <= _TRAIL_POINTS * _TRAIL_STEP:
            trail.popleft()
        points = [point for _, point in trail]
        if track.placed:
            points.append(canvas.point(*track.box.centre))
            if not trail or now - trail[-1][0] >= _TRAIL_STEP:
                trail.append((now, points[-1]))
        return points


def _flat(header: Header, canvas: Canvas, track: Track, trail: list[Point]) -> list[Marker]:
    number, colour = track.number, _colour(track.number, 1.0 if track.placed else 0.35)
    x, y, w, h = track.box
    corners = [canvas.point(x + w * u, y + h * v) for u, v in ((0, 0), (1, 0), (1, 1), (0, 1))]
    line = {"kind": Marker.LINE_STRIP, "color": colour}
    top = canvas.point(x + w / 2, y)
    above = top.x, top.y + _TEXT_HEIGHT, top.z
    markers = [
        marker(header, "boxes", number, scale=(0.03, 1, 1), points=[*corners, corners[0]], **line),
        _label(header, "labels", number, _caption(track), colour, above, _TEXT_HEIGHT),
    ]
    if len(trail) > 1:
        markers.append(marker(header, "trails", number, scale=(0.02, 1, 1), points=trail, **line))
    return markers


def _box_3d(header: Header, track: Track, found: Object3D) -> list[Marker]:
    number, upwards = track.number, found.top - found.centre
    cube = marker(header, "boxes_3d", number, Marker.CUBE, found.size, color=_colour(number, 0.5))
    set_pose(cube.pose, found.centre, found.orientation)
    above = found.top + 0.15 * upwards / abs(upwards).max()
    return [
        cube,
        _label(header, "labels_3d", number, _caption(track), _colour(number, 1.0), above, 0.1),
    ]


def floor_markers(
    header: Header,
    number: int,
    measured: FloorMeasurement,
    size: tuple[float, float, float],
    velocity: tuple[float, float] | None,
) -> list[Marker]:
    """A cylinder, its label, and an arrow to where it will be in a second."""
    (id_, x, y, _, label), (width, depth, height), colour = measured, size, _colour(number, 0.8)
    height = max(height, width / 10)  # RViz complains of a scale of zero
    body = marker(header, "bodies", number, Marker.CYLINDER, (width, depth, height), color=colour)
    set_xyz(body.pose.position, (x, y, height / 2))
    text = ":".join(filter(None, (id_, label)))
    text += f"\n{math.hypot(*velocity):.1f} m/s" if velocity else ""
    tag = _label(header, "labels", number, text, colour, (x, y, height + width), width / 2)
    if not velocity or math.hypot(*velocity) < width / 2:
        return [body, tag]
    ends = [Point(x=x, y=y), Point(x=x + velocity[0], y=y + velocity[1])]
    scale = width / 8, width / 4, width / 4  # the shaft, then the head's width and length
    arrow = marker(header, "velocities", number, Marker.ARROW, scale, points=ends, color=colour)
    return [body, tag, arrow]


def _caption(track: Track) -> str:
    text = ":".join(filter(None, (track.id, track.label)))
    return text if track.state is State.TRACKED else f"{text}\n{track.state}"


def _label(
    header: Header, ns: str, number: int, text: str, colour: ColorRGBA, place: Any, height: float
) -> Marker:
    scale = height / 3, 1, height  # x is the width of a space
    label = marker(header, ns, number, Marker.TEXT_VIEW_FACING, scale, text=text, color=colour)
    set_xyz(label.pose.position, place)
    return label


def _colour(number: int, alpha: float) -> ColorRGBA:
    blue, green, red = track_colour(number)
    return ColorRGBA(r=red / 255, g=green / 255, b=blue / 255, a=alpha)
