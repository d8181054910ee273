"""What one detector's scores, boxes and misses are worth, learned from its own reports."""

import math

import numpy as np

from olnt_ros.boxes import Box, Detection
from olnt_ros.jit import kernel
from olnt_ros.maps import PlacedMap
from olnt_ros.scene.blobs import BlobReader
from olnt_ros.scene.estimator import Estimator
from olnt_ros.scene.history import Moment
from olnt_ros.scene.parameters import Parameters
from olnt_ros.scene.report import Report
from olnt_ros.scene.sizes import SizeModel
from olnt_ros.scene.tables import DETECTION, Indices, Numbers, Row, Rows, at_edge, overlap

# A typical detector, and how many detections this assumption is worth.
USUAL_SCORE, USUAL_SCATTER, USUAL_MISSES = 0.85, 0.08, 0.05
FIRST_HITS, FIRST_CHANCES = 2, 20
MEMORY = 500  # detections
LEAST_SCATTER, MOST_SCATTER, LEAST_MISSES = 0.01, 0.4, 0.01
WEAK_NOISE = 0.2  # what each unit of log odds below the usual score adds to a box's scatter
TWINS = 0.7  # the overlap at which boxes of two classes show one object
SAMPLE_PERIOD = 0.3  # s, of blobs' sizes

_STATISTICS = np.dtype(
    [
        ("score", float),  # in log odds
        ("scatter", float, 2),  # of log width and log height
        ("hits", float),
        ("misses", float),  # the share of its chances to detect an object again
        ("chances", float),
    ]
)


def log_odds(score: float) -> float:
    score = min(max(score, 0.02), 0.99)
    return math.log(score / (1 - score))


class DetectorModel:
    """A score of 0.8 is high for one network and low for another, and boxes jitter as unequally."""

    def __init__(self) -> None:
        first = log_odds(USUAL_SCORE), USUAL_SCATTER, FIRST_HITS, USUAL_MISSES, FIRST_CHANCES
        self._statistics = np.array([first], _STATISTICS)[0]
        self._labels = {"": 0}
        self.has_boxes = False  # it reports whole objects, so the camera may move

    def start_view(self, image_size: tuple[int, int]) -> None:
        self._sizes, self._sampled_at = SizeModel(image_size), -math.inf

    def note(self, moment: Moment) -> None:
        if moment.detections or moment.blobs:
            self.has_boxes = not moment.blobs

    def measure(
        self,
        objects: Estimator,
        placements: Rows,
        moment: Moment,
        start_score: float,
        p: Parameters,
    ) -> Report:
        """A row for each whole object in the frame's detections."""
        found = moment.detections or []
        if found and moment.blobs and moment.foreground is not None:
            foreground = PlacedMap(moment.foreground, Box(0, 0, *moment.size))
            reader = BlobReader(foreground, self._sizes, p)
            rows = reader.measure(objects.states, placements, found, start_score)
            if moment.time - self._sampled_at >= SAMPLE_PERIOD:
                self._sampled_at = moment.time
                reader.learn_sizes(objects.states, [q.number for q in objects.profiles], rows)
        else:
            rows = self._describe(found, start_score)
        labels = np.array([self._number(profile.label) for profile in objects.profiles], np.int64)
        misses = max(self._statistics["misses"], LEAST_MISSES)
        return Report(moment, rows, labels, math.log(misses) / math.log(USUAL_MISSES))

    def learn(self, objects: Estimator, report: Report, matches: Indices) -> None:
        """From a report, and the predictions that its detections were matched to."""
        if report.given and not report.moment.blobs:
            view = np.array((0, 0, *report.moment.size), float)
            _learn(objects.states, report.rows, matches, objects.silence, view, self._statistics)

    def _describe(self, detections: list[Detection], start_score: float) -> Rows:
        rows = np.zeros(len(detections), DETECTION)
        values = [
            (*box, log_odds(score), score >= start_score, self._number(label))
            for box, score, label in detections
        ]
        _describe(np.array(values, float).reshape(-1, 7), self._statistics, rows)
        return rows

    def _number(self, label: str) -> int:
        return self._labels.setdefault(label, len(self._labels))


@kernel
def _describe(values: Numbers, statistics: Row, rows: Rows) -> None:
    """The best come first. A box that repeats a better one under another class is void."""
    for j in range(len(rows)):
        row = rows[j]
        row.evidence, row.strong = values[j, 4] - statistics.score, values[j, 5] > 0
        row.label, row.owner = values[j, 6], -1
        doubt = 1 + WEAK_NOISE * max(-row.evidence, 0.0)
        for k in range(4):
            row.box[k], row.noise[k] = (
                values[j, k],
                doubt * max(statistics.scatter[k % 2], LEAST_SCATTER),
            )
        for better in range(j):
            if rows[better].label != row.label and overlap(rows[better].box, row.box) > TWINS:
                row.strong, row.evidence = False, -np.inf


@kernel
def _learn(
    states: Rows, rows: Rows, matches: Indices, silence: float, view: Numbers, statistics: Row
) -> None:
    """Running means whose steps are bounded, so that no outlier counts for much."""
    for i in range(len(states)):
        state = states[i]
        if state.existence > 1 and state.undetected < 1.01 * silence:
            statistics.chances = min(statistics.chances + 1, 2 * MEMORY)
            statistics.misses += ((matches[i] < 0) - statistics.misses) / statistics.chances
        if matches[i] < 0 or not rows[matches[i]].strong:
            continue
        row = rows[matches[i]]
        statistics.hits = min(statistics.hits + 1, MEMORY)
        statistics.score += 2 * min(max(row.evidence, -1.0), 1.0) / statistics.hits
        for axis in range(2):
            # Against the last detection too, or a filter that lags would blame the detector.
            side, scatter = row.box[axis + 2], statistics.scatter[axis]
            error = abs(np.log(side / state.box[axis + 2]))
            error = min(error, 3 * abs(np.log(side / state.detected_sides[axis])))
            error = min(error, 3 * scatter + LEAST_SCATTER, MOST_SCATTER)
            statistics.scatter[axis] += (
                (error - scatter) / statistics.hits * (not at_edge(row.box, view, axis))
            )
