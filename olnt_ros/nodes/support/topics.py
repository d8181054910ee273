"""A node's inputs, which suit whoever publishes them, and its outputs."""

from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.publisher import PublisherEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription, SubscriptionEventCallbacks
from sensor_msgs.msg import CompressedImage, Image

from olnt_ros.frames import Frame
from olnt_ros.io.images.messages import image_fields

_PASSES_INFO = hasattr(Subscription, "CallbackType")  # Humble's callbacks get the message alone


def image_message(header: Any, frame: Frame) -> Image:
    return Image(header=header, **image_fields(frame))


def type_name(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


class OutputTopic:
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


class InputTopic:
    """A subscription that follows its publishers' route and QoS.

    A reliable subscriber gets nothing from a best-effort publisher, and a best-effort one loses
    most large messages, so neither will do for all.
    """

    def __init__(
        self,
        node: Node,
        name: str,
        routes: list[Route],
        receive: Callable[[Any], None],
        *,
        depth: int = 30,
        latched: bool = False,
        on_loss: Callable[[Any], None] | None = None,
    ) -> None:
        self.name = name
        self.route = routes[0]
        self.connected = False  # whether it has a publisher
        self.mismatch = ""  # what to tell the user, if its only publishers are of another type
        self.missed: int | None = None  # messages just before the latest, if they are numbered
        self._node, self._routes, self._receive = node, routes, receive
        self._depth, self._latched, self._on_loss = depth, latched, on_loss
        self._subscription: Subscription | None = None
        self._qos = QoSProfile(depth=depth)
        self._open = self._flowing = False
        self._sequence: int | None = None
        self._publishers = 0

    def open(self) -> None:
        self._open = True
        self._match()

    def close(self) -> None:
        self._open, self.mismatch = False, ""
        self._unsubscribe()

    def follow(self) -> None:
        """Call now and then. Asking the graph is slow, so a healthy input does not."""
        flowing, self._flowing = self._flowing, False
        if self._open and not (flowing and self.route.kind is self._routes[0].kind):
            self._match()

    def _take(self, message: Any, info: dict[str, Any]) -> None:
        if not self._open:  # it was queued before the input closed
            return
        self.connected = self._flowing = True
        last, self._sequence = self._sequence, info.get("publication_sequence_number")
        if self._sequence:
            self.missed = max(self._sequence - last - 1, 0) if last and self._publishers < 2 else 0
        self._receive(message)

    def _match(self) -> None:
        route, offers = self._best_route()
        qos = QoSProfile(depth=self._depth)
        if any(offer.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers):
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        kept = {offer.durability for offer in offers} == {DurabilityPolicy.TRANSIENT_LOCAL}
        if self._latched and kept:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        if self._subscription and (route, qos) != (self.route, self._qos):
            self._unsubscribe()
            if route.topic == self.route.topic and route.kind is not self.route.kind:
                return  # DDS takes no second type on a topic until the executor has let go
        if not self._subscription:
            self.route, self._qos = route, qos
            self._subscribe()
        if len(offers) != self._publishers:
            self._publishers, self._sequence = len(offers), None
        self.connected = bool(offers)

    def _best_route(self) -> tuple[Route, list[QoSProfile]]:
        self.mismatch = ""
        for route in self._routes:
            publishers = self._node.get_publishers_info_by_topic(route.topic)
            offers = [p.qos_profile for p in publishers if p.topic_type == type_name(route.kind)]
            if offers:
                self.mismatch = ""
                return route, offers
            if publishers:
                kinds = [type_name(r.kind) for r in self._routes if r.topic == route.topic]
                self.mismatch = (
                    f"{route.topic} carries {publishers[0].topic_type}: "
                    f"`{self.name}` needs {' or '.join(kinds)}"
                )
        return self.route, []

    def _subscribe(self) -> None:
        self._subscription = self._node.create_subscription(
            self.route.kind,
            self.route.topic,
            self._take if _PASSES_INFO else lambda message: self._take(message, {}),
            self._qos,
            event_callbacks=SubscriptionEventCallbacks(
                message_lost=self._on_loss, use_default_callbacks=False
            ),
        )

    def _unsubscribe(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        self._subscription, self._sequence = None, None
        self.connected = self._flowing = False
