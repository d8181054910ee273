"""The tracker's floor, lines and zones."""

import math
from pathlib import Path
from typing import Any

from std_msgs.msg import Header
from std_srvs.srv import Trigger

from olnt_ros.errors import InputError
from olnt_ros.frames import frame_size
from olnt_ros.geometry.floor import Floor
from olnt_ros.geometry.lens import Lens
from olnt_ros.io.stamps import SECOND
from olnt_ros.io.tables.rows import EVENT_COLUMNS, event_rows
from olnt_ros.io.tables.writer import append_rows
from olnt_ros.msg import SiteCount, SiteCountArray, SiteEvent
from olnt_ros.nodes.support.feed import Picture
from olnt_ros.nodes.support.managed import ManagedNode
from olnt_ros.nodes.support.topics import OutputTopic
from olnt_ros.nodes.tracking.calibration import Calibration
from olnt_ros.nodes.tracking.floor_outputs import FloorObject, FloorOutputs
from olnt_ros.scene import Track
from olnt_ros.settings.nodes import TrackerNodeSettings
from olnt_ros.settings.site import SiteSettings, parse_floor_points
from olnt_ros.site.events import Count, Event
from olnt_ros.site.measurement import FloorMeasurement
from olnt_ros.site.places import Place
from olnt_ros.site.site import Site


class SiteOutputs:
    """With `floor_points` set, it is this that publishes on `tracks_3d`."""

    def __init__(
        self,
        node: ManagedNode[TrackerNodeSettings],
        tracks_3d: OutputTopic,
        calibration: Calibration,
    ) -> None:
        self._node, self._calibration, self._site = node, calibration, Site()
        self._events = node.add_output("events", SiteEvent, depth=1000)
        self._counts = node.add_output("counts", SiteCountArray, depth=30)
        self._floor = FloorOutputs(node, tracks_3d)
        node.create_service(Trigger, "~/reset_counts", self._reset_counts)
        self._settings = SiteSettings()
        self._lens: Lens | None = None  # with which the floor was fitted
        self._fault = ""  # why floor_points do not fit
        self._frame_id = ""
        self._log([])  # a file that cannot be written ends the node at once

    @property
    def has_floor(self) -> bool:
        return bool(self._settings.floor_points.strip())

    @property
    def counts(self) -> list[Count]:
        return self._site.counts

    def check(self, settings: SiteSettings) -> None:
        """Refuses new floor points. Those given at the start may fit a lens that is yet to come."""
        points = parse_floor_points(settings.floor_points)
        if points and settings.floor_points != self._node.settings.floor_points:
            Floor(points, self._calibration.lens)

    def configure(self, settings: SiteSettings) -> None:
        self._lens = self._calibration.lens
        try:
            events, self._fault = self._site.configure(settings, self._lens), ""
        except InputError as error:
            self._fault = str(error)
            events = self._site.configure(settings.changed({"floor_points": ""}))
        self._settings = settings
        self._publish_events(events)

    def finish(self) -> None:
        self._publish_events(self._site.finish())

    @property
    def status(self) -> str:
        if not self.has_floor or self._fault:
            return f"off: {self._fault or 'no floor_points'}"
        return "on" if self._lens else f"on, not undistorted: {self._calibration.fault}"

    def publish(self, picture: Picture, tracks: list[Track]) -> None:
        if self._calibration.lens is not self._lens:
            self.configure(self._settings)
        if self._fault:
            self._node.problems.report("floor", self._fault)
        self._frame_id = picture.header.frame_id
        report = self._site.update(tracks, frame_size(picture.frame), picture.time)
        self._publish_events(report.events)
        if self._counts.connected:
            counts = [SiteCount(name=c.name, dwell=c.dwell, **c.totals) for c in self.counts]
            self._counts.publish(SiteCountArray(header=picture.header, counts=counts))
        if self.has_floor and self._floor.connected:
            placed = [(t, report.places[t.number]) for t in tracks if t.number in report.places]
            header = Header(stamp=picture.header.stamp, frame_id=self._settings.floor_frame)
            self._floor.publish(header, [self._floor_object(*pair) for pair in placed])

    def _floor_object(self, track: Track, place: Place) -> FloorObject:
        measured = FloorMeasurement(
            track.id, *place[:2], (place.xx, place.xy, place.yy), track.label
        )
        upright = self._settings.anchor == "bottom"
        across = place.width if upright else math.sqrt(place.width * place.height)
        size = across, across, place.height if upright else 0.0
        velocity = None if math.isnan(place.vx) else (place.vx, place.vy)
        return FloorObject(track.number, measured, float(track.confidence), size, velocity)

    def _publish_events(self, events: list[Event]) -> None:
        for event in events if self._node.context.ok() else ():  # ROS may have shut down first
            message = SiteEvent(
                id=event.id, class_id=event.label, event=event.kind, name=event.name
            )
            message.direction, message.reason = event.direction, event.reason
            message.dwell, message.header.frame_id = event.dwell or 0.0, self._frame_id
            stamp = message.header.stamp
            stamp.sec, stamp.nanosec = divmod(round(max(event.time, 0) * SECOND), SECOND)
            self._events.publish(message)
        if events:
            try:
                self._log(events)
            except InputError as error:
                self._node.problems.report("events_file", str(error))

    def _log(self, events: list[Event]) -> None:
        if name := self._node.settings.events_file:
            append_rows(Path(name).expanduser(), EVENT_COLUMNS, event_rows(events))

    def _reset_counts(self, _: Any, response: Trigger.Response) -> Trigger.Response:
        response.success, response.message = True, "; ".join(map(str, self.counts))
        self._site.clear_counts()
        return response
