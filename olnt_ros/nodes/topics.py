"""A node's inputs, which suit whoever publishes them, and its outputs."""

from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.publisher import PublisherEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription, SubscriptionEventCallbacks
from sensor_msgs.msg import CompressedImage, Image

from olnt_ros.frames import Frame
from olnt_ros.io.images import image_fields


def image_message(header: Any, frame: Frame) -> Image:
    return Image(header=header, **image_fields(frame))


def type_name(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


class Output:
    """A reliable publisher with a bounded queue."""

    def __init__(self, node: Node, kind: type, topic: str, depth: int = 10) -> None:
        self.name = topic
        # Each event handler would cost the executor time on every message of the node.
        no_events = PublisherEventCallbacks(use_default_callbacks=False)
        self._publisher = node.create_publisher(kind, topic, depth, event_callbacks=no_events)
        self.publish: Callable[[Any], None] = self._publisher.publish

    @property
    def connected(self) -> bool:
        """Whether anybody listens. If not, skip the work of making the message."""
        return bool(self._publisher.get_subscription_count())


class Route(NamedTuple):
    """One way in which an input may come."""

    topic: str
    kind: type


def image_routes(node: Node, name: str, compressed: str, transport: str) -> list[Route]:
    """The ways to read an image topic, best first. `compressed` is image_transport's suffix."""
    topic = node.resolve_topic_name(name)
    raw = [Route(topic, Image)]
    packed = [Route(f"{topic}/{compressed}", CompressedImage), Route(topic, CompressedImage)]
    if topic.endswith(f"/{compressed}"):
        return packed[1:]
    return {"auto": raw + packed, "raw": raw, compressed: packed}[transport]


def take_waiting(subscription: Subscription, most: int) -> list[tuple[Any, dict[str, Any]]]:
    """The messages in a subscription's queue, each with what the middleware says about it."""
    taken: list[tuple[Any, dict[str, Any]]] = []
    while len(taken) < most:
        item = subscription.handle.take_message(subscription.msg_type, subscription.raw)
        if item is None:
            break
        taken.append(item)
    return taken


class PolledGroup(ReentrantCallbackGroup):
    """The executor leaves these subscriptions to `Input.poll`, and still serves their events."""

    def can_execute(self, entity: Any) -> bool:
        return not isinstance(entity, Subscription)


class Input:
    """A subscription that follows its publishers' route and QoS.

    A reliable subscriber gets nothing from a best-effort publisher, and a best-effort one loses
    most large messages, so neither will do for all. `receive` gets every waiting message at once.
    """

    def __init__(
        self,
        node: Node,
        name: str,
        routes: list[Route],
        receive: Callable[[list[Any]], None],
        *,
        depth: int = 30,
        latched: bool = False,
        raw: bool = False,
    ) -> None:
        self.name = name
        self.route = routes[0]
        self.connected = False  # whether it has a publisher
        self.overflowed = 0  # messages pushed out of our own queue
        self._node, self._routes, self._receive = node, routes, receive
        self._depth, self._latched, self._raw = depth, latched, raw
        self._subscription: Any = None
        self._qos = QoSProfile(depth=depth)
        self._flowing = False
        self._sequence: int | None = None
        self._publishers = self._gaps = self._reported_lost = 0

    @property
    def lost(self) -> int:
        """Messages lost in transport. Some middlewares number messages, some report losses."""
        return max(self._gaps, self._reported_lost)

    @property
    def handle(self) -> Any:
        """For a wait set; None while the input is closed."""
        return self._subscription and self._subscription.handle

    def open(self) -> None:
        self._match()

    def close(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription, self._sequence = None, None
        self.connected = self._flowing = False

    def follow(self) -> None:
        """Call now and then. Asking the graph is slow, so a healthy input does not."""
        flowing, self._flowing = self._flowing, False
        settled = flowing and self.route.kind is self._routes[0].kind
        if self._subscription is not None and not settled:
            self._match()

    def poll(self) -> None:
        """Pass on what is waiting."""
        taken = take_waiting(self._subscription, self._depth)
        if taken:
            self.connected = self._flowing = True
            self._count_missing([details for _, details in taken])
            self._receive([message for message, _ in taken])

    def _match(self) -> None:
        route, offers = self._best_route()
        qos = QoSProfile(depth=self._depth)
        if any(offer.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers):
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        kept = {offer.durability for offer in offers} == {DurabilityPolicy.TRANSIENT_LOCAL}
        if self._latched and kept:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        if self._subscription is None or (route, qos) != (self.route, self._qos):
            self.close()
            self.route, self._qos = route, qos
            self._subscribe()
        if len(offers) != self._publishers:
            self._publishers, self._sequence = len(offers), None
        self.connected = bool(offers)

    def _best_route(self) -> tuple[Route, list[QoSProfile]]:
        for route in self._routes:
            publishers = self._node.get_publishers_info_by_topic(route.topic)
            offers = [p.qos_profile for p in publishers if p.topic_type == type_name(route.kind)]
            if offers:
                return route, offers
        return self.route, []

    def _subscribe(self) -> None:
        def count_lost(event: Any) -> None:
            self._reported_lost += event.total_count_change

        self._subscription = self._node.create_subscription(
            self.route.kind,
            self.route.topic,
            lambda _: None,
            self._qos,
            raw=self._raw,
            callback_group=PolledGroup(),
            event_callbacks=SubscriptionEventCallbacks(
                message_lost=count_lost if self.name == "image" else None,
                use_default_callbacks=False,
            ),
        )

    def _count_missing(self, details: list[dict[str, Any]]) -> None:
        for number in (item.get("publication_sequence_number") for item in details):
            if number and self._sequence and self._publishers <= 1:
                missing = max(number - self._sequence - 1, 0)
                if len(details) == self._depth:
                    self.overflowed += missing
                else:
                    self._gaps += missing
            self._sequence = number
