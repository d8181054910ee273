"""The `camera` node: plays a video or a bag through the other nodes, and drops no frame."""

import os
import time
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

import vision_msgs.msg
from builtin_interfaces.msg import Time
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from olnt_ros.errors import InputError
from olnt_ros.io.messages import detections_message
from olnt_ros.io.records import DEFAULT_FPS, Record, Source, nominal_stamp
from olnt_ros.io.sources import open_source
from olnt_ros.io.stamps import SECOND, Order, StampOrder
from olnt_ros.msg import Links
from olnt_ros.nodes.support.parameters import SEE_ALL_PARAMETERS, declare_settings
from olnt_ros.nodes.support.process import Process, ros_process
from olnt_ros.nodes.support.recording import Recording
from olnt_ros.nodes.support.topics import image_message
from olnt_ros.settings.nodes import CameraSettings
from olnt_ros.synthetic import crossing_scene

_PATIENCE = 600.0  # seconds for the nodes to start, or to answer a frame


class RenderedSource(Source):
    def __init__(self) -> None:
        self.path, self.files = Path("the rendered scene"), []
        self.fps, self.length = DEFAULT_FPS, 150

    def _read(self, only: Collection[int] | None = None) -> Iterator[Record]:
        for number, (frame, _) in enumerate(crossing_scene(self.length or 0), 1):
            if not only or number in only:
                yield Record.at(frame, number, nominal_stamp(number, self.fps))


class Camera(Node):
    def __init__(self, process: Process) -> None:
        super().__init__("camera", **SEE_ALL_PARAMETERS)
        process.add(self)
        self._process = process
        self.settings = declare_settings(self, CameraSettings())
        self._images = self.create_publisher(Image, "image", 2)
        self._time = self.create_publisher(Clock, "/clock", 10)
        self._links = {"detector": Links(), "tracker": Links()}
        for name in self._links:
            self.create_subscription(Links, f"{name}/links", _keeper(self._links, name), 1)
        self._answers: dict[str, Any] = {}
        self._awaited = {"tracks": vision_msgs.msg.Detection2DArray}
        if self.settings.video:
            self._awaited["annotated"] = Image
        for name, kind in self._awaited.items():
            self.create_subscription(kind, name, _keeper(self._answers, name), 2)
        if self.settings.detections_topic:
            kind = vision_msgs.msg.Detection2DArray
            self._detections = self.create_publisher(kind, "detections", 10)

    def play(self, source: Source, recording: Recording) -> None:
        self.get_logger().info("waiting for the nodes")
        self._wait(self._nodes_are_ready, "the detector and the tracker did not become active")
        self.get_logger().info(f"playing {source.path}")
        order = StampOrder()
        earliest, last = time.monotonic(), None
        for record in (_stamped(record, source.fps) for record in source):
            if order.judge(record.stamp) is Order.LATE:  # the nodes would not answer it
                continue
            if order.stuck_at and last:  # the nodes would time such frames by their arrival
                moved = last + 1 / source.fps
                record = record._replace(stamp=moved, nanoseconds=round(moved * SECOND))
            if self.settings.rate and last is not None:
                earliest += max(record.stamp - last, 0.0) / self.settings.rate
                self._pause(earliest)
            last = record.stamp
            stamp = self._publish(record)
            self._await_answers(stamp, record.number)
            recording.add(record, self._answers["tracks"], self._answers.get("annotated"))

    def _publish(self, record: Record) -> Time:
        self._answers.clear()
        stamp = Time(sec=record.nanoseconds // SECOND, nanosec=record.nanoseconds % SECOND)
        header = Header(stamp=stamp, frame_id=record.frame_id)
        self._time.publish(Clock(clock=stamp))
        if record.detections is not None:  # ahead of the image, so the tracker need not wait
            self._detections.publish(detections_message(vision_msgs.msg, header, record.detections))
        self._images.publish(image_message(header, record.frame))
        return stamp

    def _await_answers(self, stamp: Time, number: int) -> None:
        def answered() -> bool:
            stamps = [answer.header.stamp for answer in self._answers.values()]
            return stamps == [stamp] * len(self._awaited)

        self._wait(answered, f"the tracker did not answer frame {number}")

    def _nodes_are_ready(self) -> bool:
        """Whether they are active, and every link is known at both of its ends."""
        needs = {"tracker": {"image", *self._awaited}}
        one_process = self._links["detector"].one_process
        if self.settings.detections_topic:
            needs["tracker"].add("detections")
            if not self._detections.get_subscription_count():
                return False
        else:
            links = set() if one_process else {"detections", "foreground"}
            needs = {"tracker": needs["tracker"] | links, "detector": {"image"} | links}
        known = self.count_subscribers(self._images.topic_name)
        readers = max(known, 1 if one_process else len(needs))
        return self._images.get_subscription_count() >= readers and all(
            self._links[name].active and topics <= set(self._links[name].connected)
            for name, topics in needs.items()
        )

    def _wait(self, done: Callable[[], bool], failure: str) -> None:
        limit = time.monotonic() + _PATIENCE
        while not done():
            if time.monotonic() > limit:
                raise InputError(f"{failure} in {_PATIENCE:g} s: see what the nodes have logged")
            self._spin(0.1)

    def _pause(self, until: float) -> None:
        while (left := until - time.monotonic()) > 0:
            self._spin(min(left, 0.1))

    def _spin(self, seconds: float) -> None:
        if self._process.stopping:
            raise KeyboardInterrupt
        self._process.executor.spin_once(seconds)


def _keeper(latest: dict[str, Any], name: str) -> Callable[[Any], None]:
    return lambda message: latest.update({name: message})


def _stamped(record: Record, fps: float) -> Record:
    """Without a stamp the nodes would take the pace of the replay for the camera's."""
    if record.nanoseconds:
        return record
    stamp = nominal_stamp(record.number, fps)
    return record._replace(stamp=stamp / SECOND, nanoseconds=stamp)


def open_chosen_source(settings: CameraSettings) -> Source:
    if not settings.source:
        return RenderedSource()
    path = Path(settings.source).expanduser()
    try:
        return open_source(path, settings.topic or None, None, settings.detections_topic or None)
    except InputError as error:  # which names the command's options
        text = str(error).replace("--topic", "topic:=")
        raise InputError(text.replace("--detections", "detections_topic:=")) from None


def main() -> None:
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # we name a bad video in one line
    with ros_process() as process:
        camera = Camera(process)
        source = open_chosen_source(camera.settings)
        try:
            with Recording(camera.settings, source) as recording:
                camera.play(source, recording)
        except KeyboardInterrupt:  # the writers have kept what they had
            return
        print(recording.summary(), flush=True)
