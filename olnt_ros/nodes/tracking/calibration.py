"""The tracker's `camera_info`."""

from sensor_msgs.msg import CameraInfo

from olnt_ros.errors import InputError
from olnt_ros.geometry.lens import Lens
from olnt_ros.nodes.support.base import CameraNode
from olnt_ros.nodes.support.topics import Route


class Calibration:
    """`lens` stays the same object while the calibration does. If it is None, `fault` says why."""

    def __init__(self, node: CameraNode) -> None:
        self._topic = node.add_input(
            "camera_info", _routes(node), self._take, depth=1, latched=True
        )
        self._info: CameraInfo | None = None
        self._values: object = None
        self._rectified = False
        self._refusal = ""
        self.lens: Lens | None = None

    @property
    def fault(self) -> str:
        return self._refusal or f"no camera_info on {self._topic.route.topic}"

    def configure(self, rectified: bool) -> None:
        self._rectified = rectified
        if self._info:
            self._take(self._info)

    def _take(self, info: CameraInfo) -> None:
        """Most cameras send the same calibration with every image."""
        matrices = map(bytes, (info.d, info.k, info.p))
        values = (
            self._rectified,
            info.width,
            info.height,
            info.roi,
            info.distortion_model,
            *matrices,
        )
        if values != self._values:
            self._info, self._values = info, values
            try:
                self.lens = Lens.from_info(info, self._rectified)
            except InputError as error:
                self.lens, self._refusal = None, str(error)


def _routes(node: CameraNode) -> list[Route]:
    """Unless it is remapped, `camera_info` lies beside the image, as image_transport has it."""
    named = node.resolve_topic_name("camera_info")
    camera = node.resolve_topic_name("image").removesuffix("/compressed").rpartition("/")[0]
    remapped = named != node.resolve_topic_name("camera_info", only_expand=True)
    topics = [named] if remapped else [f"{camera}/camera_info", named]
    return [Route(topic, CameraInfo) for topic in dict.fromkeys(topics)]
