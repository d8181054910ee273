"""What lets a person draw on the image in stock RViz2, whose Image display takes no clicks.

The image is a textured marker in the 3D view. Over it lies a clear interactive marker, the pad, for
which RViz reports where the left button goes down and where it comes up.
"""

from array import array
from typing import Any

import cv2
import numpy as np
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import (
    InteractiveMarker,
    InteractiveMarkerControl,
    Marker,
    MarkerArray,
    UVCoordinate,
)

from olnt_ros.frames import Frame
from olnt_ros.nodes.support.feed import Picture
from olnt_ros.nodes.viz.markers import (
    CANVAS_FRAME,
    CANVAS_HEIGHT,
    CANVAS_WIDTH,
    LAYER,
    Canvas,
    canvas_header,
    delete_all,
    marker,
)

_LONGEST_SIDE = 1280
_IDS = 5  # RViz may skip three messages in a row; each further id costs it 8 kB a second
_MARGIN = 2.0  # so that a drag may start or end beside the image
# Two triangles, anticlockwise from above: RViz lights a texture, and only from the front.
_CORNERS = ((0.0, 0.0), (0.0, 1.0), (1.0, 1.0), (0.0, 0.0), (1.0, 1.0), (1.0, 0.0))


def pad() -> InteractiveMarker:
    """It fits any image and lies above every other marker, so it never needs an update."""
    size = CANVAS_WIDTH + _MARGIN, CANVAS_HEIGHT + _MARGIN, LAYER / 4
    sheet = marker(Header(), "", 0, Marker.CUBE, size, color=ColorRGBA(a=0.01))
    sheet.pose.position.z = 2 * LAYER
    button = InteractiveMarkerControl(
        name="draw",
        description="Drag a box to track an object; click a track to drop it.",
        interaction_mode=InteractiveMarkerControl.BUTTON,
        always_visible=True,
        markers=[sheet],
    )
    header = Header(frame_id=CANVAS_FRAME)
    return InteractiveMarker(header=header, name="pad", scale=1.0, controls=[button])


class Surface:
    def __init__(self) -> None:
        self._id = 0

    def message(self, picture: Picture, frame: Frame) -> MarkerArray:
        """Replace the image by `frame`, which is the picture with whatever is drawn on it.

        RViz stacks the textures of a marker that is sent again, so each image is a new marker. It
        frees a texture only when one replaces it, so the old marker first gets a single pixel. A
        slow RViz skips messages, so the old marker may have any of the other ids.
        """
        self._id = (self._id + 1) % _IDS
        pixel = np.zeros((1, 1, 3), np.uint8)
        old = [_textured(picture, number, pixel) for number in range(_IDS) if number != self._id]
        new = _textured(picture, self._id, frame)
        return MarkerArray(markers=[*old, delete_all(new.header), new])


def _textured(picture: Picture, number: int, frame: Any) -> Marker:
    if (scale := _LONGEST_SIDE / max(frame.shape)) < 1:
        frame = cv2.resize(frame, None, fx=scale, fy=scale)
    jpeg = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
    canvas = Canvas.of(picture)
    return marker(
        canvas_header(picture),
        "image",
        number,
        Marker.TRIANGLE_LIST,
        (1, 1, 1),
        color=ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0),
        points=[canvas.point(u * canvas.width, v * canvas.height, 0.0) for u, v in _CORNERS],
        uv_coordinates=[UVCoordinate(u=u, v=v) for u, v in _CORNERS],
        texture_resource="embedded://image.jpeg",
        texture=CompressedImage(format="jpeg", data=array("B", jpeg.tobytes())),
    )
