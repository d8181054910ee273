"""Tables for spreadsheets and pandas."""

import csv
import os
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TextIO

from olnt_ros.errors import InputError
from olnt_ros.io.outputs import Output

# Where a cell, or a part that a spreadsheet in another language takes for one, begins a formula.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[-=+@])")


class CsvWriter(Output):
    """None is an empty cell."""

    def __init__(self, path: str | Path, columns: Sequence[str], *, live: bool = False) -> None:
        super().__init__(path, live=live)
        self._live = live
        self._file = self._stack.enter_context(_opened(self._draft))
        self.write([columns])

    def write(self, rows: Iterable[Sequence[object]]) -> None:
        _write(self._file, rows)
        if self._live:
            self._file.flush()


def append_rows(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Add to a log, or begin one. It is closed each time, so it can be moved away at any time."""
    try:
        with _opened(path) as file, path.open("rb") as earlier:
            header = earlier.readline(1000).decode("utf-8-sig", "replace").strip()
            if not file.tell():
                _write(file, [columns])
            elif header != ",".join(columns):
                raise InputError(f"{path} holds something else: give a new file, or an earlier log")
            else:
                earlier.seek(-1, os.SEEK_END)
                file.write("" if earlier.read(1) == b"\n" else "\n")  # a power cut ended the last
            _write(file, rows)
    except OSError as error:
        raise InputError(f"cannot write {path} ({error.strerror}): choose another place") from None


def _opened(path: Path) -> TextIO:
    return path.open("a", encoding="utf-8", errors="replace", newline="")


def _write(file: TextIO, rows: Iterable[Sequence[object]]) -> None:
    csv.writer(file, lineterminator="\n").writerows(
        [_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )


@lru_cache(maxsize=1024)
def _as_text(cell: str) -> str:
    """A spreadsheet runs nothing that follows an apostrophe."""
    return _FORMULA.sub("'", cell.replace("\r", "\n").replace("\0", ""))
