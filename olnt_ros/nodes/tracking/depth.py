"""The tracker's `depth`, and what it says of each track."""

from typing import Any

from olnt_ros.boxes import Box
from olnt_ros.errors import InputError
from olnt_ros.frames import frame_size
from olnt_ros.geometry.depth import Depths, Silhouette, sample_depths, silhouette
from olnt_ros.io.images.depth import decode_depth
from olnt_ros.io.stamps import nearest
from olnt_ros.maps import PlacedMap
from olnt_ros.nodes.support.base import CameraNode
from olnt_ros.nodes.support.feed import Picture
from olnt_ros.nodes.support.topics import image_routes
from olnt_ros.scene import Scene, Track
from olnt_ros.settings.nodes import TrackerNodeSettings

FURTHEST = 0.15  # seconds between an image and a depth that may be used for it

_KEPT = 8  # depth images, still encoded
_SAME_MOMENT = 0.01  # seconds; no later depth image will be much nearer than this
_SILHOUETTE_LASTS = 0.2  # seconds; a fresh one costs as much as tracking its object
_ASPECT_TOLERANCE = 0.02  # between the aspect ratios of the image and of aligned depth


class DepthInput:
    def __init__(self, node: CameraNode[TrackerNodeSettings]) -> None:
        self._feed = node.feed
        routes = image_routes(node, "depth", "compressedDepth", node.settings.depth_transport)
        self.input = node.add_input("depth", routes, self._take, depth=5)
        self.reset()

    def reset(self) -> None:
        self._recent: list[tuple[float, Any]] = []
        self._silhouettes: dict[int, tuple[float, Silhouette]] = {}  # with the time of each

    @property
    def known_until(self) -> float | None:
        """The time of the last frame whose depth has come, if any has."""
        return self._recent[-1][0] + _SAME_MOMENT if self._recent else None

    def depths(
        self, picture: Picture, scene: Scene, tracks: list[Track]
    ) -> dict[int, Depths | None]:
        """By track number."""
        depth = self._depth_for(picture)
        self._silhouettes = kept = {
            t.number: self._silhouette(t, scene, picture.time) for t in tracks
        }
        return {t.number: sample_depths(depth, kept[t.number][1], t.box) for t in tracks}

    def _silhouette(self, track: Track, scene: Scene, now: float) -> tuple[float, Silhouette]:
        kept = self._silhouettes.get(track.number)
        if kept and 0 < now - kept[0] < _SILHOUETTE_LASTS:
            return kept
        return now, silhouette(scene.track_map(track.id), track.box)

    def _depth_for(self, picture: Picture) -> PlacedMap:
        # Without stamps, a depth image has the time of the frame that came before it.
        reach = FURTHEST if picture.stamp else 1.0
        index = int(nearest([time for time, _ in self._recent], picture.time, reach))
        if index < 0:
            gap = abs(self._recent[-1][0] - picture.time)
            raise InputError(
                f"the latest depth is {gap:.2f} s from the image: stamp both by one clock"
            )
        del self._recent[:index]  # no later image needs them, and at 4K each is 17 MB
        message = self._recent[0][1]
        ours, theirs = (item.header.frame_id.lstrip("/") for item in (picture, message))
        if ours and theirs and ours != theirs:
            raise InputError(
                f"depth is in the frame {theirs!r} and the image in {ours!r}: "
                "use the depth that is aligned to the image, under the image's frame_id"
            )
        values = decode_depth(message)
        (rows, columns), (width, height) = values.shape, frame_size(picture.frame)
        if abs(columns * height / (rows * width) - 1) > _ASPECT_TOLERANCE:
            raise InputError(
                f"depth is {columns}x{rows} and the image {width}x{height}: "
                "use the depth that is aligned to the image"
            )
        return PlacedMap(values, Box(0, 0, width, height))

    def _take(self, message: Any) -> None:
        self._recent = [*self._recent, (self._feed.time_of(message), message)][-_KEPT:]
