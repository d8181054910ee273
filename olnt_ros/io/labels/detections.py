"""An outside detector's boxes, from a table or a folder of YOLO files."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from olnt_ros.boxes import Box, Detection
from olnt_ros.errors import InputError
from olnt_ros.io.labels.boxes import read_labels
from olnt_ros.io.labels.yolo import read_yolo_folder
from olnt_ros.io.messages import check_detection_count

_log = logging.getLogger(__name__)


class DetectionFile:
    """`recording` is the video, or the images in their order, in which the boxes were found."""

    def __init__(
        self,
        path: str | Path,
        image_size: tuple[float, float] | None = None,
        recording: Sequence[Path] = (),
    ) -> None:
        path = Path(path)
        if path.is_dir() and image_size:
            labels, self.files = read_yolo_folder(path, image_size, recording)
        else:
            labels, self.files = read_labels(path, image_size), [path]
        self.labels = labels
        if not labels.has_ids:
            raise InputError(
                f"{path} has no frame numbers: give frame,-1,x,y,w,h,score on each line"
            )
        self._frames, starts, counts = np.unique(
            labels.frames, return_index=True, return_counts=True
        )
        if len(counts):
            most = counts.argmax()
            place = f"{labels.where(starts[most])}: frame {self._frames[most]}"
            check_detection_count(counts[most], place)
        else:
            _log.warning("%s holds no detections", path)
        self._step = float(np.median(np.diff(self._frames))) if len(counts) > 1 else 1.0
        self.has_classes = bool((labels.classes >= 0).any())
        # MOTChallenge writes -1 for a value that is not given.
        scores = np.where(labels.scores == -1, 1, labels.scores)
        self._scores = scores.clip(0, 1)
        if (scores > 1).any():
            _log.warning("%s: scores above 1 count as 1", labels.where(int((scores > 1).argmax())))

    def at(self, number: int) -> list[Detection] | None:
        """A frame's detections, or None if the detector did not look at it.

        The format cannot tell a skipped frame from an empty one, so a frame without lines counts
        as skipped while the gap is no longer than this file's usual one.
        """
        rows = self.labels.span(number)
        if rows.start == rows.stop:
            last = self.labels.frames[rows.start - 1] if rows.start else 0
            return None if self._step > 1 and number - last < 1.5 * self._step else []
        boxes, scores = self.labels.boxes[rows].tolist(), self._scores[rows].tolist()
        names = map(self._class_name, self.labels.classes[rows].tolist())
        return list(map(Detection, map(Box._make, boxes), scores, names))

    def _class_name(self, number: int) -> str:
        return self.labels.class_names.get(number, "" if number < 0 else str(number))
