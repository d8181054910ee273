"""Starts the package's programs, and plays the rest of a robot to them."""

import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import rclpy
from ament_index_python import get_package_prefix
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Header

from olnt_ros.io.stamps import SECOND
from olnt_ros.nodes.support.transport import large_images_profile

PATIENCE = 300.0  # seconds; only a failing test waits this long
PROGRAMS = Path(get_package_prefix("olnt_ros"), "lib", "olnt_ros")
_namespaces = count(1)


@contextmanager
def on_this_machine():
    """Start ROS in this process. Children inherit the isolation, and choose their own profile."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ.setdefault("ROS_DOMAIN_ID", str(20 + os.getpid() % 80))
    variable, profile = large_images_profile()
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    os.environ[variable] = profile
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    keeper = rclpy.create_node(f"tests_{os.getpid()}")  # the first node loads the profile
    os.environ.pop(variable, None)
    try:
        yield
    finally:
        keeper.destroy_node()
        rclpy.shutdown()


def header(seconds, frame_id="camera_optical"):
    sec, nanosec = divmod(round(seconds * SECOND), SECOND)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame_id)


class Program:
    """A child process whose output goes to a file."""

    def __init__(self, command, log, **options):
        self._log = log
        self.may_end = False
        with log.open("w") as file:
            self.process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                **options,
            )

    @property
    def output(self):
        return self._log.read_text()

    def finish(self):
        """Wait for it to end by itself, and give its exit code."""
        self.may_end = True
        return self.process.wait(PATIENCE)

    def stop(self, number=signal.SIGINT):
        """With None, it has had its signal: `ros2 launch` may hang on a second one."""
        if number:
            self.process.send_signal(number)
        try:
            return self.finish()
        finally:
            self.process.kill()


class Ros:
    """A node in a fresh namespace. It handles messages only inside `wait`."""

    def __init__(self, folder, echo=True):
        self._echo = echo
        self.folder = folder
        self.namespace = f"/test_{os.getpid()}_{next(_namespaces)}"
        self.node = rclpy.create_node("robot", namespace=self.namespace)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._programs = []
        self._reports = {}
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._take_reports, 100)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for program in self._programs:
            program.process.send_signal(signal.SIGINT)
        for program in self._programs:
            program.stop(None)
            if self._echo:
                print(program.output)
        self._executor.shutdown()
        self.node.destroy_node()
        assert not [program for program in self._programs if "Traceback" in program.output]

    def run(self, *command, **options):
        log = self.folder / f"program{len(self._programs)}.log"
        self._programs.append(Program(command, log, **options))
        return self._programs[-1]

    def start(self, name, *arguments, inside="", remap=None, prefix=(), env=None, **parameters):
        """Start one of the package's programs, in this namespace or one `inside` it."""
        command = [*prefix, PROGRAMS / name, "--ros-args", "-r", f"__ns:={self.topic(inside)}"]
        for old, new in {"/clock": self.topic("clock"), **(remap or {})}.items():
            command += ["-r", f"{old}:={new}"]
        for key, value in parameters.items():
            command += ["-p", f"{key}:={json.dumps(value, default=str, ensure_ascii=False)}"]
        return self.run(*command, *arguments, env=env)

    def topic(self, name):
        return f"{self.namespace}/{name}".rstrip("/")

    def wait(self, condition, meanwhile=None):
        """Handle messages until `condition()` is true, and return it."""
        limit = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert time.monotonic() < limit, f"timed out; diagnostics: {self._reports}"
            for program in self._programs:
                assert program.may_end or program.process.poll() is None, program.output
            if meanwhile:
                meanwhile()
            self._executor.spin_once(0.02)
        return result

    def spin_until(self, moment):
        """Handle messages up to a time of the monotonic clock; for benchmarks."""
        for _ in range(3):  # even if it is late, or answers would queue up here
            self._executor.spin_once(0)
        while (left := moment - time.monotonic()) > 0:
            self._executor.spin_once(left)

    def listen(self, kind, topic, qos=1000):
        """A list that grows with each message."""
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def publisher(self, kind, topic, qos=10, readers=0):
        """A publisher, once it has this many subscribers."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.wait(lambda: publisher.get_subscription_count() >= readers)
        return publisher

    def report(self, node):
        """A node's latest diagnostics, as text by key, with `level` and `message`."""
        return self._reports.get(self.topic(node), {})

    def reported(self, node, key, value):
        """Wait for a diagnostic value: equal to `value`, or one that it accepts."""
        accepts = value if callable(value) else str(value).__eq__
        self._reports.pop(self.topic(node), None)
        self.wait(lambda: key in self.report(node) and accepts(self.report(node)[key]))
        return self.report(node)

    def ready(self, node, *topics):
        """Wait until a node is active, and has a peer on each of these of its topics."""
        self.reported(node, "connected", lambda text: set(topics) <= set(text.split(", ")))
        self.wait(lambda: self.report(node)["state"] == "active")

    def call(self, kind, service, request=None):
        client = self.node.create_client(kind, service)
        self.wait(client.service_is_ready)
        # The server drops its answer if it has not discovered the client within 100 ms. Discovery
        # comes in order, so once it knows a later subscriber, it knows the client.
        later = []
        probe = self.node.create_subscription(DiagnosticArray, "/diagnostics", later.append, 10)
        server = self.topic(service.rpartition("/")[0])
        self.wait(lambda: any(report.status[0].name == server for report in later))
        self.node.destroy_subscription(probe)
        future = client.call_async(request or kind.Request())
        self.wait(future.done)
        self.node.destroy_client(client)
        return future.result()

    def set_parameter(self, node, name, value):
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        return self.call(SetParameters, f"{node}/set_parameters", request).results[0]

    def transition(self, node, label):
        request = ChangeState.Request()
        request.transition.label = label
        return self.call(ChangeState, f"{node}/change_state", request).success

    def _take_reports(self, message):
        for status in message.status:
            values = {item.key: item.value for item in status.values}
            self._reports[status.name] = {
                "level": status.level,
                "message": status.message,
                **values,
            }
