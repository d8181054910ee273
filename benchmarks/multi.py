"""Many objects: the scene with each of our trackers, and its peers, on the same frames."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import click
import numpy as np
import supervision
import trackers as peers

from benchmarks.foreground import Blobs
from benchmarks.runs import OURS
from benchmarks.sequences import FROM_MOTION, WITH_DETECTIONS, data_folder
from benchmarks.tables import figure, print_table
from olnt_ros.boxes import Box, Detection
from olnt_ros.detection import MotionDetector
from olnt_ros.evaluation.many import score_many
from olnt_ros.frames import Frame
from olnt_ros.io.labels.boxes import Labels, read_labels
from olnt_ros.io.labels.detections import DetectionFile
from olnt_ros.io.sources import open_source
from olnt_ros.scene import Scene
from olnt_ros.settings.tracker import TrackerSettings
from olnt_ros.threads import limit_threads

LINKERS = {
    "SORT": peers.SORTTracker,
    "ByteTrack": peers.ByteTrackTracker,
    "OC-SORT": peers.OCSORTTracker,
    "BoT-SORT": peers.BoTSORTTracker,
}
SUBTRACTORS = ("MOG2", "KNN")
CROWDS = ("TUD-Campus", "TUD-Stadtmitte")
SEQUENCES = {
    "motion": (*FROM_MOTION, *CROWDS),
    "all": WITH_DETECTIONS,
    "third": WITH_DETECTIONS,
}
TITLES = {
    "motion": "from motion",
    "all": "from det.txt",
    "third": "from every third frame of det.txt",
}
YARDSTICK = "MOG2 + ByteTrack"

# Takes a frame, its stamp and its detections, and gives ids with their boxes.
Method = Callable[[Frame, float, list[Detection] | None], Iterable[tuple[int, Box]]]


@dataclass
class Run:
    method: Method
    seconds: float = 0.0
    rows: list[tuple[float, ...]] = field(default_factory=list)


def ours(tracker: str, fps: float, from_motion: bool) -> Method:
    scene, detector = Scene(TrackerSettings(tracker=tracker), fps), MotionDetector(fps=fps)

    def step(frame: Frame, stamp: float, found: list[Detection] | None) -> list[tuple[int, Box]]:
        foreground = None
        if from_motion:
            motion = detector.detect(frame, stamp)
            found, foreground = motion.detections, motion.foreground
        tracks = scene.update(frame, stamp, found, foreground)
        return [(track.number, track.box) for track in tracks if track.placed]

    return step


def peer(linker_name: str, fps: float, subtractor_name: str = "") -> Method:
    """Given no detections for a frame, a peer repeats its last boxes: it has no other answer."""
    linker = LINKERS[linker_name](frame_rate=fps)
    blobs = Blobs(subtractor_name) if subtractor_name else None
    last: list[tuple[int, Box]] = []

    def step(frame: Frame, stamp: float, found: list[Detection] | None) -> list[tuple[int, Box]]:
        found = [Detection(box) for box in blobs.boxes(frame, stamp)] if blobs else found
        if found is not None:
            corners = np.array([(x, y, x + w, y + h) for (x, y, w, h), _, _ in found], float)
            scores = np.array([detection.score for detection in found])
            given = supervision.Detections(corners.reshape(-1, 4), confidence=scores)
            linked = linker.update(given, frame if linker_name == "BoT-SORT" else None)
            last[:] = [
                (number, Box(left, top, right - left, bottom - top))
                for number, (left, top, right, bottom) in zip(linked.tracker_id, linked.xyxy)
                if number >= 0
            ]
        return last

    return step


def measure(name: str, kind: str, trackers: Iterable[str], with_peers: bool) -> list[list[str]]:
    """A table row for each method. They take turns on each frame, so load slows all alike."""
    folder = data_folder() / "multi" / name
    source = open_source(folder / "video.mp4")
    methods = {tracker: ours(tracker, source.fps, kind == "motion") for tracker in trackers}
    if with_peers and kind == "motion":
        methods |= {f"{s} + ByteTrack": peer("ByteTrack", source.fps, s) for s in SUBTRACTORS}
    elif with_peers:
        methods |= {linker: peer(linker, source.fps) for linker in LINKERS}
    runs = {label: Run(method) for label, method in methods.items()}
    turns = deque(runs.values())
    file = None if kind == "motion" else DetectionFile(folder / "det.txt")
    for number, record in enumerate(source, 1):
        found = file.at(number) if file and (kind == "all" or number % 3 == 1) else None
        turns.rotate()  # Whoever goes first pays for fetching the frame from memory.
        for run in turns:
            start = time.process_time()
            boxes = run.method(record.frame, record.stamp, found)
            run.seconds += time.process_time() - start
            run.rows += [(number, identity, *box) for identity, box in boxes]

    truth, rows = read_labels(folder / "gt.txt"), []
    for label, run in runs.items():
        scores = score_many(Labels.from_rows(run.rows), truth)
        row = [name, label, *(figure(v, 1) for v in (scores.hota, scores.mota, scores.idf1))]
        row += [str(scores.switches), figure(1000 * run.seconds / number, 2)]
        if YARDSTICK in runs:
            row.append(figure(runs[YARDSTICK].seconds / run.seconds, 2))
        rows.append(row)
    return rows


@click.command()
@click.argument("trackers", nargs=-1, type=click.Choice(OURS))
@click.option("--input", "kinds", type=click.Choice(list(SEQUENCES)), multiple=True)
@click.option("--sequences", metavar="A,B", help="Only these folders of multi/.")
@click.option("--peers/--no-peers", "with_peers", default=True)
def main(
    trackers: tuple[str, ...], kinds: tuple[str, ...], sequences: str | None, with_peers: bool
) -> None:
    """Score the scene with TRACKERS, by default all, on one thread."""
    limit_threads(1)
    for kind in kinds or SEQUENCES:
        names = sequences.split(",") if sequences else SEQUENCES[kind]
        rows = [row for name in names for row in measure(name, kind, trackers or OURS, with_peers)]
        header = ["Sequence", "Method", "HOTA", "MOTA", "IDF1", "Switches", "ms a frame"]
        header += [f"× {YARDSTICK}'s speed"] * (with_peers and kind == "motion")
        print_table(f"Many objects, {TITLES[kind]}", header, rows)


if __name__ == "__main__":
    main()
