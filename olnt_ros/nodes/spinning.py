"""A short cut past rclpy's executor for the messages of every frame.

The executor rebuilds its view of a node's two dozen services, timers and events for each message,
which costs a tracker about 2 ms a frame. This waits as `rclpy.wait_for_message` does.
"""

import time
from collections.abc import Sequence

from rclpy.executors import Executor
from rclpy.impl.implementation_singleton import rclpy_implementation

from olnt_ros.nodes.base import CameraNode

_LONGEST_WAIT = 1.0  # seconds


def spin_once(nodes: Sequence[CameraNode], executor: Executor) -> None:
    """Wait for a message, a timer, a request or a node's deadline, and see to all that came."""
    inputs = dict.fromkeys(item for node in nodes for item in node.inputs if item.handle)
    timers = [timer.handle for node in nodes for timer in node.timers]
    services = [service.handle for node in nodes for service in node.services]
    waiting = rclpy_implementation.WaitSet(
        len(inputs), 0, len(timers), 0, len(services), 0, executor.context.handle
    )
    for source in inputs:
        waiting.add_subscription(source.handle)
    for timer in timers:
        waiting.add_timer(timer)
    for service in services:
        waiting.add_service(service)
    left = min(node.deadline for node in nodes) - time.monotonic()
    waiting.wait(int(1e9 * min(max(left, 0), _LONGEST_WAIT)))

    unread = waiting.get_ready_entities("subscription")
    for source in inputs:
        if source.handle.pointer in unread:
            source.poll()
    for node in nodes:
        if node.active:
            node.work()
    if waiting.get_ready_entities("timer") or waiting.get_ready_entities("service"):
        executor.spin_once(0)
