"""A live camera as a source of frames."""

import atexit
from collections.abc import Iterator, Sequence

from olnt_ros.frames import frame_size
from olnt_ros.io.live.address import Address
from olnt_ros.io.live.receiver import Receiver
from olnt_ros.io.records import DEFAULT_FPS, Record, Source

_POLL_SECONDS = 0.05


class LiveSource(Source):
    """Gives the newest frame each time that one is asked for, and outlasts a lost connection."""

    live = True

    def __init__(self, address: Address) -> None:
        self._address = address
        self.path, self.files = address.name, []
        self.fps, self.length = DEFAULT_FPS, None

    def _read(self, only: Sequence[int]) -> Iterator[Record]:
        receiver, number = Receiver(self._address), 0
        receiver.start()
        atexit.register(receiver.stop)  # for a caller that never ends this loop
        try:
            while number < only[-1]:
                if (record := receiver.take(_POLL_SECONDS)) is None:
                    self.while_waiting()
                    continue
                frame_size(record.frame)  # refuses one that is too large
                number = record.number
                if number in only:
                    yield record
        finally:
            atexit.unregister(receiver.stop)
            if receiver.is_alive():
                receiver.stop()
