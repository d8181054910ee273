"""The labelled video, found through OLNT_DATA."""

import os
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from olnt_ros.boxes import Box
from olnt_ros.evaluation.overlap import Numbers
from olnt_ros.evaluation.single import SingleScores, score_single
from olnt_ros.frames import Frame
from olnt_ros.io.labels.boxes import read_labels
from olnt_ros.io.sources import open_source

PAPER_SEQUENCES = ("Caviar1", "Caviar2", "DavidIndoor", "Occlusion1")
VARIANTS = ("plain", "third", "later", "reversed", "mirrored", "loose", "tight", "shifted")
DRAWING_ERROR = 0.2  # of a first box that a person draws

FROM_MOTION = ("PETS09-S2L1", "CAVIAR-Walk1", "SLEAP-two_flies")
WITH_DETECTIONS = ("PETS09-S2L1", "TUD-Campus", "TUD-Stadtmitte")


def data_folder() -> Path:
    folder = Path(os.environ.get("OLNT_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not (folder / "single").is_dir():
        raise SystemExit(f"no labelled video in {folder}: set OLNT_DATA to its folder")
    return folder


@dataclass(frozen=True)
class Sequence:
    """One object through a stretch of video."""

    name: str
    frames: list[Frame]
    truth: Numbers  # a box for each frame, or NaN; the first is always there
    absent: NDArray[np.bool_]  # where NaN means that the object is away, not that it is unlabelled
    fps: float
    drawn: Box | None = None  # the box that a tracker starts from, if it is not the first label

    @property
    def first_box(self) -> Box:
        return self.drawn or Box(*self.truth[0].tolist())

    @property
    def labelled(self) -> NDArray[np.bool_]:
        return np.isfinite(self.truth[:, 0]) | self.absent

    def score(self, boxes: Numbers, visible: NDArray[np.bool_]) -> SingleScores:
        known = self.labelled
        return score_single(boxes[known], self.truth[known], visible[known])

    def fooled(self, scores: SingleScores) -> bool:
        """Whether a tracker with these scores was wrong for over a second in all."""
        return round(scores.wrong * len(self.frames)) > self.fps

    def picked(self, order: NDArray[np.intp], fps: float) -> "Sequence":
        """The frames with these indices, from the first that has a label."""
        order = order[np.isfinite(self.truth[order, 0]).argmax() :]
        frames = [self.frames[index] for index in order]
        return Sequence(self.name, frames, self.truth[order], self.absent[order], fps)

    def variant(self, kind: str) -> "Sequence":
        """Other frames, left for right, or a first box as a person might draw it."""
        order, box = np.arange(len(self.frames)), self.first_box
        if kind == "third":
            return self.picked(order[::3], self.fps / 3)
        if kind == "later":
            return self.picked(order[np.flatnonzero(~self.absent)[-1] // 3 :], self.fps)
        if kind == "reversed":
            return self.picked(order[::-1], self.fps)
        if kind == "mirrored":
            frames = [np.ascontiguousarray(frame[:, ::-1]) for frame in self.frames]
            truth = self.truth.copy()
            truth[:, 0] = frames[0].shape[1] - truth[:, 0] - truth[:, 2]
            return replace(self, frames=frames, truth=truth)
        way = DRAWING_ERROR * np.exp(1j * zlib.crc32(self.name.encode()))
        drawn = {
            "plain": box,
            "loose": box.grown(1 + DRAWING_ERROR),
            "tight": box.grown(1 - DRAWING_ERROR),
            "shifted": box.shifted(float(way.real) * box.w, float(way.imag) * box.h),
        }
        return replace(self, drawn=drawn[kind])


def load_single(folder: Path) -> Sequence:
    """A whole sequence in memory, so that decoding is no part of any timing."""
    keyframes = folder / "groundtruth_keyframes.txt"
    labels = read_labels(keyframes if keyframes.exists() else folder / "groundtruth.txt")
    truth = np.full((labels.length, 4), np.nan)
    truth[labels.frames - 1] = labels.boxes
    absent = np.isnan(truth[:, 0]) & (not keyframes.exists())
    source = open_source(folder / "video.mp4")
    return Sequence(folder.name, [record.frame for record in source], truth, absent, source.fps)


def frames_of(kind: str, name: str) -> Iterator[tuple[Frame, float]]:
    """The frames and stamps of a clip in `multi` or `foreground`."""
    for record in open_source(data_folder() / kind / name / "video.mp4"):
        yield record.frame, record.stamp
