"""A camera's calibration, from a bag or from the file that ROS's camera_calibration writes."""

import logging
from pathlib import Path
from types import SimpleNamespace

import yaml

from olnt_ros.errors import InputError
from olnt_ros.geometry.lens import Lens

_LARGEST = 100_000  # bytes
_MATRICES = {"k": "camera_matrix", "d": "distortion_coefficients", "p": "projection_matrix"}

_log = logging.getLogger(__name__)


def lens_from_file(path: Path, rectified: bool) -> Lens:
    try:
        with path.open("rb") as file:
            tree = yaml.safe_load(file.read(_LARGEST))
        info = SimpleNamespace(
            width=float(tree["image_width"]),
            height=float(tree["image_height"]),
            distortion_model=str(tree.get("distortion_model", "plumb_bob")),
            roi=SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0),
            **{field: list(map(float, tree[key]["data"])) for field, key in _MATRICES.items()},
        )
        return Lens.from_info(info, rectified)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (yaml.YAMLError, LookupError, TypeError, ValueError, RecursionError):
        raise InputError(
            f"{path} is not a calibration: give the YAML file of camera_calibration, with "
            f"image_width, image_height, {', '.join(_MATRICES.values())}"
        ) from None


def lens_from_bag(path: Path, image_topic: str, rectified: bool) -> Lens | None:
    """From the `camera_info` beside the image topic, where the tracker node finds it too."""
    from olnt_ros.io.bags.bag import Bag  # only bags need rosbags

    bag = Bag(path)
    folder, slash, _ = image_topic.removesuffix("/compressed").removesuffix("/zstd").rpartition("/")
    topic = f"{folder}{slash}camera_info"
    if topic not in bag.topics("sensor_msgs/msg/CameraInfo"):
        return None
    message = next((entry.message for entry in bag.read(topic) if entry.message), None)
    if message is None:
        return None
    fields = {name.lower(): value for name, value in vars(message).items()}  # ROS 1 has K, D and P
    try:
        return Lens.from_info(SimpleNamespace(**fields), rectified)
    except InputError as error:
        _log.warning("the floor is placed without undistorting, since on %s %s", topic, error)
        return None
