"""Tracks or true labels from a bag's Detection2DArray topic."""

from array import array

import numpy as np
from numpy.typing import NDArray

from olnt_ros.errors import InputError
from olnt_ros.io.bags.bag import Bag
from olnt_ros.io.labels.boxes import Labels
from olnt_ros.io.messages import read_detections


def read_bag_labels(bag: Bag, topic: str) -> tuple[Labels, NDArray[np.int64]]:
    """The boxes, with each message as a frame, and each message's stamp in nanoseconds."""
    name = f"{topic} in {bag.path}"
    rows, stamps = array("d"), []
    numbers: dict[str, int] = {}
    for index, entry in enumerate(bag.read(topic), 1):
        if entry.message is None:
            raise InputError(
                f"{name}, message {index}: it is damaged, or not of vision_msgs 2 to 4"
            )
        stamps.append(entry.time)
        detections = read_detections(entry.message)
        for item, (box, _, _) in zip(entry.message.detections, detections):
            text = getattr(item, "id", None) or getattr(item, "tracking_id", "")
            if not text and len(detections) > 1:
                raise InputError(f"{name}, message {index}: boxes lack ids: give tracks or labels")
            if not all(abs(value) < 1e6 for value in box) or min(box.w, box.h) < 0:
                raise InputError(f"{name}, message {index}: {box} is not a box: give pixels")
            rows.extend((index, numbers.setdefault(text, len(numbers) + 1), *box, 1, index))
    labels = Labels.from_rows(
        np.array(rows).reshape(-1, 8),
        name=name,
        length=len(stamps),
        id_names={number: text for text, number in numbers.items()},
        place="message",
    )
    return labels, np.array(stamps, np.int64)
