"""A short cut past rclpy's executor for the messages of every frame.

The executor rebuilds its view of a node's two dozen services, timers and events for each message,
which costs a tracker about 2 ms a frame. This waits as `rclpy.wait_for_message` does.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rclpy.executors import Executor
from rclpy.impl.implementation_singleton import rclpy_implementation

if TYPE_CHECKING:
    from olnt_ros.nodes.base import CameraNode


def spin_once(nodes: Sequence["CameraNode"], executor: Executor) -> None:
    """Wait for work. The inputs take theirs directly, and the executor does the rest."""
    subscriptions = [item.handle for node in nodes for item in node.subscriptions]
    timers = [item.handle for node in nodes for item in node.timers]
    services = [item.handle for node in nodes for item in node.services]
    waiting = rclpy_implementation.WaitSet(
        len(subscriptions), 0, len(timers), 0, len(services), 0, executor.context.handle
    )
    for subscription in subscriptions:
        waiting.add_subscription(subscription)
    for timer in timers:
        waiting.add_timer(timer)
    for service in services:
        waiting.add_service(service)
    waiting.wait(-1)

    unread = set(waiting.get_ready_entities("subscription"))
    for node in nodes:
        for source in node.inputs:
            if source.pointer in unread:
                unread.remove(source.pointer)
                source.poll()
    if unread or waiting.get_ready_entities("timer") or waiting.get_ready_entities("service"):
        executor.spin_once(0)
