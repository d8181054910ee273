"""A process that hosts nodes: its start, its spinning and its prompt, quiet end."""

import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from olnt_ros.errors import InputError
from olnt_ros.nodes.support.managed import ManagedNode
from olnt_ros.nodes.support.memory import settle_memory
from olnt_ros.nodes.support.start import STOP_SIGNALS
from olnt_ros.nodes.support.transport import (
    has_room_for_segments,
    large_images_profile,
    user_chose_transports,
)

_GRACE = 1.0  # seconds that a stopped process gives the callback that it is in


def _arguments() -> list[str]:
    """rcl refuses to start if it cannot make its log file, as in a container with no home."""
    home = os.environ.get("ROS_HOME") or "~/.ros"
    logs = Path(os.environ.get("ROS_LOG_DIR") or f"{home}/log").expanduser().absolute()
    nearest = next(folder for folder in (logs, *logs.parents) if os.access(folder, os.F_OK))
    if os.access(nearest, os.W_OK):
        return sys.argv
    return [sys.argv[0], "--ros-args", "--disable-external-lib-logs", "--", *sys.argv[1:]]


class Process:
    """Signals only raise a flag: an exception thrown into numba's compiler prints tracebacks."""

    def __init__(self, grace: float) -> None:
        self.stopping = False
        self._grace = grace
        for number in STOP_SIGNALS:
            signal.signal(number, self._stop)
        signal.signal(signal.SIGALRM, self._abandon)
        self._nodes: list[Node] = []
        if has_room_for_segments() and not user_chose_transports(os.environ):
            os.environ.update([large_images_profile()])
        try:
            rclpy.init(args=_arguments(), signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:  # rcl refuses a missing or malformed parameter file
            raise InputError(" ".join(str(error).split())) from None
        self.executor = SingleThreadedExecutor()

    def add(self, node: Node) -> None:
        self._nodes.append(node)
        self.executor.add_node(node)

    def close(self) -> None:
        """Leave DDS in order, which tells the peers and frees the shared memory."""
        signal.setitimer(signal.ITIMER_REAL, 0)
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        while self._nodes:
            node = self._nodes.pop()
            node.destroy_node()
            # rclpy leaves a lifecycle's state machine to the garbage collector, which never gets
            # to it here. It would keep DDS open, and its 32 MB in /dev/shm after the exit.
            vars(node).clear()
        rclpy.try_shutdown()

    def _stop(self, *_: object) -> None:
        if not self.stopping:
            self.stopping = True
            signal.setitimer(signal.ITIMER_REAL, self._grace)

    def _abandon(self, *_: object) -> None:
        try:
            self.close()
        finally:
            os._exit(0)


@contextmanager
def ros_process(grace: float = 0.0) -> Iterator[Process]:
    """Bad input ends the process with one line. With no `grace`, a stop waits for the work."""
    try:
        process = Process(grace)
        try:
            yield process
        finally:
            process.close()
    except InputError as error:
        sys.exit(f"{Path(sys.argv[0]).name}: {error}")


def run(create: Callable[[], Sequence[ManagedNode]]) -> None:
    """Host these nodes until a signal comes. Their timers wake the loop to notice it."""
    with ros_process(_GRACE) as process:
        nodes = create()
        for node in nodes:
            process.add(node)
        for node in nodes:
            node.autostart()
        settle_memory()
        while not process.stopping:
            try:
                process.executor.spin_once()
            except RuntimeError as error:
                # Before Kilted, rclpy raises on a lifecycle transition that the state forbids.
                if "transition" not in str(error):
                    raise
                nodes[0].get_logger().error(" ".join(str(error).split()))
