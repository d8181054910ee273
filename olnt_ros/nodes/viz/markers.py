"""Tracks as RViz markers: flat on a canvas that needs no TF tree, and in metres where known."""

from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from olnt_ros.drawing import track_colour
from olnt_ros.geometry.placing import Solid
from olnt_ros.nodes.support.feed import Picture
from olnt_ros.nodes.tracking.spatial import pose, xyz
from olnt_ros.scene import Track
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
    made.scale.x, made.scale.y, made.scale.z = map(float, scale)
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
        solids: list[tuple[Track, Solid]],
    ) -> MarkerArray:
        """`metric` is the header of the solids."""
        header, canvas = canvas_header(picture), Canvas.of(picture)
        self._trails = {
            track.number: self._trails.get(track.number, deque(maxlen=_TRAIL_POINTS))
            for track in tracks
        }
        markers = [delete_all(header)]
        for track in tracks:
            markers += _flat(header, canvas, track, self._trail(track, canvas, picture.time))
        for track, solid in solids:
            markers += _solid(metric, track, solid)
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
    number, colour = track.number, _colour(track, 1.0 if track.placed else 0.35)
    x, y, w, h = track.box
    corners = [canvas.point(x + w * u, y + h * v) for u, v in ((0, 0), (1, 0), (1, 1), (0, 1))]
    line = {"kind": Marker.LINE_STRIP, "color": colour}
    above = canvas.point(x + w / 2, y)
    above.y += _TEXT_HEIGHT
    markers = [
        marker(header, "boxes", number, scale=(0.03, 1, 1), points=[*corners, corners[0]], **line),
        _label(header, "labels", track, colour, above, _TEXT_HEIGHT),
    ]
    if len(trail) > 1:
        markers.append(marker(header, "trails", number, scale=(0.02, 1, 1), points=trail, **line))
    return markers


def _solid(header: Header, track: Track, solid: Solid) -> list[Marker]:
    colour = _colour(track, 0.5)
    cube = marker(header, "boxes_3d", track.number, Marker.CUBE, solid.size, color=colour)
    cube.pose = pose(solid.centre, solid.orientation)
    upwards = solid.top - solid.centre
    above = xyz(Point, solid.top + 0.15 * upwards / abs(upwards).max())
    return [cube, _label(header, "labels_3d", track, _colour(track, 1.0), above, 0.1)]


def _label(
    header: Header, ns: str, track: Track, colour: ColorRGBA, place: Point, height: float
) -> Marker:
    text = ":".join(filter(None, (track.id, track.label)))
    if track.state is not State.TRACKED:
        text += f"\n{track.state}"
    scale = height / 3, 1, height  # x is the width of a space
    label = marker(
        header, ns, track.number, Marker.TEXT_VIEW_FACING, scale, text=text, color=colour
    )
    label.pose.position = place
    return label


def _colour(track: Track, alpha: float) -> ColorRGBA:
    blue, green, red = track_colour(track.number)
    return ColorRGBA(r=red / 255, g=green / 255, b=blue / 255, a=alpha)
