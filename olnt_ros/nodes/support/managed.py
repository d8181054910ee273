"""What our nodes share: lifecycle, parameters, reset and diagnostics."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from std_srvs.srv import Trigger

from olnt_ros.errors import InputError
from olnt_ros.nodes.support.health import Problems
from olnt_ros.nodes.support.parameters import SEE_ALL_PARAMETERS, declare_settings, on_change
from olnt_ros.nodes.support.topics import InputTopic, OutputTopic, Route
from olnt_ros.settings.nodes import LifecycleSettings

Group = TypeVar("Group", bound=LifecycleSettings)

_TICK = 0.5  # seconds; diagnostics go out on every second tick


class ManagedNode(LifecycleNode, Generic[Group]):
    """A subclass makes its inputs and outputs in `__init__`, and overrides the hooks.

    It hears its inputs only while it is active. `options` are those of rclpy's Node.
    """

    def __init__(self, name: str, defaults: Group, **options: Any) -> None:
        super().__init__(name, **{**SEE_ALL_PARAMETERS, **options})
        self.settings = declare_settings(self, defaults)
        on_change(self, self._change)
        self.problems = Problems(self.get_logger().warning)
        # Timers run on this, so that they go on while simulated time stands still.
        self.steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self.active = self.prepared = False
        self._inputs: list[InputTopic] = []
        self._outputs: list[OutputTopic] = []
        self._ticks = 0
        self._failure = ""
        self._diagnostics = OutputTopic(self, DiagnosticArray, "/diagnostics")
        self.create_service(Trigger, "~/reset", self.serve_reset)
        self.create_timer(_TICK, self.tick, clock=self.steady_clock)
        self._starter = self.create_timer(0.001, self.autostart, clock=self.steady_clock)

    def prepare(self) -> None:
        """Hook: build, and compile, what processes the input."""

    def apply(self, settings: Group) -> None:
        """Hook: take new settings once prepared. An InputError refuses them."""

    def reset(self) -> None:
        """Hook: forget all that was seen."""

    def figures(self) -> dict[str, object]:
        """Hook: more values for the diagnostics, once prepared."""
        return {}

    def add_input(
        self, name: str, kind: type | list[Route], receive: Callable[[Any], None], **options: Any
    ) -> InputTopic:
        routes = kind if isinstance(kind, list) else [Route(self.resolve_topic_name(name), kind)]
        self._inputs.append(InputTopic(self, name, routes, receive, **options))
        return self._inputs[-1]

    def add_output(self, name: str, kind: type, depth: int = 10) -> OutputTopic:
        self._outputs.append(OutputTopic(self, kind, name, depth))
        return self._outputs[-1]

    def connected_topics(self) -> list[str]:
        ends: list[InputTopic | OutputTopic] = [*self._inputs, *self._outputs]
        return [end.name for end in ends if end.connected]

    def refuse(self, text: str) -> None:
        """StampedDetections a command that cannot be obeyed."""
        self.problems.report("command", text, again_after=0.0)

    def autostart(self) -> None:
        """Runs once, as soon as the node spins, unless it was called before that."""
        self._starter.cancel()
        if self.settings.autostart and not self.prepared:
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
        self.prepared, self._failure = True, ""
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        for source in self._inputs:
            source.open()
        self.active = True
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: Any) -> TransitionCallbackReturn:
        self.active = False
        for source in self._inputs:
            source.close()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: Any) -> TransitionCallbackReturn:
        if self.prepared:
            self.reset()
        self.prepared = False
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: Any) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        return self.on_cleanup(state)

    def serve_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self.prepared:
            self.reset()
        response.success = True
        return response

    def tick(self) -> None:
        for source in self._inputs:
            source.follow()
            if source.mismatch:
                self.problems.report(f"type of {source.name}", source.mismatch)
        self._ticks += 1
        if self._ticks % 2 == 0:
            report = DiagnosticArray(status=[self.status()])
            report.header.stamp = self.get_clock().now().to_msg()
            self._diagnostics.publish(report)

    def status(self) -> DiagnosticStatus:
        """REP 107."""
        state = "active" if self.active else "inactive" if self.prepared else "unconfigured"
        values = {
            "state": state,
            "connected": ", ".join(self.connected_topics()),
            **(self.figures() if self.prepared else {}),
        }
        problems = self.current_problems() if self.active else []
        level = DiagnosticStatus.WARN if problems else DiagnosticStatus.OK
        return DiagnosticStatus(
            level=DiagnosticStatus.ERROR if self._failure else level,
            name=self.get_fully_qualified_name(),
            message=self._failure or "; ".join(problems) or state,
            values=key_values(values),
        )

    def current_problems(self) -> list[str]:
        return self.problems.current()

    def _change(self, values: dict[str, Any]) -> None:
        settings = self.settings.changed(values)
        if self.prepared and settings != self.settings:
            self.apply(settings)
        self.settings = settings


def key_values(values: dict[str, object]) -> list[KeyValue]:
    return [KeyValue(key=key, value=str(value)) for key, value in values.items()]
