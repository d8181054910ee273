"""Tables for spreadsheets and pandas."""

import csv
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from olnt_ros.io.outputs import Output

# Where a cell, or a part that a spreadsheet in another language takes for one, begins a formula.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[-=+@])")


class CsvWriter(Output):
    """None is an empty cell."""

    def __init__(self, path: str | Path, columns: Sequence[str]) -> None:
        super().__init__(path)
        file = self._draft.open("a", encoding="utf-8", errors="replace", newline="")
        self._writer = csv.writer(self._stack.enter_context(file), lineterminator="\n")
        self._writer.writerow(columns)

    def write(self, rows: Iterable[Sequence[object]]) -> None:
        self._writer.writerows(
            [_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
        )


@lru_cache(maxsize=1024)
def _as_text(cell: str) -> str:
    """A spreadsheet runs nothing that follows an apostrophe."""
    return _FORMULA.sub("'", cell.replace("\r", "\n").replace("\0", ""))
