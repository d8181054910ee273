"""Frames from a video, a folder of images or a bag."""

import contextlib
import glob
from pathlib import Path

from olnt_ros.errors import InputError
from olnt_ros.io.images.folders import INNER_FOLDERS, FolderSource, images_in
from olnt_ros.io.records import Source
from olnt_ros.io.video import VideoSource

_BAG_ENDINGS = (".bag", ".bag.active", ".mcap", ".db3", ".zstd", "metadata.yaml")


def is_bag(path: Path) -> bool:
    if path.is_dir():
        kinds = {file.suffix for file in path.iterdir() if file.name.endswith(_BAG_ENDINGS)}
        # Images may lie beside the ROS 1 bag that they came from, or a metadata.yaml of their own.
        return bool(kinds - {".bag", ".yaml"}) or (bool(kinds) and not images_in(path))
    return path.name.endswith(_BAG_ENDINGS)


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
    if path.is_fifo():
        raise InputError(f"{path} is a pipe, which can be read only once: save it to a file")
    if is_bag(path):
        from olnt_ros.io.bags.source import BagSource  # only bags need rosbags

        return BagSource(path, topic, fps, detections_topic)
    if topic or detections_topic:
        raise InputError(f"{path} is not a bag, so it has no topic {topic or detections_topic}")
    return FolderSource(path, fps) if path.is_dir() else VideoSource(path, fps)


def source_beside(labels: Path) -> Source | None:
    """The frames that data sets keep with a label file: one video, or a folder of images."""
    folder = labels.parent.parent if labels.parent.name == "gt" else labels.parent
    videos = [*folder.glob("video.*"), *folder.glob(f"{glob.escape(labels.stem)}.mp4")]
    for path in (*videos, *(folder / name for name in INNER_FOLDERS)):
        with contextlib.suppress(InputError):
            return open_source(path)
    return None
