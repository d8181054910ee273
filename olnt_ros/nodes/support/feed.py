"""One camera's frames, decoded once for every node of the process."""

import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from rclpy.node import Node
from rclpy.utilities import get_rmw_implementation_identifier
from sensor_msgs.msg import CompressedImage, Image

from olnt_ros.errors import InputError
from olnt_ros.frames import Frame
from olnt_ros.io.images.messages import ImageDecoder
from olnt_ros.io.stamps import Order, StampOrder, seconds
from olnt_ros.nodes.support.health import Problems
from olnt_ros.nodes.support.losses import Losses
from olnt_ros.nodes.support.topics import InputTopic, image_routes, type_name
from olnt_ros.nodes.support.transport import advice_on_losses

Item = TypeVar("Item")

_OUR_IMAGES = ("/annotated", "/foreground", "/probability_map", "/selector/view")
_QUEUE = 5
_CATCH_UP = 0.05  # seconds of work that a backlog may cost; older frames beyond it are dropped
_SILENCE = 3.0  # seconds without a frame before we say so


class Picture(NamedTuple):
    header: Any
    frame: Frame
    stamp: float  # the header's, in seconds; 0 if the camera gives none, or always the same
    time: float  # the same; but in place of 0, it advances as the frames arrive
    jumped_back: bool  # a bag looped or sought back


class Feed:
    """Stores images as they come and calls `wake`; `deliver` passes them on."""

    def __init__(self, node: Node, transport: str, wake: Callable[[bool], None]) -> None:
        routes = image_routes(node, "image", "compressed", transport)
        self._losses = Losses(_QUEUE)
        self.input = InputTopic(
            node, "image", routes, self._receive, depth=_QUEUE, on_loss=self._losses.take_event
        )
        self.problems = Problems(node.get_logger().warning)
        self.cost = 0.0  # seconds that the latest frames took, as the listeners report it
        self.time = 0.0  # that of the newest picture
        self.silent = False
        self._node, self._wake = node, wake
        self._listeners: list[Callable[[Picture], None]] = []
        self._backlog: list[Any] = []
        self._decoder, self._order = ImageDecoder(), StampOrder()
        self._received = self._skipped = self._late = self._bad = self._known_lost = 0
        self._heard = self._delivered = time.monotonic()
        self._rate, self._rate_since = 0.0, (self._heard, 0)

    def add_listener(self, listener: Callable[[Picture], None]) -> None:
        if not self._listeners:
            self._heard = time.monotonic()
            self.input.open()
        self._listeners.append(listener)

    def remove_listener(self, listener: Callable[[Picture], None]) -> None:
        self._listeners.remove(listener)
        if not self._listeners:
            self.input.close()
            self._backlog.clear()

    def forget_stamps(self) -> None:
        self._order = StampOrder()
        self.problems.clear("stuck")

    def time_of(self, message: Any) -> float:
        """The time of the frame that a message is about: with no useful stamp, the newest's."""
        stamp = stamp_of(message)
        return self.time if stamp in (0, self._order.stuck_at) else stamp

    def deliver(self) -> None:
        backlog, self._backlog = self._backlog, []
        self._losses.settle()
        for message in self.newest(backlog):
            if picture := self._picture(message):
                for listener in self._listeners:
                    listener(picture)

    def newest(self, backlog: list[Item]) -> list[Item]:
        """The frames that we can afford, at least one. The older ones count as dropped."""
        kept = backlog[-max(int(_CATCH_UP / max(self.cost, 1e-3)), 1) :]
        self._skipped += len(backlog) - len(kept)
        return kept

    def watch(self) -> None:
        """Call now and then, to follow the camera and to notice its silence and its losses."""
        self.input.follow()
        now = time.monotonic()
        since, received = self._rate_since
        if now - since > 0.9:
            self._rate = (self._received - received) / (now - since)
            self._rate_since = now, self._received
        self.silent = bool(self._listeners) and now - self._heard > _SILENCE
        if self.silent:
            self.problems.report("silence", self._explain_silence(), again_after=math.inf)
        if self._losses.in_transport > self._known_lost:
            self._known_lost = self._losses.in_transport
            text = f"{self._known_lost} images of {self.input.route.topic} were lost in transport"
            self.problems.report("loss", f"{text}: {_profile_advice()}")

    def figures(self) -> dict[str, object]:
        return {
            "input rate (Hz)": f"{self._rate:.1f}",
            "frames received": self._received,
            "frames dropped": self._skipped + self._losses.overflowed,
            "frames out of order": self._late,
            "frames lost in transport": self._losses.in_transport,
            "bad frames": self._bad,
        }

    def _receive(self, message: Any) -> None:
        self.problems.clear("silence")
        self.silent, self._heard = False, time.monotonic()
        self._received += 1
        self._backlog.append(message)
        self._wake(self._losses.add(stamp_of(message), self.input.missed))

    def _picture(self, message: Any) -> Picture | None:
        before, self._delivered = self._delivered, time.monotonic()
        try:
            frame = self._decoder.decode(message)
        except InputError as error:
            self._bad += 1
            self.problems.report("frame", f"skipped a frame of {self.input.route.topic}: {error}")
            return None
        stamp = stamp_of(message)
        order = self._order.judge(stamp)
        if order is Order.LATE:
            self._late += 1
            return None
        if self._order.stuck_at:
            text = f"the stamps of {self.input.route.topic} are stuck at {stamp:.3f} s"
            self.problems.report("stuck", f"{text}: timing its frames by their arrival", math.inf)
            stamp = 0.0
        self.time = stamp or self.time + self._delivered - before
        return Picture(message.header, frame, stamp, self.time, order is Order.JUMPED_BACK)

    def _explain_silence(self) -> str:
        topic = self.input.route.topic
        if self.input.connected:
            return f"no images on {topic}, which has a publisher: if it sends, {_profile_advice()}"
        if self.input.mismatch:
            return f"no images: {self.input.mismatch}"
        kinds = {type_name(Image), type_name(CompressedImage)}
        others = [
            name
            for name, types in self._node.get_topic_names_and_types()
            if kinds.intersection(types)
            and not name.endswith(_OUR_IMAGES)
            and self._node.count_publishers(name)
        ]
        return f"no images on {topic}: remap `image` to a camera; image topics: " + (
            ", ".join(others) or "none"
        )


def stamp_of(message: Any) -> float:
    return seconds(message.header.stamp.sec, message.header.stamp.nanosec)


def _profile_advice() -> str:
    return advice_on_losses(get_rmw_implementation_identifier())
