"""The `olnt` command and what it is made of: starting, decoding, drawing and scoring."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import NamedTuple

import click
import cv2
import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer

from benchmarks.tables import figure, print_table
from olnt_ros.boxes import Box
from olnt_ros.detection import MotionDetector
from olnt_ros.drawing import annotate
from olnt_ros.frames import Frame
from olnt_ros.io.bags.bag import known_types
from olnt_ros.io.bags.writer import BagWriter, header
from olnt_ros.io.images.messages import ENCODINGS, ImageDecoder, image_fields
from olnt_ros.io.records import nominal_stamp
from olnt_ros.io.sources import open_source
from olnt_ros.io.tracks import TrackWriter
from olnt_ros.io.video_writer import VideoWriter
from olnt_ros.scene import Scene, Track
from olnt_ros.synthetic import crossing_scene

SIZES = {"QVGA": (320, 240), "VGA": (640, 480), "1080p": (1920, 1080), "4K": (3840, 2160)}

_FRAMES = 60
_RAW = ("bgr8", "rgb8", "bgra8", "mono8", "mono16", "yuyv", "nv12", "bayer_rggb8", "bayer_rggb16")
# The command, and then its own peak memory: a child's ru_maxrss starts at its parent's.
_COMMAND = """
import atexit, pathlib
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text()))
from olnt_ros.cli.main import main
main()
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    rate: str  # frames a second, as the command reports it


def olnt(*arguments: object, **environment: str) -> Cost:
    start, before = time.perf_counter(), os.times()
    done = subprocess.run(
        [sys.executable, "-c", _COMMAND, *map(str, arguments)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SystemExit(done.stderr)
    wall, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])
    peak = int(done.stdout.partition("VmHWM:")[2].split()[0]) / 1024
    return Cost(wall, cpu, peak, done.stderr.partition(" frames a second")[0].rpartition(" ")[2])


def milliseconds(work: Callable[[], object]) -> str:
    times = []
    for _ in range(7):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return figure(1000 * median(times), 2)


def scene_frames(size: tuple[int, int], count: int = _FRAMES) -> list[Frame]:
    """Rendered at VGA and resized, because noise at 4K is slow to render and unlike a camera's."""
    return [cv2.resize(frame, size) for frame, _ in crossing_scene(count)]


def grid_tracks(count: int, size: tuple[int, int], shift: float = 0.0) -> list[Track]:
    cells = (Box(n % 20 / 20 + shift, n // 20 / 10, 0.04, 0.08) for n in range(count))
    return [Track(str(n), n, box.rescaled(*size)) for n, box in enumerate(cells, 1)]


def write_video(path: Path, frames: list[Frame]) -> Path:
    with VideoWriter(path, 30) as writer:
        for frame in frames:
            writer.write(frame)
    return path


def write_bag(path: Path, frames: list[Frame], storage: str, jpeg: bool = False) -> Path:
    store, name = known_types(), f"sensor_msgs/msg/{'CompressedImage' if jpeg else 'Image'}"
    with Writer(path, version=8, storage_plugin=StoragePlugin[storage]) as writer:
        topic = writer.add_connection("/image", name, typestore=store)
        for number, frame in enumerate(frames, 1):
            stamp = nominal_stamp(number, 30)
            fields = image_fields(frame) | {"data": frame.ravel()}
            if jpeg:
                fields = {"format": "jpeg", "data": cv2.imencode(".jpg", frame)[1].ravel()}
            message = store.types[name](header(stamp, "camera"), **fields)
            writer.write(topic, stamp, store.serialize_cdr(message, name))
    return path


def starting(folder: Path) -> None:
    video = write_video(folder / "short.mp4", scene_frames(SIZES["VGA"], 2))
    track = ["track", video, "--out", folder / "tracks.txt"]
    rows = [("`olnt --help`", min(olnt("--help") for _ in range(5)))]
    for name, options in (("from motion", []), ("with `--box`", ["--box", "100,100,50,50"])):
        run = partial(olnt, *track, *options, NUMBA_CACHE_DIR=str(folder / f"cache{len(rows)}"))
        rows.append((f"Two frames {name}, cold cache", run()))
        rows.append((f"Two frames {name}, warm cache", min(run() for _ in range(3))))
    table = ([name, figure(cost.wall, 2), figure(cost.cpu, 2)] for name, cost in rows)
    print_table("From start to exit", ["", "Seconds", "CPU seconds"], table)


def messages(_folder: Path) -> None:
    rows: dict[str, list[str]] = {}
    for size in SIZES.values():
        (frame,) = scene_frames(size, 1)
        work = {name: partial(ImageDecoder().decode, _raw(frame, name)) for name in _RAW}
        for name, suffix in (("JPEG", ".jpg"), ("PNG", ".png")):
            packed = SimpleNamespace(format=name, data=cv2.imencode(suffix, frame)[1].tobytes())
            work[name] = partial(ImageDecoder().decode, packed)
        work["to an Image"] = partial(image_fields, frame)
        for count in (1, 20, 200):
            work[f"annotate {count}"] = partial(annotate, frame, grid_tracks(count, size))
        for name, function in work.items():
            rows.setdefault(name, []).append(milliseconds(function))
    table = ([name, *cells] for name, cells in rows.items())
    print_table("One image, CPU ms on one thread", ["", *SIZES], table)


def _raw(frame: Frame, encoding: str) -> SimpleNamespace:
    """A message of this encoding's size. What it shows makes no difference to the time."""
    (height, width), (size, channels, _) = frame.shape[:2], ENCODINGS[encoding]
    count = height * width * channels * (3 if encoding == "nv12" else 2) // 2
    values = np.resize(frame, count).astype(f"<u{size}") + (29_000 if size == 2 else 0)
    fields = {"height": height, "width": width, "step": width * channels * size}
    return SimpleNamespace(**fields, encoding=encoding, is_bigendian=0, data=values.tobytes())


def sources(folder: Path) -> None:
    rows: dict[str, list[str]] = {}
    for size in SIZES.values():
        with TemporaryDirectory(dir=folder) as scratch:
            for name, arguments in _runs(Path(scratch), scene_frames(size)).items():
                cost = olnt(*arguments, "--out", folder / "out.txt")
                rows.setdefault(name, []).append(f"{cost.rate} ({cost.megabytes:.0f})")
            rate = _library_rate(Path(scratch, "video.mp4"))
            rows.setdefault("The library on the video, in one thread", []).append(figure(rate, 0))
    table = ([name, *cells] for name, cells in rows.items())
    print_table("Three moving objects: frames a second (peak MB)", ["", *SIZES], table)


def _library_rate(video: Path) -> float:
    """What `track` would reach if it did not read and detect ahead."""
    detector, scene = MotionDetector(), Scene()
    start = time.perf_counter()
    for frame, stamp, *_ in open_source(video):
        motion = detector.detect(frame, stamp)
        scene.update(frame, stamp, motion.detections, motion.foreground)
    return _FRAMES / (time.perf_counter() - start)


def _runs(folder: Path, frames: list[Frame]) -> dict[str, list[object]]:
    video = write_video(folder / "video.mp4", frames)
    (folder / "images").mkdir()
    for number, frame in enumerate(frames):
        cv2.imwrite(str(folder / "images" / f"{number}.jpg"), frame)
    return {
        "`detect`, video": ["detect", video],
        "`detect --masks`": ["detect", video, "--masks", folder / "masks"],
        "`track`, video": ["track", video],
        "`track`, video ten times as long": [
            "track",
            write_video(folder / "long.mp4", frames * 10),
        ],
        "`track --video`": ["track", video, "--video", folder / "annotated.mp4"],
        "`track --out-bag`": ["track", video, "--out-bag", folder / "out"],
        "`track`, JPEG folder": ["track", folder / "images"],
        "`track`, MCAP, bgr8": ["track", write_bag(folder / "a", frames, "MCAP")],
        "`track`, MCAP, JPEG": ["track", write_bag(folder / "b", frames, "MCAP", jpeg=True)],
        "`track`, SQLite, bgr8": ["track", write_bag(folder / "c", frames, "SQLITE3")],
    }


def scoring(folder: Path) -> None:
    rows = []
    tracks, truth, bag = folder / "tracks.txt", folder / "truth.txt", folder / "tracks"
    for objects, frames in ((1, 1000), (1, 10_000), (20, 1000), (20, 10_000), (200, 1000)):
        found, wanted = (grid_tracks(objects, SIZES["1080p"], shift) for shift in (0.005, 0))
        with TrackWriter(tracks) as text, TrackWriter(truth) as labels, BagWriter(bag) as topic:
            for number in range(1, frames + 1):
                text.write(number, found)
                labels.write(number, wanted)
                topic.write(nominal_stamp(number, 30), "camera", found)
        report = ["--report", folder / "report.html"]
        costs = [
            olnt("eval", *a) for a in ([tracks, truth], [tracks, truth, *report], [bag, truth])
        ]
        rows.append([objects, frames, *(f"{c.cpu:.1f} ({c.megabytes:.0f})" for c in costs)])
    columns = ["Objects", "Frames", "Text", "With `--report`", "Tracks in a bag"]
    print_table("`olnt eval`: CPU seconds (peak MB)", columns, rows)

    cells = []
    tracks.write_text("100,100,50,50\n" * _FRAMES)
    for size in SIZES.values():
        video = write_video(folder / "video.mp4", scene_frames(size))
        cells.append(figure(olnt("eval", tracks, tracks, *report, "--source", video).cpu, 1))
    print_table(f"A report on {_FRAMES} frames of video: CPU seconds", SIZES, [cells])


_PARTS = {part.__name__: part for part in (starting, messages, sources, scoring)}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(_PARTS)))
def main(parts: tuple[str, ...]) -> None:
    """Time these parts, by default all. Linux only; needs 4 GB of scratch space."""
    cv2.setNumThreads(1)
    with TemporaryDirectory() as folder:
        for name in parts or _PARTS:
            _PARTS[name](Path(folder))


if __name__ == "__main__":
    main()
