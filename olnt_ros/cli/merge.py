"""`olnt merge`."""

import logging
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import numpy as np

from olnt_ros.cli.pipeline import counted
from olnt_ros.errors import InputError
from olnt_ros.io.outputs import check_outputs
from olnt_ros.io.records import DEFAULT_FPS
from olnt_ros.io.tables.reader import FloorTable, read_floor_table
from olnt_ros.io.tables.rows import MERGED_COLUMNS, merged_rows
from olnt_ros.io.tables.writer import CsvWriter
from olnt_ros.settings.files import read_merger_settings
from olnt_ros.settings.overrides import overridden, parse_assignments
from olnt_ros.site.merger import MergedTrack, Merger

_ROUNDING = 1e-3  # seconds; a frame this little after another is taken with it
_FARTHEST_APART = 30 * 86400  # seconds, between two tables that are on one clock

_log = logging.getLogger(__name__)


def run(paths: Sequence[Path], config: Path | None, assignments: Sequence[str], out: Path) -> None:
    (settings,) = overridden([read_merger_settings(config)], parse_assignments(assignments))
    check_outputs([out], [*paths, config])
    tables = {name: read_floor_table(path) for name, path in _camera_names(paths).items()}
    tables = {name: table for name, table in tables.items() if len(table.frames)}
    _check_clocks(list(tables.values()))
    # A table is never late, however slow its camera.
    delay = max([settings.max_delay, *(min(1.5 * _step(table), 60) for table in tables.values())])
    settings = settings.changed({"max_delay": delay})

    ids: set[int] = set()
    shared: set[int] = set()
    with CsvWriter(out, MERGED_COLUMNS) as writer:
        for frame, time, tracks in merge_tables(tables, Merger(settings)):
            writer.write(merged_rows(frame, time, tracks))
            ids.update(track.id for track in tracks)
            shared.update(track.id for track in tracks if len(track.sources) > 1)
    click.echo(
        f"{counted(len(ids), 'object')} from {counted(len(paths), 'camera')}, "
        f"{len(shared)} seen by several at once: {out}",
        err=True,
    )


def merge_tables(
    tables: dict[str, FloorTable], merger: Merger
) -> Iterator[tuple[int, float, list[MergedTrack]]]:
    """At each of the first table's frames, from the rows up to that time and no later ones."""
    if not tables:
        return
    reports = sorted(
        (time, camera, index) for camera, table in tables.items() for time, index in _times(table)
    )
    timeline = _Timeline(list(tables.values()))
    in_sight: dict[str, float] = {}  # the cameras that see something, and when they last did
    taken, frame, now = 0, 0, -math.inf
    while taken < len(reports):
        frame += 1
        if max(in_sight.values(), default=-math.inf) <= now - merger.settings.max_delay:
            frame = max(frame, timeline.frame_at(reports[taken][0]))  # skip a time of nothing
        now = timeline.time_of(frame)
        while taken < len(reports) and reports[taken][0] <= now + _ROUNDING:
            time, camera, index = reports[taken]
            merger.add(camera, time, tables[camera].tracks(index) if index >= 0 else [])
            in_sight[camera] = time if index >= 0 else -math.inf
            taken += 1
        yield frame, now, merger.merge(now)


def _times(table: FloorTable) -> Iterator[tuple[float, int]]:
    """Each frame's time and index; -1 for a frame with no rows, in which nothing was seen."""
    times, step = table.times.tolist(), _step(table)
    skip = np.median(np.diff(table.frames)) if len(times) > 1 else 1
    gaps = np.diff(table.frames, append=math.inf) > 1.5 * skip
    for index, (time, gap, following) in enumerate(zip(times, gaps, [*times[1:], math.inf])):
        yield time, index
        if gap:
            empty = min(time + step, (time + following) / 2)
            yield empty, -1
            # One more each second, for as long as ids are remembered: the camera has not died.
            yield from ((empty + n, -1) for n in range(1, 61) if empty + n < following < math.inf)


def _step(table: FloorTable) -> float:
    return float(np.median(np.diff(table.times))) if len(table.times) > 1 else 1 / DEFAULT_FPS


class _Timeline:
    """The first table's frames, and those in which it has no rows: between, before and after."""

    def __init__(self, tables: list[FloorTable]) -> None:
        periods = (np.ptp(t.times) / np.ptp(t.frames) for t in tables if len(t.frames) > 1)
        self._period = max(float(next(periods, 1 / DEFAULT_FPS)), _ROUNDING)
        self._frames, self._times = tables[0].frames, tables[0].times
        start, earliest = self.time_of(1), min(tables, key=lambda table: table.times[0])
        if earliest.times[0] < start - 1:
            early = start - earliest.times[0]
            _log.warning("left out the first %.1f s of %s: name it first", early, earliest.path)

    def time_of(self, frame: int) -> float:
        beyond = frame - min(max(frame, self._frames[0]), self._frames[-1])
        return float(np.interp(frame, self._frames, self._times) + beyond * self._period)

    def frame_at(self, time: float) -> int:
        beyond = time - min(max(time, self._times[0]), self._times[-1])
        return math.floor(np.interp(time, self._times, self._frames) + beyond / self._period)


def _camera_names(paths: Sequence[Path]) -> dict[str, Path]:
    """The files' names, or their paths where those are alike."""
    for number, path in enumerate(paths):
        if path.resolve() in map(Path.resolve, paths[:number]):
            raise InputError(f"{path} is given twice: give each camera's table once")
    names = {path.stem: path for path in paths}
    return names if len(names) == len(paths) else {str(path): path for path in paths}


def _check_clocks(tables: list[FloorTable]) -> None:
    for table in tables[1:]:
        if abs(table.times[0] - tables[0].times[0]) > _FARTHEST_APART:
            raise InputError(
                f"{tables[0].path} starts at {tables[0].times[0]:.0f} s and {table.path} at "
                f"{table.times[0]:.0f} s: give tables whose times are on one clock"
            )
