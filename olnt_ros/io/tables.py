"""Rows of numbers, as programs, spreadsheets and people write them."""

import csv
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from olnt_ros.errors import InputError

_LONGEST_LINE = 100_000
_MOST_TITLE_LINES = 10
_NO_VALUE = {"", "na", "n/a", "#n/a", "none", "null"}
_NUMBER = re.compile(r"['m]?[-+−.]?\d[-+.,\de]*|nan", re.IGNORECASE)
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # not a spreadsheet's error, such as #REF!
_FIRST_WORD = 10**9
_BOX_COLUMNS = 7  # a class name may stand after these


class Row(NamedTuple):
    line: int
    values: list[float]


class Table:
    """Cells may be parted by commas, semicolons, tabs or spaces, under a title and a header."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.header: list[str] = []  # the last line above the numbers, once they are being read
        self.words: dict[str, int] = {}  # class names, and the numbers that stand for them

    def __iter__(self) -> Iterator[Row]:
        title, started = "", False
        for number, line in self._lines():
            if not started and not _is_numbers(line):
                if number > _MOST_TITLE_LINES and not _COMMENT.match(line):
                    raise self.error(number, "no row of numbers has begun: give a file of boxes")
                title = line
                continue
            if not started:
                self.header = _cells(title.lstrip("# "))
                started = True
            if not _COMMENT.match(line):
                yield Row(number, self._numbers(number, line))
        if title and not started and len(_cells(title)) < 4:
            raise self.error(1, "the file holds no rows of numbers: give a file of boxes")

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {problem}")

    def _lines(self) -> Iterator[tuple[int, str]]:
        try:
            with self.path.open(encoding="utf-8-sig", errors="replace") as file:
                for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), 1):
                    if "\0" in line or len(line) == _LONGEST_LINE:
                        raise self.error(number, "this is not plain text: save it as UTF-8 CSV")
                    if line.strip(' \t\n,;"\xa0\x1a'):
                        yield number, line.strip(" \n\x1a")
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}") from None

    def _numbers(self, number: int, line: str) -> list[float]:
        try:
            return list(map(float, line.split(",")))
        except ValueError:
            pass
        values = []
        # VOT's masks begin with an "m" and the box around them.
        for column, cell in enumerate(_cells(line[1:])[:4] if line[0] == "m" else _cells(line)):
            if "." in line and re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell):
                cell = cell.replace(",", "")  # beside decimal points, it can only group thousands
            try:
                text = cell.replace(",", ".").replace("−", "-").lstrip("'")
                values.append(math.nan if cell.lower() in _NO_VALUE else float(text))
            except ValueError:
                if column < _BOX_COLUMNS or _NUMBER.match(cell):
                    raise self.error(number, f"{cell[:40]!r} is not a number: correct it") from None
                values.append(self.words.setdefault(cell, _FIRST_WORD + len(self.words)))
        return values


def _is_numbers(line: str) -> bool:
    """By most of its cells, so that a slip in the first row cannot pass for a title."""
    cells = _cells(line)
    numbered = len(cells) > 1 and cells == [str(n) for n in range(len(cells))]  # pandas's header
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
    return 2 * numbers > len(cells) and not numbered and not _COMMENT.match(line)


def _cells(line: str) -> list[str]:
    # Commas come last but for spaces: beside semicolons or tabs they are decimal marks.
    marks = ";\t|," if not re.search(r",\s*\t|\t\s*,", line) else ","
    separator = next((mark for mark in marks if mark in line.strip(" \t;")), " ")
    reader = csv.reader([line], delimiter=separator, skipinitialspace=True)
    cells = [cell.strip().rstrip(";") for cell in next(reader)]
    while cells and not cells[-1]:
        cells.pop()
    return cells
