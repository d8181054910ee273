"""NanoTrack v3 (Honglin Chu) on ONNX Runtime, with the settings that its author published.

OpenCV runs only v2. The network compares a crop of the first box with one around the last, and
gives a score and a box for each point of a grid.
"""

from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.frames import Frame
from olnt_ros.trackers import Estimate

FILES = ("nanotrack_backbone.onnx", "nanotrack_head.onnx")
EXEMPLAR, SEARCH, STRIDE, POINTS = 127, 255, 16, 15
WINDOW_INFLUENCE, CHANGE_PENALTY, SIZE_RATE, MIN_SIDE = 0.455, 0.138, 0.348, 10

_WINDOW = np.outer(np.hanning(POINTS), np.hanning(POINTS)).ravel()
_GRID = STRIDE * (np.indices((POINTS, POINTS))[::-1].reshape(2, -1) - POINTS // 2)


class NanoTrackV3:
    def __init__(self, frame: Frame, box: Box, weights: Path) -> None:
        self._backbone, self._head = (_session(weights / name) for name in FILES)
        self._centre, self._sides = np.array(box.centre), np.array(box[2:])
        self._fill = cv2.mean(frame)
        self._exemplar = self._features(frame, EXEMPLAR)

    def update(self, frame: Frame) -> Estimate:
        """It never says that it has lost the object."""
        inputs = {"input1": self._exemplar, "input2": self._features(frame, SEARCH)}
        logits, edges = (out[0].reshape(-1, POINTS**2) for out in self._head.run(None, inputs))
        scores = 1 / (1 + np.exp(logits[0] - logits[1]))
        pixel = _context(self._sides) / EXEMPLAR
        sides, shifts = pixel * (edges[:2] + edges[2:]), _GRID + (edges[2:] - edges[:2]) / 2
        scale = np.log(_context(sides) / _context(self._sides))
        aspect = np.log(sides[0] / sides[1] * self._sides[1] / self._sides[0])
        merits = scores * np.exp(-CHANGE_PENALTY * np.expm1(abs(scale) + abs(aspect)))
        best = np.argmax((1 - WINDOW_INFLUENCE) * merits + WINDOW_INFLUENCE * _WINDOW)
        limits = frame.shape[1::-1]
        self._centre = np.clip(self._centre + pixel * shifts[:, best], 0, limits)
        change = SIZE_RATE * merits[best] * (sides[:, best] - self._sides)
        self._sides = np.clip(self._sides + change, MIN_SIDE, limits)
        return Estimate(Box.around(*self._centre, *self._sides), float(scores[best]))

    def _features(self, frame: Frame, side: int) -> Any:
        pixel = _context(self._sides) / EXEMPLAR
        x, y = self._centre - 0.5 - pixel * (side - 1) / 2
        crop = cv2.warpAffine(
            frame,
            np.array([[pixel, 0, x], [0, pixel, y]]),
            (side, side),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderValue=self._fill,
        )
        return self._backbone.run(None, {"input": cv2.dnn.blobFromImage(crop)})[0]


def _context(sides: Any) -> Any:
    """The side of the square that holds a box and a margin of half its mean side."""
    return np.sqrt(np.prod(sides + sides.sum(axis=0) / 2, axis=0))


@cache
def _session(file: Path) -> Any:
    import onnx
    import onnxruntime

    # The backbone's file fixes the size of its input, but it has to take crops of two sizes.
    model = onnx.load(file)
    del model.graph.value_info[:]
    for value in (*model.graph.input, *model.graph.output):
        for axis, name in zip(value.type.tensor_type.shape.dim[2:], ("rows", "columns")):
            axis.dim_param = f"{value.name} {name}"
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)
