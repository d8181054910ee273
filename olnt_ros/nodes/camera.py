"""The `camera` node: plays a recording or a live camera through the other nodes.

It sends a frame once the last is answered: every frame of a recording, and a live camera's newest.
"""

import logging
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

import vision_msgs.msg
from builtin_interfaces.msg import Time
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.exceptions import InvalidParameterValueException
from rclpy.node import Node
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from olnt_ros.errors import InputError
from olnt_ros.io.live.address import live_address, without_passwords
from olnt_ros.io.messages import detections_message
from olnt_ros.io.records import DEFAULT_FPS, Record, Source, nominal_stamp, numbered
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
_LIVE_PATIENCE = 3.0  # seconds for the answer to a live frame


class RenderedSource(Source):
    def __init__(self) -> None:
        self.path, self.files = "the rendered scene", []
        self.fps, self.length = DEFAULT_FPS, 150

    def _read(self, only: Sequence[int]) -> Iterator[Record]:
        for number, (frame, _) in numbered(crossing_scene(self.length or 0), only):
            yield Record.at(frame, number, nominal_stamp(number, self.fps))


class CameraPlayer(Node):
    def __init__(self, process: Process) -> None:
        # Anyone can read a parameter, and bags record them, so ours holds no password.
        self.source_text = text = _undeclared_source()
        address = live_address(text)
        shown = Parameter(
            "source", value=address.name if address else without_passwords(text, [text])
        )
        super().__init__("camera", parameter_overrides=[shown], **SEE_ALL_PARAMETERS)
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

    def play(self, source: Source, records: Iterable[Record], recording: Recording) -> None:
        self.get_logger().info("waiting for the nodes")
        if not self._wait(self._nodes_are_ready, _PATIENCE):
            raise _gave_up("the detector and the tracker did not become active")
        self.get_logger().info(f"playing {source.path}")
        order, patience = StampOrder(), _LIVE_PATIENCE if source.live else _PATIENCE
        earliest, last = time.monotonic(), None
        for record in (_stamped(record, source.fps) for record in records):
            if order.judge(record.stamp) is Order.LATE:  # the nodes would not answer it
                continue
            if order.stuck_at and last:  # the nodes would time such frames by their arrival
                moved = last + 1 / source.fps
                record = record._replace(stamp=moved, nanoseconds=round(moved * SECOND))
            if self.settings.rate and not source.live and last is not None:
                earliest += max(record.stamp - last, 0.0) / self.settings.rate
                self._pause(earliest)
            last = record.stamp
            stamp = self._publish(record)
            if self._wait(partial(self._is_answered, stamp), patience):
                recording.add(record, self._answers["tracks"], self._answers.get("annotated"))
            elif source.live:  # the tracker may be restarting, and the camera goes on
                self.get_logger().warning("the tracker does not answer", throttle_duration_sec=60)
            else:
                raise _gave_up(f"the tracker did not answer frame {record.number}")

    def _publish(self, record: Record) -> Time:
        self._answers.clear()
        stamp = Time(sec=record.nanoseconds // SECOND, nanosec=record.nanoseconds % SECOND)
        header = Header(stamp=stamp, frame_id=record.frame_id)
        self._time.publish(Clock(clock=stamp))
        if record.detections is not None:  # ahead of the image, so the tracker need not wait
            self._detections.publish(detections_message(vision_msgs.msg, header, record.detections))
        self._images.publish(image_message(header, record.frame))
        return stamp

    def _is_answered(self, stamp: Time) -> bool:
        stamps = [answer.header.stamp for answer in self._answers.values()]
        return stamps == [stamp] * len(self._awaited)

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

    def _wait(self, done: Callable[[], bool], seconds: float) -> bool:
        limit = time.monotonic() + seconds
        while not done():
            if time.monotonic() > limit:
                return False
            self.spin(0.1)
        return True

    def _pause(self, until: float) -> None:
        while (left := until - time.monotonic()) > 0:
            self.spin(min(left, 0.1))

    def spin(self, seconds: float = 0.0) -> None:
        if self._process.stopping:
            raise KeyboardInterrupt
        self._process.executor.spin_once(seconds)


class _ToRosLog(logging.Handler):
    """Passes on the library's warnings, such as that of a lost camera."""

    def __init__(self, node: Node) -> None:
        super().__init__()
        self._logger = node.get_logger()

    def emit(self, record: logging.LogRecord) -> None:
        self._logger.warning(record.getMessage())


def _gave_up(failure: str) -> InputError:
    return InputError(f"{failure} in {_PATIENCE:g} s: see what the nodes have logged")


def _keeper(latest: dict[str, Any], name: str) -> Callable[[Any], None]:
    return lambda message: latest.update({name: message})


def _stamped(record: Record, fps: float) -> Record:
    """Without a stamp the nodes would take the pace of the replay for the camera's."""
    if record.nanoseconds:
        return record
    stamp = nominal_stamp(record.number, fps)
    return record._replace(stamp=stamp / SECOND, nanoseconds=stamp)


def _undeclared_source() -> str:
    """The `source` that the user gave. A declaration would publish it, so we refuse our own."""
    given: list[Any] = []

    def note_and_refuse(parameters: list[Parameter]) -> SetParametersResult:
        given.append(parameters[0].value)
        return SetParametersResult(successful=False)

    probe = Node("camera", enable_rosout=False, start_parameter_services=False)
    probe.add_on_set_parameters_callback(note_and_refuse)
    with suppress(InvalidParameterValueException):
        probe.declare_parameter("source", "", ParameterDescriptor(dynamic_typing=True))
    probe.destroy_node()
    number = type(given[0]) is int  # `source:=0` is a webcam
    return CameraSettings(source=str(given[0]) if number else given[0]).source


def open_chosen_source(text: str, settings: CameraSettings) -> Source:
    if not text:
        return RenderedSource()
    try:
        return open_source(text, settings.topic or None, None, settings.detections_topic or None)
    except InputError as error:  # which names the command's options
        message = str(error).replace("--topic", "topic:=")
        raise InputError(message.replace("--detections", "detections_topic:=")) from None


def _run() -> None:
    with ros_process() as process:
        camera = CameraPlayer(process)
        logging.getLogger("olnt_ros").addHandler(_ToRosLog(camera))
        source = open_chosen_source(camera.source_text, camera.settings)
        source.while_waiting = camera.spin
        with suppress(KeyboardInterrupt):  # the writers have kept what they had
            records = iter(source)
            first = next(records)  # a camera that cannot be reached fails here, at once
            with Recording(camera.settings, source) as recording:
                if source.live:  # a stop is its proper end, and its first frame is old by now
                    with suppress(KeyboardInterrupt):
                        camera.play(source, records, recording)
                else:
                    camera.play(source, chain([first], records), recording)
            print(recording.summary(), flush=True)


def main() -> None:
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # we name a bad video in one line
    try:
        _run()
    except SystemExit as stop:  # rcl repeats an argument that it cannot parse
        sys.exit(without_passwords(str(stop.code), sys.argv))
