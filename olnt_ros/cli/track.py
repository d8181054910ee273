"""`olnt track`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from olnt_ros.cli.compiling import compiling_notice
from olnt_ros.cli.interrupts import Interrupts
from olnt_ros.cli.pipeline import Pipeline, counted
from olnt_ros.drawing import annotate
from olnt_ros.errors import InputError
from olnt_ros.io.outputs import check_outputs
from olnt_ros.io.tables.rows import EVENT_COLUMNS, TRACK_COLUMNS
from olnt_ros.io.tables.writer import CsvWriter
from olnt_ros.io.tracks import TrackWriter
from olnt_ros.offline import Run
from olnt_ros.settings.overrides import parse_assignments

if TYPE_CHECKING:
    from olnt_ros.site.events import Count


def run(
    interrupts: Interrupts,
    path: str,
    tracker: str | None,
    assignments: Sequence[str],
    pick: bool,
    show: bool,
    out: Path,
    table: Path | None,
    events: Path | None,
    out_bag: Path | None,
    video: Path | None,
    **options: Any,
) -> None:
    """The other options are those of `Run`."""
    settings = parse_assignments(assignments) | ({"tracker": tracker} if tracker else {})
    work = Run(path, settings=settings, **options)
    outputs, live = [out, table, events, out_bag, video], work.source.live
    check_outputs(outputs, work.files)
    if pick:
        _pick(work)
    if events and not (work.settings.lines + work.settings.zones).strip():
        raise InputError("--events needs lines or zones: add --set 'lines=door: 0.5,0 0.5,1'")

    with Pipeline(work.source, interrupts, work.first.frame.nbytes, show) as pipeline:
        keep = pipeline.enter_context
        present = pipeline.pictures(video, annotate)
        bag = None
        if out_bag:
            from olnt_ros.io.bags.writer import BagWriter

            bag = keep(BagWriter(out_bag, live=live))
        text = keep(TrackWriter(out, live=live))
        rows = keep(CsvWriter(table, TRACK_COLUMNS, live=live)) if table else None
        log = keep(CsvWriter(events, EVENT_COLUMNS, live=live)) if events else None

        def write_events() -> None:
            taken = work.take_events()
            if log:
                log.write(taken)

        pipeline.callback(write_events)  # after Ctrl-C as well
        with compiling_notice():  # only now, so that bad input is refused without this wait
            from olnt_ros.threads import limit_threads

            limit_threads(work.settings.threads)
            work.start(pipeline.preview)

        for given in pipeline.run(work.inputs()):
            record, (tracks, report) = given.record, work.update(given)
            text.write(record.number, tracks)
            if rows:
                rows.write(work.track_rows(tracks, report))
            if live or not log:  # a recording's events wait, to be put in order
                write_events()
            if bag:
                bag.write(record.nanoseconds, record.frame_id, tracks, record.logged)
            present(record, tracks, work.site.counts)
        work.finish()

    for count in work.counts:
        click.echo(_summary(count), err=True)
    pipeline.summarise(counted(work.track_count, "track"), *outputs)


def _pick(work: Run) -> None:
    from olnt_ros.cli.picked import PickedShapes
    from olnt_ros.cli.picker import Picker

    def apply(picked: PickedShapes) -> None:
        work.choose(picker.record, picked.boxes(picker.frame_size), picked.changed_settings())

    picked = PickedShapes(work.settings)
    with closing(Picker(apply)) as picker:
        if work.source.live:  # compile now, or the object would be gone before it is followed
            with compiling_notice():
                from olnt_ros.scene import Scene

                Scene(work.settings)
        work.source.while_waiting = picker.check
        picker.pick(picked, work.first, work.records if work.source.live else iter(()))
    if options := picked.options(picker.frame_size):
        click.echo(f"To repeat this choice, replace --pick with: {options}", err=True)


def _summary(count: Count) -> str:
    if not count.visits:
        return str(count)
    return f"{count}; {count.dwell:.1f} s in all, {count.dwell / count.visits:.1f} s a visit"
