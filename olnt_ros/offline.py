"""Tracking without ROS: the work behind `olnt_ros.track` and `olnt track`."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from olnt_ros.boxes import Box, Detection, checked_box
from olnt_ros.errors import InputError
from olnt_ros.frames import Frame, frame_size
from olnt_ros.geometry.lens import Lens
from olnt_ros.io.adapter import DetectorAdapter
from olnt_ros.io.ahead import read_ahead
from olnt_ros.io.calibration import lens_from_bag, lens_from_file
from olnt_ros.io.labels.detections import DetectionFile
from olnt_ros.io.live.address import live_address
from olnt_ros.io.records import Record, in_order, rate_without_stamps
from olnt_ros.io.sources import is_bag, open_source, user_path
from olnt_ros.io.tables.rows import EVENT_COLUMNS, TRACK_COLUMNS, Row, event_rows, track_rows
from olnt_ros.settings.files import picture_paths, read_settings
from olnt_ros.settings.nodes import TrackerNodeSettings
from olnt_ros.settings.outside import parse_size
from olnt_ros.settings.overrides import overridden

if TYPE_CHECKING:
    from olnt_ros.scene import Track
    from olnt_ros.site.events import Count
    from olnt_ros.site.site import SiteResult

Location = str | os.PathLike[str]
Progress = Callable[[Iterable[Any]], Iterable[Any]]

_MOST_REMEMBERED = 10_000  # tracks, so that days of a live camera take no more memory

_log = logging.getLogger(__name__)


def track(
    source: Location | int,
    *,
    boxes: Sequence[Iterable[float]] = (),
    detections: Location | None = None,
    topic: str | None = None,
    fps: float | None = None,
    start: int | None = None,
    end: int | None = None,
    refine: bool = False,
    count: int | None = None,
    config: Location | None = None,
    namespace: str | None = None,
    camera_info: Location | None = None,
    **settings: object,
) -> TrackRows:
    """The rows of `olnt track --table` as dicts, made as they are asked for.

    The arguments are the command's options, and any other keyword is a setting.
    """
    run = Run(
        str(source) if isinstance(source, int) else source,
        boxes=boxes,
        detections=detections,
        topic=topic,
        fps=fps,
        start=start,
        end=end,
        refine=refine,
        count=count,
        config=config,
        namespace=namespace,
        camera_info=camera_info,
        settings=settings,
    )
    run.start()
    return TrackRows(run)


class TrackRows(Iterator[dict[str, Any]]):
    """An iterator of rows. `events` and `counts` are complete once it has ended."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._rows = (dict(zip(TRACK_COLUMNS, row)) for row in run.rows())

    def __next__(self) -> dict[str, Any]:
        return next(self._rows)

    @property
    def events(self) -> list[dict[str, Any]]:
        """The rows of `--events`."""
        return [dict(zip(EVENT_COLUMNS, row)) for row in self._run.event_rows()]

    @property
    def counts(self) -> dict[str, dict[str, int]]:
        return {count.name: count.totals for count in self._run.counts or self._run.site.counts}


class Input(NamedTuple):
    record: Record
    afresh: bool
    detections: list[Detection] | None
    foreground: Frame | None = None


class Run:
    """Checks its inputs at once, and compiles only in `start`."""

    def __init__(
        self,
        source: Location,
        *,
        boxes: Sequence[str | Iterable[float]] = (),
        detections: Location | None = None,
        topic: str | None = None,
        fps: float | None = None,
        start: int | None = None,
        end: int | None = None,
        refine: bool = False,
        count: int | None = None,
        config: Location | None = None,
        namespace: str | None = None,
        camera_info: Location | None = None,
        settings: Mapping[str, object],
    ) -> None:
        config, camera_info = (user_path(name) if name else None for name in (config, camera_info))
        self._detecting, self.settings = overridden(read_settings(config, namespace), settings)
        listed = _detections_file(detections, source)
        detections_topic = os.fspath(detections) if detections and not listed else None
        self.source = open_source(source, topic, fps, detections_topic, start=start, end=end)
        self._refine, self._count = refine or count is not None, count
        if self._refine and self.source.live:
            raise InputError(
                "refine and count need later frames, which a live source lacks: record it first"
            )
        self.records = iter(self.source)
        self.first = self._last = next(self.records)

        self._file = file = self._read_detections(listed) if listed else None
        self.files = [*self.source.files, *(file.files if file else []), config, camera_info]
        self.files += picture_paths(self._detecting)
        self._has_detections, self._camera_info = bool(detections), camera_info
        self._adapter = DetectorAdapter(self.settings)
        self._lens = self._read_lens(self.settings)
        self._chosen = chosen_boxes(boxes, self.first.frame, self.settings.max_objects)
        # A source without stamps of its own is given some that start at 1 s. Tables start at 0.
        self._origin = 1.0 if self.first.logged is None else 0.0
        self.counts: list[Count] = []  # at the end
        self.track_count = 0
        self._ages: dict[int, float] = {}  # of the latest tracks, by number, in seconds
        self._events: list[Row] = []

    def choose(self, first: Record, boxes: Sequence[Box], settings: Mapping[str, object]) -> None:
        """Begin at this frame, with more boxes and other settings. A refusal changes nothing."""
        from olnt_ros.site.site import Site

        changed = self.settings.changed(settings)
        lens = self._read_lens(changed)
        Site(changed, lens=lens)  # refuses floor points that fit no floor
        self._chosen = chosen_boxes([*self._chosen, *boxes], first.frame, changed.max_objects)
        self.first, self.settings, self._lens = first, changed, lens

    def start(self, progress: Progress = iter) -> None:
        """With `refine`, it goes through the recording now, and `progress` wraps those passes."""
        from olnt_ros.scene import Scene
        from olnt_ros.site.site import Site

        from_motion = not self._chosen and not self._has_detections
        if self.settings.classes and (from_motion or (self._file and not self._file.has_classes)):
            classes = self.settings.classes
            _log.warning("classes is %r, but these detections have no classes", classes)
        rate = rate_without_stamps(self.source, self.first)
        self.site = Site(self.settings, lens=self._lens, **rate)
        self._detector = None
        if from_motion:
            from olnt_ros.detection import MotionDetector

            wanted = self._refine and not self._detecting.reference_image
            background = self._learn_background(progress) if wanted else None
            self._detector = MotionDetector(self._detecting, background=background, **rate)
        self._scene = Scene(self.settings, **rate)
        self._refined = self._look_ahead(progress) if self._refine else None

    def _learn_background(self, progress: Progress) -> Frame:
        from olnt_ros.refine import learn_background

        with _without_source_warnings():
            return learn_background(record.frame for record in progress(self.source))

    def _look_ahead(self, progress: Progress) -> Iterator[list[Track]]:
        from olnt_ros.refine import Refiner

        refiner = Refiner(self._scene, self._count)
        inputs = read_ahead(self._detected(self.source), self.first.frame.nbytes)
        with _without_source_warnings(), closing(inputs):
            for given in progress(inputs):
                self._follow(given)
                refiner.observe()
        return refiner.tracks()

    def inputs(self) -> Iterator[Input]:
        """Decodes and detects, which can run ahead of `update` on another thread."""
        records = chain([self.first], self.records)
        if self._refined:
            return (Input(record, afresh, None) for record, afresh in in_order(records))
        return self._detected(records)

    def _detected(self, records: Iterable[Record]) -> Iterator[Input]:
        warned = False
        for record, afresh in in_order(records):
            if self._detector is None:
                found = self._file.at(record.number) if self._file else record.detections
                found = found and self._adapter.adapt(found, frame_size(record.frame))
                yield Input(record, afresh, found)
                continue
            if afresh:
                self._detector.reset()
            motion = self._detector.detect(record.frame, record.stamp)
            if motion.warning and not warned:
                warned = True
                _log.warning("%s", motion.warning)
            yield Input(record, afresh, motion.detections, motion.foreground)

    def update(self, given: Input) -> tuple[list[Track], SiteResult]:
        record = self._last = given.record
        if given.afresh:
            self._events += event_rows(self.site.finish(), self._origin)
        tracks = next(self._refined, []) if self._refined else self._follow(given)
        self._note_ages(tracks)
        report = self.site.update(tracks, frame_size(record.frame), record.stamp, record.number)
        self._events += event_rows(report.events, self._origin)
        return tracks, report

    def _follow(self, given: Input) -> list[Track]:
        record = given.record
        if given.afresh:
            if chosen := [track.id for track in self._scene.tracks if track.chosen]:
                _log.warning("starting afresh ended the chosen tracks %s", ", ".join(chosen))
            self._scene.reset()
        tracks = self._scene.update(record.frame, record.stamp, given.detections, given.foreground)
        if record.number == self.first.number and self._chosen:
            for box in self._chosen:
                self._scene.select(box)
            tracks = self._scene.tracks
        return tracks

    def finish(self) -> None:
        """Ends the open visits, and warns of whatever was left out."""
        before, last = self.site.counts, self._last.number
        self._events += event_rows(self.site.finish(), self._origin)
        ended = zip(self.site.counts, before)  # their time counts, but they were still inside
        self.counts = [
            new._replace(totals=old.totals) if "inside" in old.totals else new for new, old in ended
        ]
        if self._file and last < min(self._file.labels.length, self.source.numbers[-1]):
            beyond = self._file.labels.where(self._file.labels.span(last).stop)
            _log.warning(
                "%s: the detections go on, but %s has only %d frames",
                beyond,
                self.source.path,
                last,
            )
        for kind, doubt in self._adapter.doubts().items():
            if kind != "classes" or not self._file or self._file.has_classes:  # else said at once
                _log.warning("%s", doubt)
        if self._detector and (advice := self._detector.advice(list(self._ages.values()))):
            _log.warning("%s", advice)
        if self._scene.refused:
            most = self.settings.max_objects
            _log.warning("refused objects past max_objects (%d): raise it", most)

    def rows(self) -> Iterator[Row]:
        inputs = self.inputs()
        for given in inputs if self.source.live else read_ahead(inputs, self.first.frame.nbytes):
            yield from self.track_rows(*self.update(given))
        self.finish()

    def track_rows(self, tracks: list[Track], report: SiteResult) -> list[Row]:
        """Of the latest frame."""
        return track_rows(self._last.number, report.time - self._origin, tracks, report.places)

    def event_rows(self) -> list[Row]:
        """All so far, in the order in which they happened."""
        return sorted(self._events, key=lambda row: row[0])

    def take_events(self) -> list[Row]:
        """The same, which are then forgotten."""
        rows, self._events = self.event_rows(), []
        return rows

    def _note_ages(self, tracks: list[Track]) -> None:
        for track in tracks:
            if track.placed:
                self.track_count += self._ages.pop(track.number, None) is None
                self._ages[track.number] = track.age
        while len(self._ages) > _MOST_REMEMBERED:
            del self._ages[next(iter(self._ages))]

    def _read_detections(self, path: Path) -> DetectionFile:
        size = parse_size(self.settings.detections_size) or frame_size(self.first.frame)
        return DetectionFile(path, size, self.source.files)

    def _read_lens(self, settings: TrackerNodeSettings) -> Lens | None:
        if self._camera_info:
            return lens_from_file(self._camera_info, settings.rectified)
        topic = getattr(self.source, "topic", None)
        if topic and settings.floor_points:
            return lens_from_bag(Path(self.source.path), topic, settings.rectified)
        return None


@contextmanager
def _without_source_warnings() -> Iterator[None]:
    """Every pass over a recording meets the same faults, and the last pass reports them."""
    logger = logging.getLogger("olnt_ros.io")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


def chosen_boxes(given: Sequence[str | Iterable[float]], frame: Frame, most: int) -> list[Box]:
    if len(given) > most:
        raise InputError(f"{len(given)} boxes are more than max_objects ({most}): raise it")
    boxes = (_typed_box(box) if isinstance(box, str) else box for box in given)
    return [checked_box(box, *frame_size(frame)) for box in boxes]


def _typed_box(text: str) -> Box:
    try:
        x, y, w, h = map(float, text.strip("()[] ").replace(",", " ").split())
    except ValueError:
        raise InputError(f"box {text!r} is not four numbers: give X,Y,W,H") from None
    return Box(x, y, w, h)


def _detections_file(detections: Location | None, source: Location) -> Path | None:
    """It names a file or a folder, unless there is none such and the source has topics."""
    if not detections:
        return None
    if address := live_address(source):
        raise InputError(f"{address.name} is live, and --detections is for a recording")
    path = user_path(detections)
    listed = path.is_file() or any(path.glob("*.txt")) or any(path.glob("labels/*.txt"))
    return path if listed or not is_bag(user_path(source)) else None
