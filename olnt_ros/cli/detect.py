"""`olnt detect`."""

import logging
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from olnt_ros.boxes import Detection
from olnt_ros.cli.compiling import compiling_notice
from olnt_ros.cli.interrupts import Interrupts
from olnt_ros.cli.pipeline import Pipeline, counted
from olnt_ros.drawing import bgr_copy, draw_box, track_colour
from olnt_ros.frames import Frame
from olnt_ros.io.images.masks import MaskWriter
from olnt_ros.io.outputs import check_outputs
from olnt_ros.io.records import in_order, rate_without_stamps
from olnt_ros.io.sources import open_source
from olnt_ros.io.tracks import TrackWriter
from olnt_ros.settings.files import picture_paths, read_settings
from olnt_ros.settings.overrides import overridden, parse_assignments

_log = logging.getLogger(__name__)


def run(
    interrupts: Interrupts,
    path: str,
    topic: str | None,
    fps: float | None,
    start: int | None,
    end: int | None,
    config: Path | None,
    namespace: str | None,
    assignments: Sequence[str],
    out: Path,
    masks: Path | None,
    video: Path | None,
    show: bool,
) -> None:
    settings, _ = read_settings(config, namespace)
    (settings,) = overridden([settings], parse_assignments(assignments))
    source = open_source(path, topic, fps, start=start, end=end)
    check_outputs([out, masks, video], [*source.files, config, *picture_paths(settings)])
    records = iter(source)
    first = next(records)

    with Pipeline(source, interrupts, first.frame.nbytes, show) as pipeline:
        present = pipeline.pictures(video, _boxed)
        save = None
        if masks:
            folder = pipeline.enter_context(MaskWriter(masks, live=source.live))
            save = pipeline.behind(folder.write)
        text = pipeline.enter_context(TrackWriter(out, live=source.live))
        with compiling_notice():  # only now, so that bad input is refused without this wait
            from olnt_ros.detection import MotionDetector
            from olnt_ros.threads import limit_threads

            limit_threads(settings.threads)
            detector = MotionDetector(settings, **rate_without_stamps(source, first))

        count = 0
        for record, afresh in pipeline.run(in_order(chain([first], records))):
            if afresh:
                detector.reset()
            motion = detector.detect(record.frame, record.stamp)
            if motion.warning:  # the command prints each warning only once
                _log.warning("%s", motion.warning)
            detections = motion.detections
            count += len(detections)
            text.write_detections(record.number, detections)
            if save:
                save(record.number, detector.full_mask())
            present(record, detections)
    if advice := detector.advice():
        _log.warning("%s", advice)
    pipeline.summarise(counted(count, "detection"), out, masks, video)


def _boxed(frame: Frame, detections: list[Detection]) -> Frame:
    canvas = bgr_copy(frame)
    for detection in detections:
        draw_box(canvas, detection.box, track_colour(2))
    return canvas
