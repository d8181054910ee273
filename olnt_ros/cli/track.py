"""`olnt track`."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from olnt_ros.boxes import Box, Detection, checked_box
from olnt_ros.cli.compiling import compiling_notice, scene_compiled_aside
from olnt_ros.cli.interrupts import Interrupts
from olnt_ros.cli.pipeline import Pipeline, counted, in_order, rate_without_stamps
from olnt_ros.drawing import annotate
from olnt_ros.errors import InputError
from olnt_ros.frames import Frame, frame_size
from olnt_ros.io.detections import DetectionFile
from olnt_ros.io.outputs import check_outputs
from olnt_ros.io.records import Record
from olnt_ros.io.sources import is_bag, open_source
from olnt_ros.io.tracks import TrackWriter
from olnt_ros.settings.files import picture_paths, read_settings

if TYPE_CHECKING:
    from olnt_ros.detection import MotionDetector
    from olnt_ros.scene import Scene
    from olnt_ros.settings.detector import DetectorSettings
    from olnt_ros.settings.tracker import TrackerSettings

_log = logging.getLogger(__name__)


class Step(NamedTuple):
    record: Record
    afresh: bool
    detections: list[Detection] | None
    foreground: Frame | None = None


def run(
    interrupts: Interrupts,
    path: Path,
    boxes: Sequence[str],
    detections: str | None,
    tracker: str | None,
    topic: str | None,
    fps: float | None,
    config: Path | None,
    out: Path,
    out_bag: Path | None,
    video: Path | None,
) -> None:
    detector_settings, settings = read_settings(config)
    settings = settings.changed({"tracker": tracker} if tracker else {})
    listed = _detections_file(detections, path)
    source = open_source(path, topic, fps, None if listed else detections)
    check_outputs(
        [out, out_bag, video], [*source.files, listed, config, *picture_paths(detector_settings)]
    )
    file = DetectionFile(listed) if listed else None
    from_motion = not boxes and not detections
    if settings.classes and (from_motion or (file and not file.has_classes)):
        _log.warning("classes is %r, but these detections have no classes", settings.classes)
    records = iter(source)
    first = next(records)
    chosen = chosen_boxes(boxes, first.frame, settings.max_objects)

    with Pipeline(source, interrupts, first.frame.nbytes) as pipeline:
        text = pipeline.enter_context(TrackWriter(out))
        show = pipeline.video(video, annotate) if video else None
        bag = None
        if out_bag:
            from olnt_ros.io.bag_writer import BagWriter

            bag = pipeline.enter_context(BagWriter(out_bag))
        # Only now, so that bad input is refused without this wait.
        detector, scene = _start(
            detector_settings if from_motion else None, settings, rate_without_stamps(source, first)
        )

        numbers: set[int] = set()
        for record, afresh, found, foreground in pipeline.run(
            _steps(chain([first], records), detector, file)
        ):
            if afresh:
                scene.reset()
            tracks = scene.update(record.frame, record.stamp, found, foreground)
            if record is first and chosen:
                for box in chosen:
                    scene.select(box)
                tracks = scene.tracks
            numbers.update(track.number for track in tracks if track.placed)
            text.write(record.number, tracks)
            if bag:
                bag.write(record.nanoseconds, record.frame_id, tracks, record.logged)
            if show:
                show(record.frame, tracks)

    if file and file.labels.length > record.number:
        beyond = file.labels.where(file.labels.span(record.number).stop)
        _log.warning(
            "%s: the detections go on, but %s has only %d frames", beyond, path, record.number
        )
    if scene.refused:
        _log.warning("refused objects past max_objects (%d): raise it", settings.max_objects)
    pipeline.summarise(counted(len(numbers), "track"), out, out_bag, video)


def _detections_file(detections: str | None, source: Path) -> Path | None:
    """`--detections` names a file, unless there is none such and the source has topics."""
    if not detections:
        return None
    file = Path(os.path.expanduser(detections))  # noqa: PTH111  as for the other paths
    return file if file.is_file() or not is_bag(source) else None


def _start(
    detecting: DetectorSettings | None, tracking: TrackerSettings, rate: dict[str, float]
) -> tuple[MotionDetector | None, Scene]:
    with compiling_notice():
        from olnt_ros.scene import Scene
        from olnt_ros.threads import limit_threads

        limit_threads(tracking.threads)
        detector = None
        if detecting:
            from olnt_ros.detection import MotionDetector

            with scene_compiled_aside(tracking.tracker):
                detector = MotionDetector(detecting, **rate)
        return detector, Scene(tracking, **rate)


def chosen_boxes(texts: Sequence[str], frame: Frame, most: int) -> list[Box]:
    if len(texts) > most:
        raise InputError(f"{len(texts)} boxes are more than max_objects ({most}): raise it")
    boxes = []
    for text in texts:
        try:
            x, y, w, h = map(float, text.strip("()[] ").replace(",", " ").split())
        except ValueError:
            raise InputError(f"box {text!r} is not four numbers: give X,Y,W,H") from None
        boxes.append(checked_box((x, y, w, h), *frame_size(frame)))
    return boxes


def _steps(
    records: Iterable[Record], detector: MotionDetector | None, file: DetectionFile | None
) -> Iterator[Step]:
    for record, afresh in in_order(records):
        if detector is None:
            yield Step(record, afresh, file.at(record.number) if file else record.detections)
            continue
        if afresh:
            detector.reset()
        motion = detector.detect(record.frame, record.stamp)
        yield Step(record, afresh, motion.detections, motion.foreground)
