"""Settings that matter only on ROS."""

from dataclasses import dataclass

from olnt_ros.errors import InputError
from olnt_ros.settings.definition import Settings, setting
from olnt_ros.settings.detector import DetectorSettings
from olnt_ros.settings.outside import OutsideDetectorSettings
from olnt_ros.settings.site import MergingSettings, SiteSettings
from olnt_ros.settings.tracker import TrackerSettings

# The settings that a running node cannot change.
READ_ONLY = frozenset({"autostart", "image_transport", "depth_transport", "events_file", "cameras"})


@dataclass(frozen=True)
class LifecycleSettings(Settings):
    autostart: bool = setting(
        True, "Configure and activate at once. If false, wait for a lifecycle manager."
    )


@dataclass(frozen=True)
class NodeSettings(LifecycleSettings):
    image_transport: str = setting(
        "auto",
        "Read `image`, or `image/compressed`. With auto, the first that has a publisher.",
        choices=("auto", "raw", "compressed"),
    )


@dataclass(frozen=True)
class DetectorNodeSettings(NodeSettings, DetectorSettings):
    pass


@dataclass(frozen=True)
class TrackerNodeSettings(NodeSettings, SiteSettings, OutsideDetectorSettings, TrackerSettings):
    max_wait: float = setting(
        0.1,
        "The longest that an image waits for its detections, its depth and its TF.",
        unit="s",
        limits=(0, 600),
    )
    depth_transport: str = setting(
        "auto",
        "Read `depth`, or `depth/compressedDepth`. With auto, the first that has a publisher.",
        choices=("auto", "raw", "compressedDepth"),
    )
    events_file: str = setting("", "A CSV file to add each event to, as `--events` writes them.")
    rectified: bool = setting(
        False, "The image is rectified: use the projection in `camera_info`, without distortion."
    )
    target_frame: str = setting(
        "",
        "A fixed TF frame with z up, such as 'odom', in which to filter and publish positions. "
        "Empty means the camera's own, with no TF.",
    )
    on_floor: bool = setting(
        False,
        "Objects stand on the plane z = 0 of `target_frame`, which gives positions without depth.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.on_floor and not self.target_frame.lstrip("/"):
            raise InputError("on_floor needs a frame on the floor: set target_frame first")


@dataclass(frozen=True)
class SelectorSettings(NodeSettings):
    track_name: str = setting(
        "", "The id that a drawn box gets, so that each moves that one track. Empty numbers them."
    )


@dataclass(frozen=True)
class MergerSettings(LifecycleSettings, MergingSettings):
    cameras: str = setting(
        "",
        "The trackers' namespaces, separated by commas. Empty finds every `tracks_3d` below the "
        "merger's own namespace.",
    )
    floor_frame: str = setting("floor", "Tracks in any other frame are left out.")
    rate: float = setting(
        10.0,
        "The most results for each second of the cameras' stamps.",
        unit="Hz",
        limits=(1, 1000),
    )


@dataclass(frozen=True)
class CameraSettings(Settings):
    source: str = setting(
        "",
        "A video, a folder of images, a bag, a webcam's number or a stream's address. "
        "Empty plays a rendered scene.",
    )
    topic: str = setting("", "The bag's image topic, if it has several.")
    detections_topic: str = setting("", "A topic of the bag to publish as `detections`.")
    rate: float = setting(
        0.0,
        "The highest speed, as a multiple of real time. 0 is as fast as the nodes go.",
        limits=(0, 1000),
    )
    out: str = setting("", "Write the tracks to this MOTChallenge text file.")
    out_bag: str = setting("", "Write the tracks to this bag folder.")
    video: str = setting("", "Write `annotated` to this video file.")
