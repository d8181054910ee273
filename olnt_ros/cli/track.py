"""`olnt track`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from olnt_ros.cli.compiling import compiling_notice, scene_compiled_aside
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
    path: Path,
    boxes: Sequence[str],
    detections: str | None,
    tracker: str | None,
    topic: str | None,
    fps: float | None,
    config: Path | None,
    namespace: str | None,
    assignments: Sequence[str],
    camera_info: Path | None,
    out: Path,
    table: Path | None,
    events: Path | None,
    out_bag: Path | None,
    video: Path | None,
) -> None:
    settings = parse_assignments(assignments) | ({"tracker": tracker} if tracker else {})
    work = Run(path, boxes, detections, topic, fps, config, namespace, camera_info, settings)
    outputs = [out, table, events, out_bag, video]
    check_outputs(outputs, work.files)
    if events and not (work.settings.lines + work.settings.zones).strip():
        raise InputError("--events needs lines or zones: add --set 'lines=door: 0.5,0 0.5,1'")

    with Pipeline(work.source, interrupts, work.first.frame.nbytes) as pipeline:
        text = pipeline.enter_context(TrackWriter(out))
        rows = pipeline.enter_context(CsvWriter(table, TRACK_COLUMNS)) if table else None
        if events:
            log = pipeline.enter_context(CsvWriter(events, EVENT_COLUMNS))
            pipeline.callback(lambda: log.write(work.event_rows()))  # after Ctrl-C as well
        show = pipeline.video(video, annotate) if video else None
        bag = None
        if out_bag:
            from olnt_ros.io.bags.writer import BagWriter

            bag = pipeline.enter_context(BagWriter(out_bag))
        with compiling_notice():  # only now, so that bad input is refused without this wait
            from olnt_ros.threads import limit_threads

            limit_threads(work.settings.threads)
            work.start(scene_compiled_aside)

        numbers: set[int] = set()
        for given in pipeline.run(work.inputs()):
            record, (tracks, report) = given.record, work.update(given)
            numbers.update(track.number for track in tracks if track.placed)
            text.write(record.number, tracks)
            if rows:
                rows.write(work.track_rows(tracks, report))
            if bag:
                bag.write(record.nanoseconds, record.frame_id, tracks, record.logged)
            if show:
                show(record.frame, tracks, work.site.counts)
        work.finish()

    for count in work.counts:
        click.echo(_summary(count), err=True)
    pipeline.summarise(counted(len(numbers), "track"), *outputs)


def _summary(count: Count) -> str:
    if not count.visits:
        return str(count)
    return f"{count}; {count.dwell:.1f} s in all, {count.dwell / count.visits:.1f} s a visit"
