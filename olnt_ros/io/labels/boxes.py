"""Reading boxes from MOTChallenge, OTB and VOT text: tracks, true labels or detections."""

import logging
import math
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from olnt_ros.errors import InputError
from olnt_ros.io.labels.columns import CENTRES, CORNERS
from olnt_ros.io.labels.corners import holds_corners
from olnt_ros.io.labels.numbers import NumberFile, Row

MAX_FRAME = 10_000_000

_LARGEST = 1e6  # pixels

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Labels:
    """Boxes in order of frame. Frames count from 1, and pixels from 0."""

    frames: NDArray[np.int64]
    ids: NDArray[np.int64]
    boxes: NDArray[np.float64]
    scores: NDArray[np.float64]  # in true labels, 0 means ignore
    classes: NDArray[np.int64]  # -1 for none
    lines: NDArray[np.int64]  # where each box stands in its file, or which message held it
    length: int  # the last frame that the file tells of
    name: str = "boxes"
    has_ids: bool = True  # False for a file of one object, with a line for each frame
    id_names: dict[int, str] = field(default_factory=dict)  # ids that were text in a bag
    class_names: dict[int, str] = field(default_factory=dict)
    place: str = "line"  # what `lines` counts

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[float]] | NDArray[Any], **details: Any) -> "Labels":
        """Rows of frame, id, x, y, w, h, and optionally score, line and class."""
        given = np.asarray(rows if isinstance(rows, np.ndarray) else list(rows), np.float64)
        table = np.tile([0, 0, 0, 0, 0, 0, 1.0, 0, -1], (len(given), 1))
        if len(given):
            table[:, : given.shape[1]] = given[np.argsort(given[:, 0], kind="stable")]
        frames, ids, lines, classes = (table[:, n].astype(np.int64) for n in (0, 1, 7, 8))
        details.setdefault("length", int(frames.max(initial=0)))
        return cls(frames, ids, table[:, 2:6], table[:, 6], classes, lines, **details)

    def only(self, keep: NDArray[Any] | slice) -> "Labels":
        columns = ("frames", "ids", "boxes", "scores", "classes", "lines")
        return replace(self, **{name: getattr(self, name)[keep] for name in columns})

    def span(self, frame: int) -> slice:
        """The rows of one frame."""
        return slice(*np.searchsorted(self.frames, (frame, frame + 1)))

    def spans(self, frames: NDArray[np.int64]) -> Iterable[slice]:
        return map(slice, *np.searchsorted(self.frames, (frames, frames + 1)).tolist())

    def id_name(self, number: int) -> str:
        return self.id_names.get(number, str(number))

    def where(self, row: int) -> str:
        return f"{self.name}, {self.place} {self.lines[row]}"


def read_labels(path: str | Path, image_size: tuple[float, float] | None = None) -> Labels:
    """The image's size helps to tell corners from sizes, where no header names them."""
    table = NumberFile(Path(path))
    numbers, lines = _rectangular(table)
    width = numbers.shape[1]
    if width == 4 or (
        width == 8 and not (table.words or table.columns.order) and _are_polygons(numbers)
    ):
        return _one_object(table, numbers, lines)
    if width < 6:
        raise table.error(
            lines[0],
            f"{width} numbers are no known layout: give x,y,w,h, or a VOT polygon, "
            "or MOTChallenge's frame,id,x,y,w,h",
        )
    return _many_objects(table, numbers, lines, image_size)


def _rectangular(table: NumberFile) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    values, lines = array("d"), array("q")
    first: Row | None = None
    for row in table:
        lines.append(row.line)
        # VOT marks a frame with no box by one number: 0, 1, 2 or nan.
        if len(row.values) == 1 and (row.values[0] in (0, 1, 2) or math.isnan(row.values[0])):
            values.extend([math.nan] * (len(first.values) if first else 0))
            continue
        if first is None:
            first = row
            values.extend([math.nan] * (len(lines) - 1) * len(row.values))
        if len(row.values) != len(first.values):
            row = _like(first, row, table)
        values.extend(row.values)
    if first is None:
        return np.full((len(lines), 4 if lines else 6), math.nan), np.array(lines, np.int64)
    return np.array(values).reshape(len(lines), len(first.values)), np.array(lines)


def _like(first: Row, row: Row, table: NumberFile) -> Row:
    """VOT mixes boxes and polygons in a file; any other change of layout is an error."""
    if (len(first.values), len(row.values)) == (8, 4) and abs(first.values[6]) > 1:
        x, y, w, h = row.values
        return Row(row.line, [x, y, x + w, y, x + w, y + h, x, y + h])
    if (len(first.values), len(row.values)) == (4, 8) and abs(row.values[6]) > 1:
        return Row(row.line, _around(np.array([row.values]))[0].tolist())
    raise table.error(
        row.line,
        f"{len(row.values)} numbers, but line {first.line} has {len(first.values)}: "
        "give every line the same layout",
    )


def _are_polygons(numbers: NDArray[np.float64]) -> bool:
    """Eight numbers are VOT's, unless they begin with a frame and an id and make no rectangle."""
    rows = numbers[(np.abs(numbers) < _LARGEST).all(axis=1)]
    if not len(rows) or (np.abs(rows[:, 6]) <= 1).all():  # the seventh is plainly a score
        return False
    if (rows[:, :2] % 1).any():
        return True
    corners = rows.reshape(-1, 4, 2)
    skew = np.abs(corners[:, 0] + corners[:, 2] - corners[:, 1] - corners[:, 3]).max(axis=1)
    return bool(np.mean(skew <= 0.25 * _around(rows)[:, 2:].min(axis=1)) > 0.5)


def _around(polygons: NDArray[np.float64]) -> NDArray[np.float64]:
    corners = polygons.reshape(-1, 4, 2)
    return np.hstack([corners.min(axis=1), corners.max(axis=1) - corners.min(axis=1)])


def _refuse(table: NumberFile, lines: NDArray[Any], bad: Any, problem: str) -> None:
    if bad.any():
        raise table.error(lines[bad.argmax()], problem)


def _check_boxes(table: NumberFile, lines: NDArray[Any], boxes: NDArray[np.float64]) -> None:
    unusable = ~(np.abs(boxes) < _LARGEST).all(axis=1)
    _refuse(
        table, lines, unusable, "the box is incomplete or absurdly large: give four pixel values"
    )
    negative = (boxes[:, 2:] < 0).any(axis=1)
    _refuse(table, lines, negative, "the box has a negative side: give x, y, width and height")
    if len(boxes) and boxes.max() <= 1:
        raise table.error(lines[0], "the boxes are in shares of the image: give pixels")


def _one_object(table: NumberFile, numbers: NDArray[np.float64], lines: NDArray[Any]) -> Labels:
    absent = (
        np.isnan(numbers).all(axis=1) | (numbers == 0).all(axis=1) | (numbers == -1).all(axis=1)
    )
    frames = np.flatnonzero(~absent) + 1
    steps = np.diff(lines)
    if len(steps) and steps.max() > steps.min():
        line = lines[(steps > steps.min()).argmax()] + 1
        _log.warning("%s, line %d: counted as no frame; write nan for an absence", table.path, line)
    with np.errstate(all="ignore"):
        given = numbers[~absent]
        boxes = _as_sizes(given, table.columns.box) if numbers.shape[1] == 4 else _around(given)
    _check_boxes(table, lines[~absent], boxes)
    ones = np.ones(len(frames))
    rows = np.column_stack([frames, ones, boxes, ones, lines[~absent]])
    return Labels.from_rows(rows, name=str(table.path), length=len(lines), has_ids=False)


def _as_sizes(boxes: NDArray[np.float64], layout: tuple[str, ...] | None) -> NDArray[np.float64]:
    first, second = boxes[:, :2], boxes[:, 2:]
    with np.errstate(all="ignore"):
        if layout == CORNERS:
            return np.hstack([first, second - first])
        return np.hstack([first - second / 2, second]) if layout == CENTRES else boxes


def _many_objects(
    table: NumberFile,
    numbers: NDArray[np.float64],
    lines: NDArray[Any],
    image_size: tuple[float, float] | None,
) -> Labels:
    frames, ids = numbers[:, 0], numbers[:, 1]
    _refuse(table, lines, frames == 0, "frame 0: count frames from 1, as MOTChallenge does")
    counted = (frames == np.floor(frames)) & (frames >= 1) & (frames <= MAX_FRAME)
    _refuse(table, lines, ~counted, f"the frame must be a whole number from 1 to {MAX_FRAME}")
    whole = (ids == np.floor(ids)) & (np.abs(ids) < 2**53)
    _refuse(table, lines, ~whole, "the id must be a whole number: give frame,id,x,y,w,h")
    boxes = _as_sizes(numbers[:, 2:6], table.columns.box)
    _check_boxes(table, lines, boxes)
    if table.columns.box is None and holds_corners(numbers, image_size, table.path):
        boxes = _as_sizes(boxes, CORNERS)
    scores = numbers[:, 6] if numbers.shape[1] > 6 else np.ones(len(lines))
    _refuse(table, lines, ~np.isfinite(scores), "the score is missing: give a number in column 7")
    boxes = boxes - (1, 1, 0, 0)
    rows = np.column_stack([frames, ids, boxes, scores, lines, _classes(numbers)])
    names = {number: word for word, number in table.words.items()}
    for word in (word for word in table.words if "\ufffd" in word):
        _log.warning("%s: the class %s has lost a letter: save the file as UTF-8", table.path, word)
    return Labels.from_rows(rows, name=str(table.path), class_names=names)


def _classes(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    """Column 8, as in MOT16, unless it holds MOT15's place in the world."""
    classes = numbers[:, 7] if numbers.shape[1] > 7 else np.full(len(numbers), -1.0)
    classes = np.where(np.isnan(classes), -1, classes)
    usable = ((classes == np.floor(classes)) & (np.abs(classes) < 2**53)).all()
    return classes if usable else np.full(len(numbers), -1.0)


def check_ids(labels: Labels) -> None:
    """Refuse boxes that do not form tracks."""
    order = np.lexsort((labels.ids, labels.frames))
    twice = (np.diff(labels.frames[order]) == 0) & (np.diff(labels.ids[order]) == 0)
    if len(labels.ids) and (labels.ids == -1).all():
        raise InputError(f"{labels.where(0)}: the ids are missing: give tracks, not detections")
    if twice.any():
        row = order[twice.argmax() + 1]
        raise InputError(
            f"{labels.where(row)}: id {labels.id_name(labels.ids[row])} is in frame "
            f"{labels.frames[row]} twice: give each object one box a frame"
        )
