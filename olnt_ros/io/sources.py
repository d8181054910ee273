"""Frames from a video, a folder of images or a bag."""

from pathlib import Path

from olnt_ros.errors import InputError
from olnt_ros.io.folders import FolderSource
from olnt_ros.io.records import Source
from olnt_ros.io.video import VideoSource

_BAG_ENDINGS = (".bag", ".bag.active", ".mcap", ".db3", ".zstd", "metadata.yaml")


def is_bag(path: Path) -> bool:
    if path.is_dir():
        # A ROS 1 bag is a single file, so one that lies among images does not count.
        return any(is_bag(f) for f in path.iterdir() if f.is_file() and f.suffix != ".bag")
    return path.name.lower().endswith(_BAG_ENDINGS)


def open_source(
    path: str | Path,
    topic: str | None = None,
    fps: float | None = None,
    detections_topic: str | None = None,
) -> Source:
    """`fps` replaces the source's own times; the topics apply to a bag."""
    path = Path(path)
    if fps is not None and not 0.01 <= fps <= 10_000:
        raise InputError(f"fps is {fps:g}: give 0.01 to 10000 frames a second")
    if not path.exists():
        raise InputError(f"{path} does not exist: give a video, a folder of images or a bag")
    if is_bag(path):
        from olnt_ros.io.bag_source import BagSource  # only bags need rosbags

        return BagSource(path, topic, fps, detections_topic)
    if topic or detections_topic:
        raise InputError(f"{path} is not a bag, so it has no topic {topic or detections_topic}")
    return FolderSource(path, fps) if path.is_dir() else VideoSource(path, fps)
