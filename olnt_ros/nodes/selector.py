"""The `selector` node: a person's drags and clicks in, `initial_box` and `drop_track` out."""

import math
import time
from typing import Any, NamedTuple

import cv2
import vision_msgs.msg
from geometry_msgs.msg import Point, PointStamped
from sensor_msgs.msg import Image
from std_msgs.msg import String
from visualization_msgs.msg import InteractiveMarkerFeedback, InteractiveMarkerUpdate, MarkerArray
from visualization_msgs.srv import GetInteractiveMarkers

from olnt_ros.boxes import Box, Detection, checked_box
from olnt_ros.drawing import bgr_copy, draw_box
from olnt_ros.errors import InputError
from olnt_ros.io.messages import detection_message
from olnt_ros.msg import TrackStateArray
from olnt_ros.nodes.support.base import CameraNode
from olnt_ros.nodes.support.feed import Picture
from olnt_ros.nodes.support.process import run
from olnt_ros.nodes.support.topics import image_message
from olnt_ros.nodes.viz.markers import CANVAS_FRAME, Canvas
from olnt_ros.nodes.viz.selector_surface import Surface, pad
from olnt_ros.settings.nodes import SelectorSettings

Pixel = tuple[float, float]

_PERIOD = 0.1  # seconds between images for the viewers
_REPEAT = 1.0  # an unchanged image is sent again this often, for a viewer that starts late
_PATIENCE = 8.0  # for the second corner; the tracker keeps ten seconds of frames
_CLICK = 0.006  # of the image's diagonal: corners this close together are one click
_YELLOW = (0, 255, 255)


class Corner(NamedTuple):
    """The first of a box's two, with what the person saw then."""

    pixel: Pixel
    picture: Picture
    tracks: dict[str, Box]
    deadline: float


class SelectorNode(CameraNode[SelectorSettings]):
    def __init__(self, **options: Any) -> None:
        super().__init__("selector", SelectorSettings(), **options)
        self._boxes = self.add_output("initial_box", vision_msgs.msg.Detection2D)
        self._drops = self.add_output("drop_track", String)
        self._view = self.add_output("~/view", Image, depth=2)
        self._surfaces = self.add_output("~/surface", MarkerArray, depth=5)
        self._surface = Surface()
        self.add_input("track_states", TrackStateArray, self._take_tracks, depth=1)

        # An interactive marker server, and the topics on which viewers publish clicks.
        self.create_service(GetInteractiveMarkers, "~/get_interactive_markers", _serve_pad)
        self.add_output("~/update", InteractiveMarkerUpdate)
        self.add_input("~/feedback", InteractiveMarkerFeedback, self._take_feedback)
        self.add_input("clicked_point", PointStamped, self._take_canvas_click)
        self.add_input("foxglove/cursor/click", PointStamped, lambda m: self._take_click(m.point))
        for topic in ("image", "annotated", "~/view"):  # rqt_image_view names its topic so
            self.add_input(f"{self.resolve_topic_name(topic)}_mouse_left", Point, self._take_click)

        self.create_timer(_PERIOD, self._show, clock=self.steady_clock)
        self.reset()

    def reset(self) -> None:
        self._latest: Picture | None = None
        self._shown: Picture | None = None
        self._corner: Corner | None = None
        self._tracks: dict[str, Box] = {}
        self._repeat_at = 0.0

    def on_picture(self, picture: Picture) -> None:
        if self._latest and Canvas.of(self._latest) != Canvas.of(picture):
            self.reset()
        self._latest = picture
        self.finished(picture, time.perf_counter())

    def _take_tracks(self, message: TrackStateArray) -> None:
        boxes = {track.id: track.box for track in message.tracks}
        self._tracks = {
            name: Box.around(box.center.position.x, box.center.position.y, box.size_x, box.size_y)
            for name, box in boxes.items()
        }

    def _take_feedback(self, message: InteractiveMarkerFeedback) -> None:
        if message.event_type not in (message.MOUSE_DOWN, message.MOUSE_UP) or not self._latest:
            return
        pixel = Canvas.of(self._latest).pixel(message.mouse_point)
        if not message.mouse_point_valid:
            self._corner = None
            self.refuse("the drag left the canvas: keep it on the image or just beside it")
        elif message.event_type == message.MOUSE_DOWN:
            self._begin(pixel, self._shown or self._latest)
        elif self._corner:
            self._end(self._corner, pixel)

    def _take_canvas_click(self, message: PointStamped) -> None:
        # Publish Point is used on maps too, and those clicks are not for us.
        if message.header.frame_id.lstrip("/") == CANVAS_FRAME and self._latest:
            self._click(Canvas.of(self._latest).pixel(message.point), self._shown or self._latest)

    def _take_click(self, point: Point) -> None:
        seen = self._shown if self._view.connected else None
        if picture := seen or self._latest:
            self._click((point.x, point.y), picture)

    def _click(self, pixel: Pixel, picture: Picture) -> None:
        if self._corner:
            self._end(self._corner, pixel)
        else:
            self._begin(pixel, picture)

    def _begin(self, pixel: Pixel, picture: Picture) -> None:
        if all(map(math.isfinite, pixel)):
            self._corner = Corner(pixel, picture, self._tracks, time.monotonic() + _PATIENCE)
            self._repeat_at = 0.0

    def _end(self, corner: Corner, pixel: Pixel) -> None:
        self._corner, self._repeat_at = None, 0.0
        canvas = Canvas.of(corner.picture)
        if math.dist(corner.pixel, pixel) <= max(_CLICK * math.hypot(*canvas), 2.0):
            self._drop(corner)
            return
        (x, y), (u, v) = corner.pixel, pixel
        try:
            box = checked_box((min(x, u), min(y, v), abs(u - x), abs(v - y)), *canvas)
        except InputError as error:
            self.refuse(f"refused a drawn box: {error}")
            return
        header, name = corner.picture.header, self.settings.track_name
        self._boxes.publish(detection_message(vision_msgs.msg, header, Detection(box), name))

    def _drop(self, corner: Corner) -> None:
        x, y = corner.pixel
        hit = [
            (box.area, name)
            for name, box in corner.tracks.items()
            if 0 <= x - box.x <= box.w and 0 <= y - box.y <= box.h
        ]
        if hit:  # the smallest, since a larger one can be clicked elsewhere
            self._drops.publish(String(data=min(hit)[1]))

    def _show(self) -> None:
        """Send the viewers the latest image or, while a box is being drawn, that box's image."""
        now = time.monotonic()
        if self._corner and now > self._corner.deadline:
            self._corner, self._repeat_at = None, 0.0
            self.refuse(f"no second corner came within {_PATIENCE:g} s: draw the box again")
        corner = self._corner
        picture = corner.picture if corner else self._latest
        if not (self.active and picture and (self._surfaces.connected or self._view.connected)):
            self._shown = None
            return
        if picture is self._shown and now < self._repeat_at:
            return
        self._shown, self._repeat_at = picture, now + _REPEAT
        frame = bgr_copy(picture.frame)
        if corner:
            size = max(frame.shape)
            x, y = (round(min(max(value, -size), 2 * size)) for value in corner.pixel)
            cv2.drawMarker(frame, (x, y), _YELLOW, cv2.MARKER_CROSS, size // 16, 1 + size // 800)
        if self._surfaces.connected:
            self._surfaces.publish(self._surface.message(picture, frame))
        if self._view.connected:  # RViz draws the tracks from `markers`; other viewers cannot
            for name, box in (corner.tracks if corner else self._tracks).items():
                draw_box(frame, box, _YELLOW, name)
            self._view.publish(image_message(picture.header, frame))


def _serve_pad(_: Any, response: GetInteractiveMarkers.Response) -> GetInteractiveMarkers.Response:
    response.markers = [pad()]
    return response


def main() -> None:
    run(lambda: [SelectorNode()])
