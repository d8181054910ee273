"""Folders with a text file for each frame, as YOLO's tools write them.

A line is `class cx cy w h [score] [id]`, with the box in shares of the image.
"""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from olnt_ros.errors import InputError
from olnt_ros.io.labels.boxes import MAX_FRAME, Labels
from olnt_ros.io.labels.numbers import NumberFile
from olnt_ros.io.outputs import visible_files

_CLASS_LIST = "classes.txt"
_NUMBERED = re.compile(r"(.*?)(\d+)")
_MARGIN = 0.5  # shares of the image, by which a box may pass its border

_log = logging.getLogger(__name__)


def read_yolo_folder(
    folder: Path, image_size: tuple[float, float], recording: Sequence[Path]
) -> tuple[Labels, list[Path]]:
    """The boxes, and the files that were read."""
    folder = folder / "labels" if (folder / "labels").is_dir() else folder
    files = [f for f in sorted(visible_files(folder)) if f.suffix.lower() == ".txt"]
    frames = _frames(folder, [file for file in files if file.name != _CLASS_LIST], recording)
    rows = [row for frame, file in frames.items() for row in _rows(file, frame, image_size)]
    listed = NumberFile(folder / _CLASS_LIST)
    names = {line - 1: name for line, name in listed.lines()} if listed.path.is_file() else {}
    return Labels.from_rows(rows, name=str(folder), class_names=names, place="frame"), files


def _frames(folder: Path, files: list[Path], recording: Sequence[Path]) -> dict[int, Path]:
    """A file belongs to the image of its name, or else to the frame that its name ends in."""
    images = {image.stem: number for number, image in enumerate(recording, 1)}
    named = {images[file.stem]: file for file in files if file.stem in images}
    if named and len(images) > 1:
        return named
    series: dict[str, dict[int, Path]] = defaultdict(dict)
    for file in files:
        if match := _NUMBERED.fullmatch(file.stem):
            series[match[1]][int(match[2])] = file
    if not series:
        raise InputError(f"{folder} holds no YOLO files: give a folder of files like video_1.txt")
    ours = [series[f"{stem}_"] for stem in images if f"{stem}_" in series] or list(series.values())
    if len(ours) > 1:
        one, other = (next(iter(found.values())).name for found in ours[:2])
        raise InputError(f"{folder} holds two series, like {one} and {other}: keep only one")
    (numbered,) = ours
    if max(numbered) >= MAX_FRAME:
        raise InputError(f"{numbered[max(numbered)]} is no frame's: name it as its image is named")
    if 0 in numbered:
        _log.warning("%s counts from 0: taking %s for frame 1", folder, numbered[0].name)
        return {number + 1: file for number, file in numbered.items()}
    return numbered


def _rows(file: Path, frame: int, image_size: tuple[float, float]) -> Iterator[tuple[float, ...]]:
    table, (width, height) = NumberFile(file), image_size
    for line, text in table.lines():
        if text.startswith("#"):
            continue
        values = table.numbers(line, text)
        if not 5 <= len(values) <= 7:
            raise table.error(
                line, f"{len(values)} numbers: give boxes, as class cx cy w h [score]"
            )
        kind, x, y, w, h, score = (*values, 1.0)[:6]
        if not (kind.is_integer() and 0 <= kind < MAX_FRAME):
            raise table.error(line, "the class must come first, as a whole number")
        centred = all(-_MARGIN <= share <= 1 + _MARGIN for share in (x, y))
        if not centred or not all(0 <= share <= 1 + _MARGIN for share in (w, h)):
            raise table.error(line, "give the box's centre and size as shares of the image, 0 to 1")
        if len(values) == 6 and score.is_integer() and score > 1:  # a tracker's id, and no score
            score = 1.0
        if not 0 <= score <= 1:
            raise table.error(line, "the score must be from 0 to 1")
        box = (x - w / 2) * width, (y - h / 2) * height, w * width, h * height
        yield frame, -1, *box, score, frame, kind
