"""Many objects: the scene and its peers, on the same frames."""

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
from benchmarks.scene_clips import (
    FROM_MOTION,
    INPUTS,
    LATE,
    VARIANTS,
    WITH_DETECTIONS,
    Clip,
    feeder,
    scores,
)
from benchmarks.tables import figure, print_table
from olnt_ros.boxes import Box, Detection
from olnt_ros.evaluation.many import score_many
from olnt_ros.frames import Frame
from olnt_ros.scene import Scene, Track
from olnt_ros.settings.tracker import TrackerSettings
from olnt_ros.threads import limit_threads

LINKERS = {
    "SORT": peers.SORTTracker,
    "ByteTrack": peers.ByteTrackTracker,
    "OC-SORT": peers.OCSORTTracker,
    "BoT-SORT": peers.BoTSORTTracker,
}
CROWDS = ("TUD-Campus", "TUD-Stadtmitte")
# The peers for each kind of input. Speeds are given against the first.
MOTION_PEERS = ("MOG2 + ByteTrack", "KNN + ByteTrack")
BOX_PEERS = ("BoT-SORT", "ByteTrack", "SORT", "OC-SORT")

Method = Callable[[int, Frame], list[Track]]


@dataclass
class Run:
    method: Method
    seconds: float = 0.0
    results: list[list[Track]] = field(default_factory=list)


def peer(name: str, clip: Clip, kind: str) -> Method:
    """A peer takes detections as they come, and in between repeats its last boxes."""
    subtractor, _, linker_name = name.rpartition(" + ")
    linker = LINKERS[linker_name](frame_rate=clip.rate)
    blobs = Blobs(subtractor) if subtractor else None
    delay = round(LATE * clip.rate) if kind == "late" else 0
    reports = [] if blobs else [None] * delay + clip.reports(kind)
    last: list[Track] = []

    def feed(step: int, frame: Frame) -> list[Track]:
        found = (
            list(map(Detection, blobs.boxes(frame, clip.stamp(step)))) if blobs else reports[step]
        )
        if found is not None:
            corners = np.array([(x, y, x + w, y + h) for (x, y, w, h), _, _ in found], float)
            confidences = np.array([detection.score for detection in found])
            given = supervision.Detections(corners.reshape(-1, 4), confidence=confidences)
            linked = linker.update(given, frame if linker_name == "BoT-SORT" else None)
            last[:] = [
                Track("", number, Box(left, top, right - left, bottom - top))
                for number, (left, top, right, bottom) in zip(linked.tracker_id, linked.xyxy)
                if number >= 0
            ]
        return list(last)

    return feed


def side_by_side(
    clip: Clip, kind: str, trackers: Iterable[str], rivals: list[str]
) -> list[list[str]]:
    """A table row for each method. They take turns on each frame, so load slows all alike."""
    scenes = {name: Scene(TrackerSettings(tracker=name), clip.rate) for name in trackers}
    runs = {name: Run(feeder(clip, kind, scene)) for name, scene in scenes.items()}
    runs |= {name: Run(peer(name, clip, kind)) for name in rivals}
    turns = deque(runs.values())
    for step, frame in enumerate(clip.frames()):
        turns.rotate()  # Whoever goes first pays for fetching the frame from memory.
        for run in turns:
            start = time.process_time()
            run.results.append(run.method(step, frame))
            run.seconds += time.process_time() - start
    rows = []
    for name, run in runs.items():
        result = score_many(clip.tracked(run.results), clip.truth)
        row = [clip.name, name, *(figure(v, 1) for v in (result.hota, result.mota, result.idf1))]
        row += [str(result.switches), figure(1000 * run.seconds / len(run.results), 2)]
        rows.append(row + [figure(runs[rival].seconds / run.seconds, 1) for rival in rivals[:1]])
    return rows


def over_variants(clip: Clip, kind: str) -> list[str]:
    runs = [scores(clip.variant(variant), kind) for variant in VARIANTS]
    table = np.array([(run.hota, run.mota, run.idf1) for run in runs]).T
    return [clip.name, *(f"{row.mean():.1f} ({row.min():.1f} to {row.max():.1f})" for row in table)]


@click.command()
@click.argument("trackers", nargs=-1, type=click.Choice(OURS))
@click.option("--input", "kinds", type=click.Choice(list(INPUTS)), multiple=True)
@click.option("--sequences", metavar="A,B", help="Only these folders of multi/.")
@click.option("--peers", "peer_count", type=click.IntRange(0), default=4, help="At most so many.")
@click.option("--variants", is_flag=True, help="Score the scene alone, on each clip's variants.")
def main(
    trackers: tuple[str, ...],
    kinds: tuple[str, ...],
    sequences: str | None,
    peer_count: int,
    variants: bool,
) -> None:
    """Score the scene with TRACKERS, by default the default one, on one thread."""
    limit_threads(1)
    for kind in kinds or INPUTS:
        usual = (*FROM_MOTION, *CROWDS) if kind == "motion" else WITH_DETECTIONS
        clips = map(Clip.load, sequences.split(",") if sequences else usual)
        if variants:
            rows = [over_variants(clip, kind) for clip in clips]
            header = ["Sequence", "HOTA", "MOTA", "IDF1"]
        else:
            rivals = list(MOTION_PEERS if kind == "motion" else BOX_PEERS)[:peer_count]
            names = trackers or [TrackerSettings.tracker]
            rows = [row for clip in clips for row in side_by_side(clip, kind, names, rivals)]
            header = ["Sequence", "Method", "HOTA", "MOTA", "IDF1", "Switches", "ms a frame"]
            header += [f"× {rival}'s speed" for rival in rivals[:1]]
        print_table(f"Many objects, {INPUTS[kind]}", header, rows)


if __name__ == "__main__":
    main()
