"""The tracker's `camera_info` and `depth`, and what they say of each track."""

from collections import deque
from typing import Any

from sensor_msgs.msg import CameraInfo

from olnt_ros.boxes import Box
from olnt_ros.errors import InputError
from olnt_ros.frames import frame_size
from olnt_ros.geometry.depth import Distance, Silhouette, object_distance, silhouette
from olnt_ros.geometry.lens import Lens
from olnt_ros.geometry.placing import Placement, Placer
from olnt_ros.io.depth import decode_depth
from olnt_ros.maps import PlacedMap
from olnt_ros.nodes.base import CameraNode
from olnt_ros.nodes.feed import Picture, stamp_of
from olnt_ros.nodes.pairing import Pace
from olnt_ros.nodes.topics import Route, image_routes
from olnt_ros.scene import Scene, Track
from olnt_ros.settings.nodes import TrackerNodeSettings
from olnt_ros.trackers import State

_KEPT = 8  # depth images, still encoded
_SAME_MOMENT = 0.01  # seconds; no later depth image will be much nearer than this
_FURTHEST = 0.15  # seconds between an image and a depth image that may be used for it
_SHAPE_LASTS = 0.2  # seconds; a fresh silhouette costs more than tracking its object does
_ASPECT_TOLERANCE = 0.02  # between the aspect ratios of the image and of aligned depth


class DepthInputs:
    def __init__(self, node: CameraNode[TrackerNodeSettings], pace: Pace) -> None:
        self._node, self._pace = node, pace
        routes = image_routes(node, "depth", "compressedDepth", node.settings.depth_transport)
        self.images = node.add_input("depth", routes, self._take_depth, depth=5)
        self._infos = node.add_input(
            "camera_info", _info_routes(node), self._take_info, depth=1, latched=True
        )
        self.info: CameraInfo | None = None
        self.verdict = "not asked for: nobody listens to track_states, tracks_3d or markers"
        self.reset()

    def reset(self) -> None:
        self._recent: deque[Any] = deque(maxlen=_KEPT)
        self._placer = Placer()
        self._shapes: dict[int, tuple[float, Silhouette]] = {}  # with the time of each

    def place(self, picture: Picture, scene: Scene, tracks: list[Track]) -> dict[int, Placement]:
        """By track number, as far as it is known. `verdict` says why not."""
        if self.info is None:
            self.verdict = f"off: no camera_info on {self._infos.route.topic}"
            return {}
        size = frame_size(picture.frame)
        try:
            lens = Lens.from_info(self.info, self._node.settings.rectified)
        except InputError as error:
            self._fail(error)
            return {}
        try:
            distances = self._distances(picture, size, scene, tracks)
        except InputError as error:
            self._fail(error)
            distances = {}
        boxes = {track.number: track.box for track in tracks if track.placed}
        return self._placer.place(lens, size, boxes, distances, picture.time)

    def _distances(
        self, picture: Picture, size: tuple[int, int], scene: Scene, tracks: list[Track]
    ) -> dict[int, Distance | None]:
        if not self._recent:
            self.verdict = f"bearings only: no depth on {self.images.route.topic}"
            return {}
        # A hidden object's box holds the depth of whatever hides it.
        seen = [track for track in tracks if track.state is State.TRACKED]
        depth = self._nearest(picture.stamp, size)
        self._shapes = {track.number: self._shape(track, scene, picture.time) for track in seen}
        distances = {
            track.number: object_distance(depth, self._shapes[track.number][1], track.box)
            for track in seen
        }
        holes = [track.id for track in seen if distances[track.number] is None]
        self.verdict = f"no depth on track {', '.join(holes)}" if holes else "on"
        return distances

    def _shape(self, track: Track, scene: Scene, now: float) -> tuple[float, Silhouette]:
        kept = self._shapes.get(track.number)
        if kept and 0 < now - kept[0] < _SHAPE_LASTS:
            return kept
        return now, silhouette(scene.track_map(track.id), track.box)

    def _nearest(self, stamp: float, size: tuple[int, int]) -> PlacedMap:
        message = min(reversed(self._recent), key=lambda message: abs(stamp_of(message) - stamp))
        if (gap := abs(stamp_of(message) - stamp)) > _FURTHEST:
            raise InputError(
                f"the nearest depth is {gap:.2f} s from the image: stamp both by one clock"
            )
        values = decode_depth(message)
        (rows, columns), (width, height) = values.shape, size
        if abs(columns * height / (rows * width) - 1) > _ASPECT_TOLERANCE:
            raise InputError(
                f"depth is {columns}x{rows} and the image {width}x{height}: "
                "use the depth that is aligned to the image"
            )
        return PlacedMap(values, Box(0, 0, width, height))

    def _fail(self, error: InputError) -> None:
        self.verdict = f"off: {error}"
        if self.images.connected:  # an uncalibrated camera with no depth is nothing to warn of
            self._node.problems.report("3D", f"no positions in metres: {error}")

    def _take_info(self, message: CameraInfo) -> None:
        self.info = message

    def _take_depth(self, message: Any) -> None:
        self._recent.append(message)
        self.announce()

    def announce(self) -> None:
        """Tell the pairing up to which frame the depth has come."""
        if self._recent:
            self._pace.answer(self._node.feed.time_of(self._recent[-1]) + _SAME_MOMENT)


def _info_routes(node: CameraNode) -> list[Route]:
    """Unless it is remapped, `camera_info` lies beside the image, as image_transport has it."""
    named = node.resolve_topic_name("camera_info")
    camera = node.resolve_topic_name("image").removesuffix("/compressed").rpartition("/")[0]
    remapped = named != node.resolve_topic_name("camera_info", only_expand=True)
    topics = [named] if remapped else [f"{camera}/camera_info", named]
    return [Route(topic, CameraInfo) for topic in dict.fromkeys(topics)]
