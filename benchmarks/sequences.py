"""The labelled video, found through OLNT_DATA."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from olnt_ros.evaluation.overlap import Numbers
from olnt_ros.frames import Frame
from olnt_ros.io.labels import read_labels
from olnt_ros.io.sources import open_source

PAPER_SEQUENCES = ("Caviar1", "Caviar2", "DavidIndoor", "Occlusion1")
VARIANTS = ("plain", "third", "later", "reversed", "mirrored")
HALVES = {"all": slice(None), "a": slice(0, None, 2), "b": slice(1, None, 2)}

FROM_MOTION = ("PETS09-S2L1", "CAVIAR-Walk1", "SLEAP-two_flies")
WITH_DETECTIONS = ("PETS09-S2L1", "TUD-Campus", "TUD-Stadtmitte")


def data_folder() -> Path:
    folder = Path(os.environ.get("OLNT_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not (folder / "single").is_dir():
        raise SystemExit(f"no labelled video in {folder}: set OLNT_DATA to its folder")
    return folder


def single_names(half: str = "all") -> list[str]:
    """The sequences of one object. The halves take them in turn, in sorted order."""
    videos = (data_folder() / "single").glob("*/video.mp4")
    return sorted(video.parent.name for video in videos)[HALVES[half]]


@dataclass(frozen=True)
class Sequence:
    name: str
    frames: list[Frame]
    truth: Numbers  # a box for each frame, or NaN; the first is always there
    absent: NDArray[np.bool_]  # where NaN means that the object is away, not that it is unlabelled
    fps: float

    def variant(self, kind: str) -> "Sequence":
        """Every third frame, a start a third of the way in, backwards, or left for right."""
        count = len(self.frames)
        order = np.arange(count)
        order = {"third": order[::3], "later": order[count // 3 :], "reversed": order[::-1]}.get(
            kind, order
        )
        order = order[np.isfinite(self.truth[order, 0]).argmax() :]
        frames, truth = [self.frames[index] for index in order], self.truth[order]
        if kind == "mirrored":
            frames = [np.ascontiguousarray(frame[:, ::-1]) for frame in frames]
            truth[:, 0] = frames[0].shape[1] - truth[:, 0] - truth[:, 2]
        fps = self.fps / 3 if kind == "third" else self.fps
        return Sequence(self.name, frames, truth, self.absent[order], fps)


def load_single(name: str) -> Sequence:
    """A whole sequence in memory, so that decoding is no part of any timing."""
    folder = data_folder() / "single" / name
    keyframes = folder / "groundtruth_keyframes.txt"
    labels = read_labels(keyframes if keyframes.exists() else folder / "groundtruth.txt")
    truth = np.full((labels.length, 4), np.nan)
    truth[labels.frames - 1] = labels.boxes
    absent = np.isnan(truth[:, 0]) & (not keyframes.exists())
    source = open_source(folder / "video.mp4")
    return Sequence(name, [record.frame for record in source], truth, absent, source.fps)


def frames_of(kind: str, name: str) -> Iterator[tuple[Frame, float]]:
    """The frames and stamps of a clip in `multi` or `foreground`."""
    for record in open_source(data_folder() / kind / name / "video.mp4"):
        yield record.frame, record.stamp
