"""The `olnt` command and what it is made of: starting, reading, writing, scoring and memory."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import click
import cv2
from PIL import Image
from rosbags.rosbag2 import StoragePlugin, Writer

from benchmarks.tables import figure, print_table
from olnt_ros import track
from olnt_ros.boxes import Box
from olnt_ros.frames import Frame
from olnt_ros.io.bags.bag import known_types
from olnt_ros.io.bags.writer import BagWriter, header
from olnt_ros.io.images.messages import image_fields
from olnt_ros.io.records import nominal_stamp
from olnt_ros.io.tracks import TrackWriter
from olnt_ros.io.video_writer import VideoWriter
from olnt_ros.scene import Track
from olnt_ros.synthetic import crossing_scene

SIZES = {"VGA": (640, 480), "1080p": (1920, 1080), "4K": (3840, 2160)}

_FRAMES = 60
_REPEATS = 3  # of those frames in a video
_LONG_RUN = 100_000  # frames
_SITE = {
    "lines": "door: 0.5,0 0.5,1",
    "zones": "left: 0,0 0.4,0 0.4,1 0,1",
    "floor_points": "0.1,0.9=0,0; 0.9,0.9=4,0; 0.8,0.1=4,6; 0.2,0.1=0,6",
}
# The command, and then its own peak memory: a child's ru_maxrss starts at its parent's.
# It defers interrupts just before its first frame, which marks the end of its start-up.
_COMMAND = """
import atexit, pathlib, time
from olnt_ros.cli.main import Interrupts, main
started = []
Interrupts.defer = lambda _: started.append(time.process_time())
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text()))
atexit.register(lambda: print("Working:", time.process_time() - sum(started)))
main()
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    frame_cpu: float  # seconds, without the start-up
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
    working = float(done.stdout.partition("Working:")[2].split()[0])
    summary = re.search(r"in (\d+) frames?, at (\d+) frames a second", done.stderr)
    frames, rate = summary.groups() if summary else (1, "")
    return Cost(wall, cpu, peak, working / int(frames), rate)


def scene_frames(size: tuple[int, int], count: int = _FRAMES) -> list[Frame]:
    """Rendered at VGA and resized, because noise at 4K is slow to render and unlike a camera's."""
    return [cv2.resize(frame, size) for frame, _ in crossing_scene(count)]


def grid_tracks(count: int, size: tuple[int, int], shift: float = 0.0) -> list[Track]:
    cells = (Box(n % 20 / 20 + shift, n // 20 / 10, 0.04, 0.08) for n in range(count))
    return [Track(str(n), n, box.rescaled(*size)) for n, box in enumerate(cells, 1)]


def write_video(path: Path, frames: Iterable[Frame]) -> Path:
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
    command = ["track", video, "--out", folder / "tracks.txt"]
    rows = [("`olnt --help`", min(olnt("--help") for _ in range(5)))]
    for name, options in (("from motion", []), ("with `--box`", ["--box", "100,100,50,50"])):
        run = partial(olnt, *command, *options, NUMBA_CACHE_DIR=str(folder / f"cache{len(rows)}"))
        rows.append((f"Two frames {name}, cold cache", run()))
        rows.append((f"Two frames {name}, warm cache", min(run() for _ in range(3))))
    table = ([name, figure(cost.wall, 2), figure(cost.cpu, 2)] for name, cost in rows)
    print_table("From start to exit", ["", "Seconds", "CPU seconds"], table)


def sources(folder: Path) -> None:
    speeds: dict[str, list[str]] = {}
    costs: dict[str, list[str]] = {}
    for size in SIZES.values():
        with TemporaryDirectory(dir=folder) as scratch:
            runs = _runs(Path(scratch), scene_frames(size))
            for name, arguments in runs.items():
                cost = olnt(*arguments, "--out", folder / "out.txt")
                each = 1000 * cost.frame_cpu
                speeds.setdefault(name, []).append(cost.rate)
                costs.setdefault(name, []).append(f"{each:.1f} ({cost.megabytes:.0f})")
            costs.setdefault("The library, video", []).append(
                _library_cost(Path(scratch, "video.mp4"))
            )
    for title, rows in (("CPU ms a frame (peak MB)", costs), ("frames a second", speeds)):
        table = ([name, *cells] for name, cells in rows.items())
        print_table(f"Three moving objects: {title}", ["", *SIZES], table)


def _library_cost(video: Path) -> str:
    rows = track(video)
    start = time.process_time()
    list(rows)
    return figure(1000 * (time.process_time() - start) / (_REPEATS * _FRAMES), 1)


def _runs(folder: Path, frames: list[Frame]) -> dict[str, list[object]]:
    video = write_video(folder / "video.mp4", frames * _REPEATS)
    first, *rest = (Image.fromarray(frame[..., ::-1]) for frame in frames)
    first.save(folder / "stack.tif", save_all=True, append_images=rest)
    (folder / "images").mkdir()
    for number, frame in enumerate(frames):
        cv2.imwrite(str(folder / "images" / f"{number}.jpg"), frame)
    return {
        "`detect`, video": ["detect", video],
        "`track`, video": ["track", video],
        "`track --video`": ["track", video, "--video", folder / "annotated.mp4"],
        "`track --out-bag`": ["track", video, "--out-bag", folder / "out"],
        "`track`, JPEG folder": ["track", folder / "images"],
        "`track`, MCAP, bgr8": ["track", write_bag(folder / "a", frames, "MCAP")],
        "`track`, MCAP, JPEG": ["track", write_bag(folder / "b", frames, "MCAP", jpeg=True)],
        "`track`, TIFF stack": ["track", folder / "stack.tif"],
    }


def scoring(folder: Path) -> None:
    rows = []
    tracks, truth, bag = folder / "tracks.txt", folder / "truth.txt", folder / "tracks"
    for objects, frames in ((1, 1000), (20, 1000), (200, 1000)):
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


def encoding(folder: Path) -> None:
    rows: dict[str, list[str]] = {}
    for size in SIZES.values():
        frames = scene_frames(size, 20)
        for suffix in (".mp4", ".webm", ".avi"):
            start = time.process_time()
            write_video(folder / f"video{suffix}", frames)
            cost = 1000 * (time.process_time() - start) / len(frames)
            rows.setdefault(f"`{suffix}`", []).append(figure(cost, 1))
    table = ([name, *cells] for name, cells in rows.items())
    print_table("Writing a video: CPU ms a frame", ["", *SIZES], table)


def live(_folder: Path) -> None:
    """A Motion JPEG camera on the loopback, at 30 frames a second."""
    sys.path.append(str(Path(__file__).parents[1] / "test"))
    from cameras import MjpegCamera

    cells = []
    for size in SIZES.values():
        camera = MjpegCamera(scene_frames(size), 30)
        delays = [time.time() - row["time"] for row in track(camera.address, end=300)]
        camera.close()
        cells.append(figure(1000 * median(delays), 0))
    print_table("A live camera: ms from a decoded frame to its rows", SIZES, [cells])


def memory(folder: Path) -> None:
    """One long run with every output, in which objects come and go."""
    frames = [frame for frame, _ in crossing_scene(100, 160, 120)]
    video = write_video(folder / "long.mp4", islice(cycle(frames), _LONG_RUN))
    options = [f"--set={name}={value}" for name, value in _SITE.items()]
    outputs = {"table": "t.csv", "events": "e.csv", "out-bag": "bag", "video": "v.mp4"}
    options += [f"--{option}={folder / name}" for option, name in outputs.items()]
    command = [sys.executable, "-m", "olnt_ros.cli", "track", video, "--out=-", *options]
    marks, megabytes = (
        [_LONG_RUN // 20, *range(_LONG_RUN // 5 - 500, _LONG_RUN, _LONG_RUN // 5)],
        [],
    )
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            if len(megabytes) < len(marks) and int(line.partition(",")[0]) >= marks[len(megabytes)]:
                status = Path(f"/proc/{process.pid}/status").read_text()
                megabytes.append(figure(int(status.partition("VmRSS:")[2].split()[0]) / 1024, 0))
    if process.returncode:
        raise SystemExit("the long run failed")
    print_table("Resident MB at frame", list(map(str, marks)), [megabytes])


_PARTS = {part.__name__: part for part in (starting, sources, encoding, live, scoring, memory)}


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
