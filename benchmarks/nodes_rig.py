"""What the node benchmarks share: a scene that loops, a camera, and readings of a process."""

import math
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from olnt_ros.boxes import Box
from olnt_ros.frames import Frame
from olnt_ros.nodes.support.feed import stamp_of
from olnt_ros.nodes.support.topics import image_message
from olnt_ros.synthetic import render, sprite, texture

sys.path.append(str(Path(__file__).parents[1] / "test" / "ros"))
from ros_encodings import raw as raw
from ros_harness import Ros
from ros_harness import header as header
from ros_harness import on_this_machine as on_this_machine

SIZES = {"QVGA": (320, 240), "640x480": (640, 480), "1080p": (1920, 1080), "4K": (3840, 2160)}
RATE = 30
LOOP = 45  # frames until the scene repeats
EMPTY = 15  # frames before the objects appear
WARM_UP = EMPTY + LOOP


class LoopingScene:
    """Objects that circle, each in its own cell of a grid."""

    def __init__(self, width: int, height: int, objects: int) -> None:
        self._size, self._objects = (width, height), objects
        self._background = texture(width, height, grain=width / 40)
        colours = [(40, 50, 200), (200, 90, 30), (40, 200, 210), (30, 30, 30), (210, 60, 200)]
        looks = [sprite(colours[number % 5], number) for number in range(objects)]
        self._frames = [render(self._background, zip(looks, self.boxes(n))) for n in range(LOOP)]

    def boxes(self, index: int) -> list[Box]:
        across = math.ceil(math.sqrt(self._objects * 4 / 3))
        cell = self._size[0] / across, self._size[1] / math.ceil(self._objects / across)
        turn = 2 * math.pi * index / LOOP
        return [
            Box.around(
                n % across + 0.5 + 0.28 * math.cos(turn + n),
                n // across + 0.5 + 0.22 * math.sin(turn + n),
                0.2,
                0.33,
            ).rescaled(*cell)
            for n in range(self._objects)
        ]

    def frame(self, index: int) -> Frame:
        return self._background if index < EMPTY else self._frames[index % LOOP]


class Camera:
    """Publishes the scene, stamped with the time of sending, and times the answers."""

    def __init__(self, ros: Any, scene: LoopingScene, inside: str = "") -> None:
        prefix = f"{inside}/" if inside else ""
        self.images = ros.publisher(Image, f"{prefix}image", 5)
        ros.node.create_subscription(Detection2DArray, f"{prefix}tracks", self._answered, 100)
        self.latencies: list[float] = []
        self.tracks = self.sent = self.highest_id = 0
        self._ros, self._scene = ros, scene

    def send(self) -> None:
        message = image_message(header(0), self._scene.frame(self.sent))
        message.header = header(time.time())
        self.images.publish(message)
        self.sent += 1

    def step(self, send: Callable[[Any, Frame], None] | None = None) -> None:
        """Send a frame with a nominal stamp, perhaps in another way, and wait for its answer."""
        stamp, frame = header(1 + self.sent / RATE), self._scene.frame(self.sent)
        self.latencies.clear()
        if send:
            send(stamp, frame)
        else:
            self.images.publish(image_message(stamp, frame))
        self.sent += 1
        self._ros.wait(lambda: self.latencies)

    def _answered(self, message: Detection2DArray) -> None:
        self.latencies.append(time.time() - stamp_of(message))
        self.tracks = len(message.detections)
        self.highest_id = max([self.highest_id, *(int(track.id) for track in message.detections)])


def play(ros: Any, senders: Sequence[Callable[[], None]], frames: int) -> None:
    """Call each sender at the camera's rate, spread over the period, then let the answers come."""
    start, step = time.monotonic(), 1 / RATE / len(senders)
    for tick in range(frames * len(senders)):
        ros.spin_until(start + tick * step)
        senders[tick % len(senders)]()
    ros.spin_until(time.monotonic() + 0.3)


@contextmanager
def robot() -> Iterator[Any]:
    """A namespace whose programs end with the block. Call inside `on_this_machine`."""
    with tempfile.TemporaryDirectory() as folder, Ros(Path(folder), echo=False) as ros:
        yield ros


def start_pair(ros: Any, inside: str = "", **tracker_options: Any) -> list[Any]:
    """A detector process and a tracker process, once they are linked."""
    programs = [
        ros.start("detector", inside=inside),
        ros.start("tracker", inside=inside, **tracker_options),
    ]
    for name, *more in (["detector"], ["tracker", "tracks"]):
        ros.ready(f"{inside}/{name}".lstrip("/"), "image", "detections", "foreground", *more)
    return programs


def cpu_seconds(program: Any) -> float:
    """Of all its threads, those of DDS too."""
    return time.clock_gettime(~program.process.pid << 3 | 2)  # as clock_getcpuclockid gives it


def megabytes(program: Any, field: str = "VmRSS") -> float:
    status = Path(f"/proc/{program.process.pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) / 1024
