"""The motion detector beside OpenCV's background subtractors: masks, boxes and speed."""

import argparse
import itertools
import time
from collections.abc import Callable, Iterable

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.sequences import data_folder, frames_of
from benchmarks.tables import figure, print_table
from olnt_ros.boxes import Box
from olnt_ros.detection import MotionDetector
from olnt_ros.evaluation.overlap import overlaps
from olnt_ros.frames import Frame
from olnt_ros.io.labels.boxes import read_labels
from olnt_ros.threads import limit_threads

METHODS = ("olnt_ros", "GSOC", "KNN", "MOG2")
BOX_CLIPS = ("PETS09-S2L1", "CAVIAR-Walk1", "SLEAP-two_flies", "FastTrack-zebrafish")
SHADOW, FOREGROUND = 50, 255  # in the labelled masks; other values than these and 0 are unscored


class Ours:
    def __init__(self) -> None:
        self._detector = MotionDetector()
        self.full_mask = self._detector.full_mask

    def boxes(self, frame: Frame, stamp: float) -> list[Box]:
        return [found.box for found in self._detector.detect(frame, stamp).detections]


class Blobs:
    """A subtractor with its defaults, without shadows, opened and closed."""

    def __init__(self, name: str) -> None:
        module = vars(cv2)["bgsegm"] if name == "GSOC" else cv2  # in opencv-contrib-python
        self._subtractor = getattr(module, f"createBackgroundSubtractor{name}")()

    def boxes(self, frame: Frame, stamp: float) -> list[Box]:
        mask = cv2.threshold(self._subtractor.apply(frame), 200, 255, cv2.THRESH_BINARY)[1]
        mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        self._mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((9, 5), np.uint8))
        stats = cv2.connectedComponentsWithStats(self._mask)[2][1:]
        return [Box(*row[:4]) for row in stats[stats[:, 4] > 0.0007 * mask.size].tolist()]

    def full_mask(self) -> Frame:
        return self._mask


def create(method: str) -> Ours | Blobs:
    return Ours() if method == "olnt_ros" else Blobs(method)


def f_measure(method: str, clip: str) -> float:
    masks = data_folder() / "foreground" / clip / "masks"
    detector = create(method)
    hits = errors = 0
    for number, (frame, stamp) in enumerate(frames_of("foreground", clip), 1):
        detector.boxes(frame, stamp)
        if (path := masks / f"{number:06}.png").exists():
            truth, found = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), detector.full_mask() > 0
            hits += np.sum(found & (truth == FOREGROUND))
            errors += np.sum(~found & (truth == FOREGROUND))
            errors += np.sum(found & np.isin(truth, (0, SHADOW)))
    return 2 * hits / (2 * hits + errors)


def precision_and_recall(method: str, clip: str) -> str:
    labels = read_labels(data_folder() / "multi" / clip / "gt.txt")
    detector = create(method)
    hits = reported = 0
    for number, (frame, stamp) in enumerate(frames_of("multi", clip), 1):
        boxes = np.reshape(detector.boxes(frame, stamp), (-1, 1, 4))
        close = overlaps(boxes, labels.boxes[None, labels.frames == number]) >= 0.5
        hits += close[linear_sum_assignment(close, maximize=True)].sum()
        reported += len(boxes)
    return f"{hits / max(reported, 1):.2f} / {hits / len(labels.boxes):.2f}"


def speed_row(size: tuple[int, int], frames: Iterable[tuple[Frame, float]]) -> list[str]:
    """The two take turns of 25 frames, so that both meet the same load."""
    detectors, spent, count = (Ours(), Blobs("MOG2")), np.zeros(2), 0
    resized = ((cv2.resize(frame, size), stamp) for frame, stamp in frames)
    while turn := list(itertools.islice(resized, 25)):
        count += len(turn)
        for index, detector in enumerate(detectors):
            start = time.process_time()
            for frame, stamp in turn:
                detector.boxes(frame, stamp)
            spent[index] += time.process_time() - start
    ours, theirs = 1000 * spent / count
    return [f"{size[0]}x{size[1]}", figure(ours, 2), figure(theirs, 1), figure(theirs / ours, 1)]


def masks_table(methods: Iterable[str]) -> None:
    clips = sorted(path.parent.name for path in data_folder().glob("foreground/*/video.mp4"))
    scores = {method: [f_measure(method, clip) for clip in clips] for method in methods}
    rows = ([method, *map(figure, [*row, np.mean(row)])] for method, row in scores.items())
    print_table("Foreground F-measure", ["", *clips, "Mean"], rows)


def boxes_table(methods: Iterable[str]) -> None:
    rows = ([m, *(precision_and_recall(m, clip) for clip in BOX_CLIPS)] for m in methods)
    print_table("Boxes at an overlap of 0.5: precision / recall", ["", *BOX_CLIPS], rows)


def speed_table(_: Iterable[str]) -> None:
    lengths = {(320, 240): 300, (768, 576): None, (1920, 1080): 200, (3840, 2160): 50}
    rows = (
        speed_row(size, itertools.islice(frames_of("multi", "PETS09-S2L1"), length))
        for size, length in lengths.items()
    )
    header = ["Size", "olnt_ros, ms", "MOG2 blobs, ms", "Ratio"]
    print_table("CPU time a frame on PETS09-S2L1, resized, one thread", header, rows)


TABLES: dict[str, Callable[[Iterable[str]], None]] = {
    "masks": masks_table,
    "boxes": boxes_table,
    "speed": speed_table,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    arguments = parser.parse_args()
    limit_threads(1)
    for name in arguments.tables:
        TABLES[name](arguments.methods)


if __name__ == "__main__":
    main()
