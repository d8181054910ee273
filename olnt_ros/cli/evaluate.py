"""`olnt eval`."""

import json
import logging
from pathlib import Path

import click

from olnt_ros.errors import InputError
from olnt_ros.evaluation.comparison import compare
from olnt_ros.evaluation.wording import score_lines
from olnt_ros.io.outputs import check_outputs, staged
from olnt_ros.io.sources import is_bag, open_source, source_beside

_log = logging.getLogger(__name__)


def run(
    tracks: Path,
    truth: Path,
    as_json: bool,
    report: Path | None,
    path: Path | None,
    topic: str | None,
    fps: float | None,
    tracks_topic: str | None,
    truth_topic: str | None,
    track_id: str | None,
) -> None:
    if topic and path is None:
        path = next(filter(is_bag, (truth, tracks)), None)
        if path is None:
            raise InputError(f"--topic {topic} needs a bag: give it with --source")
    source = open_source(path, topic, fps) if path else None
    comparison = compare(tracks, truth, source, (tracks_topic, truth_topic), track_id)
    source = comparison.source
    if report and source is None and not is_bag(truth):
        source = source_beside(truth)
    parts = [file for bag in (tracks, truth) if bag.is_dir() for file in bag.iterdir()]
    check_outputs([report], [tracks, truth, *parts, *(source.files if source else [])])

    scores = comparison.scores()
    if report:
        from olnt_ros.evaluation.report import render_report  # matplotlib is slow to import

        with staged(report) as draft:
            draft.write_text(render_report(comparison, scores, source), "utf-8", "replace")
    for note in comparison.notes:
        _log.warning("%s", note)
    if as_json:
        click.echo(json.dumps({**scores, "notes": comparison.notes}, indent=2))
    else:
        for line in score_lines(scores):
            click.echo(f"{line.name:<13}{line.value:>8}   {line.meaning}")
