"""Reading one camera's places on the floor back from its table."""

import csv
import math
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from olnt_ros.errors import InputError
from olnt_ros.io.labels.boxes import MAX_FRAME
from olnt_ros.io.labels.numbers import NumberFile, number_in
from olnt_ros.io.tables.rows import ERROR_COLUMNS
from olnt_ros.site.measurement import FloorMeasurement

_NEEDED = ("frame", "time", "floor_x", "floor_y", "id")
_NUMBERS = (*_NEEDED[:4], *ERROR_COLUMNS)
_MOST_TITLE_LINES = 10
_LARGEST = 1e10  # seconds or metres


@dataclass(frozen=True)
class FloorTable:
    """`frames`, `times` and `starts` have an entry for each frame that has rows."""

    path: Path
    frames: Any
    times: Any
    starts: list[int]  # its first row; and one more entry, for the end
    places: Any  # for each row: x, y and the covariance, or NaN
    names: list[tuple[str, str]]  # for each row: id and class

    def tracks(self, index: int) -> list[FloorMeasurement]:
        rows = slice(*self.starts[index : index + 2])
        return [
            FloorMeasurement(id_, x, y, (xx, xy, yy), label)
            for (id_, label), (x, y, xx, xy, yy) in zip(
                self.names[rows], self.places[rows].tolist()
            )
            if not math.isnan(x)
        ]


def read_floor_table(path: Path) -> FloorTable:
    table = NumberFile(path)
    values, names, known = array("d"), [], dict[tuple[str, str], tuple[str, str]]()
    for line, numbers, name in _rows(table):
        values.extend((line, *numbers))
        names.append(known.setdefault(name, name))
    rows = np.array(values).reshape(-1, 1 + len(_NUMBERS))
    order = np.argsort(rows[:, 1], kind="stable")  # a spreadsheet may have sorted them otherwise
    rows, names = rows[order], [names[row] for row in order.tolist()]
    lines, frames, times, x, y, sigma_x, sigma_y, correlation = rows.T

    def refuse(bad: Any, problem: str) -> None:
        if bad.any():
            raise table.error(int(lines[bad.argmax()]), problem)

    whole = (frames == np.floor(frames)) & (frames >= 1) & (frames <= MAX_FRAME)
    refuse(~whole, f"the frame must be a whole number from 1 to {MAX_FRAME}")
    refuse(np.isnan(times), "the time is missing: give seconds")
    refuse((np.abs(rows) > _LARGEST).any(axis=1), "a number is too large: give seconds and metres")
    refuse(np.isnan(x) != np.isnan(y), "half of a place is missing: give floor_x and floor_y")
    refuse(np.fmin(sigma_x, sigma_y) < 0, "a sigma is negative: give metres, or leave it empty")
    refuse(np.abs(correlation) > 1, "the correlation must be from -1 to 1")
    new_frame = np.diff(frames, prepend=0) > 0
    step = np.diff(times, prepend=-math.inf)
    refuse(new_frame & (step <= 0), "time does not go on from the frame before: give one recording")
    refuse(~new_frame & (step != 0), "its frame has another time too: give one camera's table")
    seen = np.column_stack([frames, np.unique([id_ for id_, _ in names], return_inverse=True)[1]])
    repeated = np.ones(len(rows), bool)
    repeated[np.unique(seen @ (len(rows), 1), return_index=True)[1]] = False
    refuse(repeated, "its id is in this frame twice: give each track one row a frame")
    if len(rows) and np.isnan(x).all():
        raise InputError(f"{path} has no places on the floor: track with floor_points set")

    usual = FloorMeasurement("", 0, 0).covariance[0]
    xx, yy = (np.where(np.isnan(sigma), usual, sigma**2) for sigma in (sigma_x, sigma_y))
    xy = np.nan_to_num(correlation).clip(-0.9999, 0.9999) * np.sqrt(xx * yy)
    starts = [*np.flatnonzero(new_frame).tolist(), len(rows)]
    places = np.column_stack([x, y, xx, xy, yy])
    return FloorTable(path, frames[new_frame], times[new_frame], starts, places, names)


def _rows(table: NumberFile) -> Iterator[tuple[int, list[float], tuple[str, str]]]:
    lines = table.lines()
    separator, header = _header(table, lines)
    numbers = [header.index(name) if name in header else -1 for name in _NUMBERS]
    id_at, class_at = header.index("id"), header.index("class") if "class" in header else -1
    for line, text in lines:
        if text.startswith("#"):
            continue
        cells = _cells(text, separator)
        if len(cells) < len(header) or any(cells[len(header) :]):
            raise table.error(line, f"{len(cells)} cells, but the header names {len(header)}")
        cells.append("")  # for the columns that the header lacks
        try:
            values = [float(cells[at] or "nan") for at in numbers]
        except ValueError:
            values = [_typed_number(table, line, cells[at], text) for at in numbers]
        if not (id_ := cells[id_at].strip().removesuffix(".0")):
            raise table.error(line, "the id is missing: give each track one")
        yield line, values, (id_, cells[class_at].strip())


def _header(table: NumberFile, lines: Iterator[tuple[int, str]]) -> tuple[str, list[str]]:
    fewest = list(_NEEDED)
    for line, text in islice(lines, _MOST_TITLE_LINES):
        for separator in ",;\t|":
            names = [cell.strip().lower().replace(" ", "_") for cell in _cells(text, separator)]
            missing = [name for name in _NEEDED if name not in names]
            if not missing:
                if twice := [name for name in (*_NUMBERS, "id") if names.count(name) > 1]:
                    raise table.error(line, f"the column {twice[0]} is there twice: keep one")
                return separator, names
            fewest = min(fewest, missing, key=len)
    raise InputError(
        f"{table.path} has no column {', '.join(fewest)}: give a file of `olnt track --table`"
    )


def _cells(text: str, separator: str) -> list[str]:
    if '"' not in text:
        return text.split(separator)
    return next(csv.reader([text], delimiter=separator, skipinitialspace=True))


def _typed_number(table: NumberFile, line: int, cell: str, text: str) -> float:
    try:
        return number_in(cell.strip(), text)
    except ValueError:
        raise table.error(line, f"{cell[:40]!r} is not a number: correct it") from None
