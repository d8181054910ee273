"""Labelled clips of many objects, their variants, and the ways of feeding them to a scene."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

import cv2
import numpy as np

from benchmarks.sequences import data_folder
from olnt_ros.boxes import Box, Detection
from olnt_ros.detection import MotionDetector
from olnt_ros.evaluation.many import ManyScores, score_many
from olnt_ros.frames import Frame
from olnt_ros.io.labels.boxes import Labels, read_labels
from olnt_ros.io.labels.detections import DetectionFile
from olnt_ros.io.records import nominal_stamp
from olnt_ros.io.sources import open_source
from olnt_ros.io.stamps import SECOND, seconds
from olnt_ros.scene import Scene, Track
from olnt_ros.scene.parameters import Parameters

FROM_MOTION = ("PETS09-S2L1", "CAVIAR-Walk1", "SLEAP-two_flies")
WITH_DETECTIONS = ("MOT16-11", "ADL-Rundle-6", "PETS09-S2L1", "TUD-Campus", "TUD-Stadtmitte")
VARIANTS = ("plain", "reversed", "mirrored", "later", "half rate", "low rate")
INPUTS = {
    "motion": "from motion",
    "all": "from det.txt",
    "third": "from every third frame of det.txt",
    "late": "from det.txt, 300 ms late",
    "labels": "from labels with noise, gaps and false boxes",
}
LATE = 0.3  # s
LOW_RATE = 6.0  # frames a second


@dataclass(frozen=True)
class Clip:
    name: str
    video: Sequence[Frame]
    fps: float
    labels: Labels
    listed: list[list[Detection]]  # det.txt, for each frame of the video
    order: range  # the frames to play
    mirrored: bool = False

    @classmethod
    def load(cls, name: str) -> "Clip":
        folder = data_folder() / "multi" / name
        source = open_source(folder / "video.mp4")
        video = [record.frame for record in source]
        file = DetectionFile(folder / "det.txt") if name in WITH_DETECTIONS else None
        listed = [file.at(n + 1) or [] for n in range(len(video))] if file else []
        labels = read_labels(folder / "gt.txt")
        return cls(name, video, source.fps, labels, listed, range(len(video)))

    def variant(self, kind: str) -> "Clip":
        order = {
            "reversed": self.order[::-1],
            "later": self.order[len(self.video) // 3 :],
            "half rate": self.order[1::2],
            "low rate": self.order[:: max(round(self.fps / LOW_RATE), 3)],
        }.get(kind, self.order)
        return replace(self, order=order, mirrored=kind == "mirrored")

    @property
    def rate(self) -> float:
        return self.fps / abs(self.order.step)

    @property
    def truth(self) -> Labels:
        """The labels of the frames that are played, under the video's own frame numbers."""
        return self.labels.only(np.isin(self.labels.frames - 1, self.order))

    def stamp(self, step: int) -> float:
        """Rounded as a file's stamps are, so that the command gives the same tracks."""
        return seconds(*divmod(nominal_stamp(step + 1, self.rate), SECOND))

    def frames(self) -> Iterator[Frame]:
        for index in self.order:
            yield cv2.flip(self.video[index], 1) if self.mirrored else self.video[index]

    def flipped(self, box: Box) -> Box:
        """From the video's pixels to those played, or back."""
        return box._replace(x=self.video[0].shape[1] - box.x - box.w) if self.mirrored else box

    def reports(self, kind: str) -> list[list[Detection] | None]:
        """What a detector says of each frame that is played."""
        listed = spoiled_labels(self) if kind == "labels" else self.listed
        return [
            None
            if kind == "third" and step % 3
            else [found._replace(box=self.flipped(found.box)) for found in listed[index]]
            for step, index in enumerate(self.order)
        ]

    def tracked(self, results: Sequence[Sequence[Track]]) -> Labels:
        """The placed tracks of each frame, ready to be scored against `truth`."""
        rows = [
            (index + 1, track.number, *self.flipped(track.box))
            for index, tracks in zip(self.order, results)
            for track in tracks
            if track.placed
        ]
        return Labels.from_rows(sorted(rows))


def play(clip: Clip, kind: str, scene: Scene) -> list[list[Track]]:
    """Each frame's tracks, as they stood when the next frame came."""
    return list(map(feeder(clip, kind, scene), count(), clip.frames()))


def feeder(
    clip: Clip, kind: str, scene: Scene, background: Frame | None = None
) -> Callable[[int, Frame], list[Track]]:
    """A function that takes the clip's frames in turn, each with its place from 0."""
    detector = MotionDetector(fps=clip.rate, background=background)
    reports = [] if kind == "motion" else clip.reports(kind)

    def feed(step: int, frame: Frame) -> list[Track]:
        stamp = clip.stamp(step)
        if kind == "motion":
            motion = detector.detect(frame, stamp)
            return scene.update(frame, stamp, motion.detections, motion.foreground)
        if kind != "late":
            return scene.update(frame, stamp, reports[step])
        scene.update(frame, stamp)
        if (made := step - round(LATE * clip.rate)) >= 0:
            scene.add_detections(reports[made] or [], clip.stamp(made))
        return scene.tracks

    return feed


def scores(clip: Clip, kind: str, parameters: Parameters = Scene.parameters) -> ManyScores:
    scene = Scene(fps=clip.rate)
    scene.parameters = parameters
    return score_many(clip.tracked(play(clip, kind, scene)), clip.truth)


def spoiled_labels(clip: Clip) -> list[list[Detection]]:
    """A poor detector: it jitters, misses objects for a while, and sees things that are not."""
    random = np.random.default_rng([clip.order.start, len(clip.order), clip.mirrored])
    labels = clip.labels.only(clip.labels.scores != 0)
    height, width = clip.video[0].shape[:2]
    missed_until: dict[int, float] = {}
    phantoms: list[tuple[float, Box]] = []
    reports = []
    for index in range(len(clip.video)):
        now, rows = index / clip.fps, labels.span(index + 1)
        boxes = list(map(Box._make, labels.boxes[rows].tolist()))
        found = []
        for number, box in zip(labels.ids[rows].tolist(), boxes):
            if random.random() < 0.3 / clip.fps:
                missed_until[number] = now + random.exponential(0.4)
            nearer = [other for other in boxes if other.y + other.h > box.y + box.h]
            hidden = max((box.intersection(other).area / box.area for other in nearer), default=0)
            if now >= missed_until.get(number, 0) and random.random() > 0.05 + hidden**2:
                found.append((box, random.normal(1.8 - 2 * hidden, 0.7)))
        if random.random() < 3 / clip.fps:
            w, h = labels.boxes[random.integers(len(labels.boxes)), 2:]
            place = Box.around(*random.uniform(0, (width, height)), w, h)
            phantoms.append((now + random.exponential(0.2), place))
        found += [(box, random.normal(0, 0.7)) for _, box in phantoms]
        phantoms = [phantom for phantom in phantoms if phantom[0] > now]
        reports.append(
            [Detection(_jittered(box, random), 1 / (1 + np.exp(-odds))) for box, odds in found]
        )
    return reports


def _jittered(box: Box, random: np.random.Generator) -> Box:
    left, top, right, bottom = (random.normal(0, 0.05, 4) * (2 * box[2:])).tolist()
    return Box(box.x + left, box.y + top, box.w + right - left, box.h + bottom - top)
