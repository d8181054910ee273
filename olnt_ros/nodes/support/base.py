"""What the nodes that watch a camera share."""

import math
import time
from collections.abc import Callable
from typing import Any, TypeVar

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.lifecycle import TransitionCallbackReturn
from std_srvs.srv import Trigger

from olnt_ros.errors import InputError
from olnt_ros.msg import Links
from olnt_ros.nodes.support.feed import Feed, Picture
from olnt_ros.nodes.support.health import Timings
from olnt_ros.nodes.support.managed import ManagedNode, key_values
from olnt_ros.nodes.support.scheduler import Scheduler
from olnt_ros.nodes.support.topics import InputTopic, OutputTopic, Route
from olnt_ros.settings.nodes import NodeSettings

Group = TypeVar("Group", bound=NodeSettings)

COMPILING = "preparing; the first start compiles for about a minute"


class CameraNode(ManagedNode[Group]):
    """A `feed` is another node's, in the same process."""

    def __init__(
        self, name: str, defaults: Group, feed: Feed | None = None, **options: Any
    ) -> None:
        super().__init__(name, defaults, **options)
        self.scheduler = Scheduler(self, self.steady_clock, self._work)
        self.feed = feed or Feed(self, self.settings.image_transport, self.scheduler.wake)
        self._owns_feed = feed is None
        self._timings = Timings()
        self._links = OutputTopic(self, Links, "~/links", depth=1)

    def on_picture(self, picture: Picture) -> None:
        """Hook: take a frame, and call `finished` when its outputs are out."""

    def work(self) -> float:
        """Hook: called after messages. Returns when to call again anyway, by time.monotonic."""
        return math.inf

    def add_input(
        self, name: str, kind: type | list[Route], receive: Callable[[Any], None], **options: Any
    ) -> InputTopic:
        def receive_and_work(message: Any) -> None:
            receive(message)
            self.scheduler.wake()

        return super().add_input(name, kind, receive_and_work, **options)

    def finished(self, picture: Picture, started: float) -> None:
        """Account for a frame whose work began at `started`, by time.perf_counter."""
        cost = time.perf_counter() - started
        self.feed.cost += (cost - self.feed.cost) / 4
        now = self.get_clock().now().nanoseconds / 1e9
        self._timings.add(cost, now - picture.stamp if picture.stamp and now else None)

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        result = super().on_activate(state)
        self.feed.add_listener(self._take_picture)
        self.get_logger().info(f"watching {self.feed.input.route.topic}")
        return result

    def on_deactivate(self, state: Any) -> TransitionCallbackReturn:
        if self.active:
            self.feed.remove_listener(self._take_picture)
        return super().on_deactivate(state)

    def serve_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.feed.forget_stamps()
        return super().serve_reset(_, response)

    def connected_topics(self) -> list[str]:
        return ["image"] * self.feed.input.connected + super().connected_topics()

    def current_problems(self) -> list[str]:
        return self.feed.problems.current() + super().current_problems()

    def tick(self) -> None:
        if self._owns_feed:
            self.feed.watch()
        super().tick()
        links = Links(active=self.active, connected=self.connected_topics())
        links.one_process = not self._owns_feed
        self._links.publish(links)

    def status(self) -> DiagnosticStatus:
        status = super().status()
        status.hardware_id = self.feed.input.route.topic
        status.values += key_values(self.feed.figures() | self._timings.take())
        if self.active and self.feed.silent:
            status.level = DiagnosticStatus.ERROR
        return status

    def _work(self) -> float:
        if self._owns_feed:
            self.feed.deliver()
        return self.work() if self.active else math.inf

    def _take_picture(self, picture: Picture) -> None:
        if picture.jumped_back:
            self.get_logger().info("the stamps jumped back, as when a bag loops: starting afresh")
            self.reset()
        try:
            self.on_picture(picture)
        except InputError as error:
            self.problems.report("picture", f"skipped a frame: {error}")
