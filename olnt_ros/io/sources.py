"""Frames from a video, a folder of images, a bag or a live camera."""

import contextlib
import glob
import os
from pathlib import Path

from olnt_ros.errors import InputError
from olnt_ros.io.images.folders import INNER_FOLDERS, ImageSource, images_in
from olnt_ros.io.images.stacks import is_tiff
from olnt_ros.io.live.address import live_address, without_passwords
from olnt_ros.io.live.source import LiveSource
from olnt_ros.io.records import Source, frame_range
from olnt_ros.io.video import VideoSource

_BAG_ENDINGS = (".bag", ".bag.active", ".mcap", ".db3", ".zstd", "metadata.yaml")


def is_bag(path: Path) -> bool:
    if path.is_dir():
        kinds = {file.suffix for file in path.iterdir() if file.name.endswith(_BAG_ENDINGS)}
        # Images may lie beside the ROS 1 bag that they came from, or a metadata.yaml of their own.
        return bool(kinds - {".bag", ".yaml"}) or (bool(kinds) and not images_in(path))
    return path.name.endswith(_BAG_ENDINGS)


def open_source(
    path: str | os.PathLike[str],
    topic: str | None = None,
    fps: float | None = None,
    detections_topic: str | None = None,
    *,
    start: int | None = None,
    end: int | None = None,
) -> Source:
    """`fps` replaces a recording's own times; the topics apply to a bag.

    Only the frames from `start` to `end` are given, under their own numbers.
    """
    if fps is not None and not 0.01 <= fps <= 10_000:
        raise InputError(f"fps is {fps:g}: give 0.01 to 10000 frames a second")
    numbers = frame_range(start, end)
    source: Source
    if address := live_address(path):
        if topic or fps or detections_topic:
            raise InputError(f"{address.name} is live: leave out the topic and the frame rate")
        source = LiveSource(address)
    else:
        source = _open_recording(user_path(path), topic, fps, detections_topic)
    source.numbers = numbers
    return source


def user_path(name: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111  Path's own raises for "~draft.txt"


def _open_recording(
    path: Path, topic: str | None, fps: float | None, detections_topic: str | None
) -> Source:
    if not path.exists():
        name = without_passwords(str(path), [str(path)])
        raise InputError(
            f"{name} does not exist: give a video, a folder of images, a bag, "
            "or a camera's number or whole address"
        )
    if path.is_fifo():
        raise InputError(f"{path} is a pipe, which can be read only once: save it to a file")
    if is_bag(path):
        from olnt_ros.io.bags.source import BagSource  # only bags need rosbags

        return BagSource(path, topic, fps, detections_topic)
    if topic or detections_topic:
        raise InputError(f"{path} is not a bag, so it has no topic {topic or detections_topic}")
    return ImageSource(path, fps) if path.is_dir() or is_tiff(path) else VideoSource(path, fps)


def source_beside(labels: Path) -> Source | None:
    """The frames that data sets keep with a label file: one video, or a folder of images."""
    folder = labels.parent.parent if labels.parent.name == "gt" else labels.parent
    videos = [*folder.glob("video.*"), *folder.glob(f"{glob.escape(labels.stem)}.mp4")]
    for path in (*videos, *(folder / name for name in INNER_FOLDERS)):
        with contextlib.suppress(InputError):
            return open_source(path)
    return None
