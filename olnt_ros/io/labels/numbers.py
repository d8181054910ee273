"""Rows of numbers, as programs, spreadsheets and people write them."""

import csv
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from olnt_ros.errors import InputError
from olnt_ros.io.labels.columns import Columns, named_columns

_LONGEST_LINE = 100_000
_MOST_TITLE_LINES = 10
_NO_VALUE = {"", "na", "n/a", "#n/a", "none", "null"}
_NUMBER = re.compile(r"['m]?[-+−.]?\d[-+.,\de]*|nan", re.IGNORECASE)
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # not a spreadsheet's error, such as #REF!
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([,.\s])\d{3}([,.]\d+)?")
_FIRST_WORD = 10**9
_BOX_COLUMNS = 7  # a class name may stand after these
_NOT_GIVEN = ("", "-1", "", "", "", "", "1", "-1")  # for the columns that a header lacks


class Row(NamedTuple):
    line: int
    values: list[float]


class NumberFile:
    """Cells may be parted by commas, semicolons, tabs or spaces, under a title and a header."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.columns = Columns()  # from the header, once rows are being read
        self.words: dict[str, int] = {}  # class names, and the numbers that stand for them

    def __iter__(self) -> Iterator[Row]:
        titles: list[str] = []
        started = False
        for number, line in self.lines():
            if not started and not _is_numbers(line):
                if number > _MOST_TITLE_LINES and not _COMMENT.match(line):
                    raise self.error(number, "no row of numbers has begun: give a file of boxes")
                titles = [*titles[-1:], line]  # a row of units may follow the header
                continue
            if not started:
                self._read_header(titles, number, line)
                started = True
            if not _COMMENT.match(line):
                yield Row(number, self.numbers(number, line))
        if titles and not started and len(_cells(titles[-1])) < 4:
            raise self.error(1, "the file holds no rows of numbers: give a file of boxes")

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {problem}")

    def lines(self) -> Iterator[tuple[int, str]]:
        try:
            with self.path.open(encoding="utf-8-sig", errors="replace") as file:
                for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), 1):
                    if "\0" in line or len(line) == _LONGEST_LINE:
                        raise self.error(number, "this is not plain text: save it as UTF-8 CSV")
                    if line.strip(' \t\n,;"\xa0\x1a'):
                        yield number, line.strip(" \n\x1a")
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}") from None

    def _read_header(self, titles: list[str], number: int, first_row: str) -> None:
        for title in reversed(titles):
            header = _cells(title.lstrip("# "))
            # Words parted by spaces may be a sentence, unless there is one for each cell.
            prose = _COMMENT.match(title) or not re.search("[,;\t|]", title)
            if self.columns.box or (prose and len(header) != len(_cells(first_row))):
                continue
            self._width = len(header)
            try:
                self.columns = named_columns(header) if len(header) >= 4 else Columns()
            except InputError as error:
                raise self.error(number, str(error)) from None

    def numbers(self, number: int, line: str) -> list[float]:
        order = self.columns.order
        if order is None:
            try:
                return list(map(float, line.split(",")))
            except ValueError:  # VOT's masks begin with an "m" and the box around them
                cells = _cells(line[1:])[:4] if line[0] == "m" else _cells(line)
        elif len(cells := _cells(line)) > self._width:
            raise self.error(number, f"{len(cells)} cells, but the header names {self._width}")
        else:
            cells += [""] * (self._width - len(cells))
            cells = [_NOT_GIVEN[n] if at is None else cells[at] for n, at in enumerate(order)]
        values = []
        for column, cell in enumerate(cells):
            try:
                values.append(number_in(cell, line))
            except ValueError:
                if column < _BOX_COLUMNS or _NUMBER.fullmatch(cell):
                    raise self.error(number, f"{cell[:40]!r} is not a number: correct it") from None
                values.append(self.words.setdefault(cell, _FIRST_WORD + len(self.words)))
        return values


def number_in(cell: str, line: str) -> float:
    if cell.lower() in _NO_VALUE:
        return math.nan
    text = cell.replace("−", "-").lstrip("'")
    if grouped := _GROUPED.fullmatch(text):
        mark, fraction = grouped.groups()
        # Beside decimal points, a comma can only group thousands, and the other way round.
        other_decimals = r"\d\.\d" if mark == "," else r"(^|[;\t])-?[\d.]+,\d+($|[;\t])"
        if fraction or mark.isspace() or re.search(other_decimals, line):
            text = text.replace(mark, "", 1)
    return float(text.replace(",", "."))


def _is_numbers(line: str) -> bool:
    """By most of its cells, so that a slip in the first row cannot pass for a title."""
    cells = _cells(line)
    numbered = len(cells) > 1 and cells == [str(n) for n in range(len(cells))]  # pandas's header
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
    return 2 * numbers > len(cells) and not numbered and not _COMMENT.match(line)


def _cells(line: str) -> list[str]:
    # Commas come last but for spaces: beside semicolons or tabs they are decimal marks.
    marks = ";\t|," if not re.search(r",\s*\t|\t\s*,", line) else ","
    inner = line.strip(" \t;")
    # A box has three separators or more, and a class name may hold a stray one.
    separator = max(
        (mark for mark in marks if mark in inner),
        key=lambda mark: min(inner.count(mark), 3),
        default=" ",
    )
    reader = csv.reader([line], delimiter=separator, skipinitialspace=True)
    cells = [cell.strip().rstrip(";") for cell in next(reader)]
    while cells and not cells[-1]:
        cells.pop()
    return cells
