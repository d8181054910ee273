"""What the nodes that watch a camera share: lifecycle, parameters, reset and diagnostics."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, TypeVar

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from lifecycle_msgs.srv import ChangeState
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.time import Time
from rosgraph_msgs.msg import Clock as ClockMessage
from std_srvs.srv import Trigger

from olnt_ros.errors import InputError
from olnt_ros.nodes.feed import Feed, Picture
from olnt_ros.nodes.health import Problems, Timings
from olnt_ros.nodes.parameters import SEE_ALL_PARAMETERS, declare_settings, on_change
from olnt_ros.nodes.topics import Input, Output, Route, take_waiting
from olnt_ros.settings.nodes import NodeSettings

Group = TypeVar("Group", bound=NodeSettings)

COMPILING = "preparing; the first start compiles for up to half a minute"

_TICK = 0.5  # seconds; diagnostics go out on every second tick
_CLOCK_QUEUE = 10


class CameraNode(LifecycleNode, Generic[Group]):
    """A subclass makes its inputs and outputs in `__init__`, and overrides the hooks.

    It hears its inputs only while it is active. A `feed` is another node's, in the same process.
    """

    def __init__(self, name: str, defaults: Group, feed: Feed | None = None) -> None:
        super().__init__(name, **SEE_ALL_PARAMETERS)
        self.settings = declare_settings(self, defaults)
        on_change(self, self._change)
        self.feed = feed or Feed(self, self.settings.image_transport)
        self.problems = Problems(self.get_logger().warning)
        # Timers run on this, so that they go on while simulated time stands still.
        self.steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self.active = self._prepared = False
        self._owns_feed = feed is None
        self._inputs: list[Input] = []
        self._outputs: list[Output] = []
        self._timings = Timings()
        self._ticks = 0
        self._failure = ""
        self._diagnostics = Output(self, DiagnosticArray, "/diagnostics")
        self.create_service(Trigger, "~/reset", self._serve_reset)
        self.create_timer(_TICK, self._tick, clock=self.steady_clock)
        transitions = next(item for item in self.services if item.srv_type is ChangeState)
        transitions.callback = _refusing(transitions.callback)

    def prepare(self) -> None:
        """Hook: build, and compile, what processes the frames."""

    def apply(self, settings: Group) -> None:
        """Hook: take new settings once prepared. An InputError refuses them."""

    def reset(self) -> None:
        """Hook: forget all that was seen."""

    def on_picture(self, picture: Picture) -> None:
        """Hook: take a frame, and call `finished` when its outputs are out."""

    def work(self) -> None:
        """Hook: called once the inputs have passed on all that came, and at the `deadline`."""

    @property
    def deadline(self) -> float:
        """Hook: by time.monotonic."""
        return math.inf

    def figures(self) -> dict[str, object]:
        """Hook: more values for the diagnostics, once prepared."""
        return {}

    @property
    def inputs(self) -> list[Input]:
        """The image last, so that what belongs to it is there before it."""
        return [*self._inputs, self.feed.input]

    def poll_inputs(self) -> None:
        """All but the image."""
        for source in self._inputs:
            source.poll()

    def add_input(
        self,
        name: str,
        kind: type | list[Route],
        receive: Callable[[list[Any]], None],
        **options: Any,
    ) -> Input:
        routes = kind if isinstance(kind, list) else [Route(self.resolve_topic_name(name), kind)]
        self._inputs.append(Input(self, name, routes, receive, **options))
        return self._inputs[-1]

    def add_output(self, name: str, kind: type, depth: int = 10) -> Output:
        self._outputs.append(Output(self, kind, name, depth))
        return self._outputs[-1]

    def finished(self, picture: Picture, started: float) -> None:
        """Account for a frame whose work began at `started`, by time.perf_counter."""
        cost = time.perf_counter() - started
        self.feed.cost += (cost - self.feed.cost) / 4
        now = self._now().nanoseconds / 1e9
        self._timings.add(cost, now - picture.stamp if picture.stamp and now else None)

    def refuse(self, text: str) -> None:
        """Answer a command that cannot be obeyed."""
        self.problems.report("command", text, again_after=0.0)

    def autostart(self) -> None:
        if self.settings.autostart:
            if self.trigger_configure() != TransitionCallbackReturn.SUCCESS:
                raise InputError(self._failure)
            self.trigger_activate()

    def on_configure(self, state: Any) -> TransitionCallbackReturn:
        try:
            self.prepare()
        except Exception as error:  # rclpy would swallow it without a word
            self._failure = str(error) if isinstance(error, InputError) else repr(error)
            if not self.settings.autostart:
                self.get_logger().error(self._failure)
            return TransitionCallbackReturn.FAILURE
        self._prepared, self._failure = True, ""
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        for source in self._inputs:
            source.open()
        self.feed.add_listener(self._take_picture)
        self.active = True
        self.get_logger().info(f"watching {self.feed.input.route.topic}")
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: Any) -> TransitionCallbackReturn:
        if self.active:
            self.active = False
            self.feed.remove_listener(self._take_picture)
            for source in self._inputs:
                source.close()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: Any) -> TransitionCallbackReturn:
        if self._prepared:
            self.reset()
        self._prepared = False
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: Any) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        return self.on_cleanup(state)

    def _take_picture(self, picture: Picture) -> None:
        if picture.jumped_back:
            self.get_logger().info("the stamps jumped back, as when a bag loops: starting afresh")
            self.reset()
        try:
            self.on_picture(picture)
        except InputError as error:
            self.problems.report("picture", f"skipped a frame: {error}")

    def _now(self) -> Time:
        """`/clock` wakes nobody, since a simulator may send it a thousand times a second."""
        for subscription in self.subscriptions:
            if subscription.msg_type is ClockMessage:
                for message, _ in take_waiting(subscription, _CLOCK_QUEUE):
                    subscription.callback(message)
        return self.get_clock().now()

    def _change(self, values: dict[str, Any]) -> None:
        settings = self.settings.changed(values)
        if self._prepared and settings != self.settings:
            self.apply(settings)
        self.settings = settings

    def _serve_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self._prepared:
            self.reset()
        self.feed.forget_stamps()
        response.success = True
        return response

    def _tick(self) -> None:
        if self._owns_feed:
            self.feed.watch()
        for source in self._inputs:
            source.follow()
        self._ticks += 1
        if self._ticks % 2 == 0:
            timings = self._timings.take()
            if self._diagnostics.connected:
                report = DiagnosticArray(status=[self._status(timings)])
                report.header.stamp = self._now().to_msg()
                self._diagnostics.publish(report)

    def _status(self, timings: dict[str, object]) -> DiagnosticStatus:
        """REP 107."""
        ends: list[Input | Output] = [*self.inputs, *self._outputs]
        values = {
            "state": "active" if self.active else "inactive" if self._prepared else "unconfigured",
            "connected": ", ".join(end.name for end in ends if end.connected),
            **self.feed.figures(),
            **timings,
            **(self.figures() if self._prepared else {}),
        }
        problems = self.feed.problems.current() + self.problems.current() if self.active else []
        level = DiagnosticStatus.WARN if problems else DiagnosticStatus.OK
        return DiagnosticStatus(
            level=DiagnosticStatus.ERROR if self._failure else level,
            name=self.get_fully_qualified_name(),
            hardware_id=self.feed.input.route.topic,
            message=self._failure or "; ".join(problems) or values["state"],
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )


def _refusing(change_state: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Before Kilted, rclpy raises on a transition that the state forbids, which ends the node."""

    def serve(request: Any, response: Any) -> Any:
        with suppress(RuntimeError):
            change_state(request, response)
        return response

    return serve
