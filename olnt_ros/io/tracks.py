"""Writing MOTChallenge text, which counts frames, ids and pixels from 1."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from olnt_ros.boxes import Box, Detection
from olnt_ros.io.outputs import Output

if TYPE_CHECKING:
    from olnt_ros.scene import Track


class TrackWriter(Output):
    def __init__(self, path: str | Path, *, live: bool = False) -> None:
        super().__init__(path, live=live)
        self._live = live
        self._file = self._stack.enter_context(self._draft.open("a"))

    def write(self, number: int, tracks: Iterable[Track]) -> None:
        """One frame's tracks, those whose place is known."""
        self.write_rows(number, ((t.number, t.box, t.confidence) for t in tracks if t.placed))

    def write_detections(self, number: int, detections: Iterable[Detection]) -> None:
        # Four decimals keep the detector's sixteenths of a pixel exact.
        self.write_rows(number, ((-1, box, score) for box, score, _ in detections), decimals=4)

    def write_rows(
        self, number: int, rows: Iterable[tuple[int, Box, float]], decimals: int = 2
    ) -> None:
        """One frame's id, box and score for each object."""
        line = f"{number},%d" + f",%.{decimals}f" * 4 + ",%.3f,-1,-1,-1\n"
        self._file.write(
            "".join(line % (id_, x + 1, y + 1, w, h, score) for id_, (x, y, w, h), score in rows)
        )
        if self._live:
            self._file.flush()
