"""Our reading and writing of Detection2DArray, against rclpy's."""

import contextlib

import pytest
import vision_msgs.msg
from hypothesis import given
from hypothesis import strategies as st
from rclpy.serialization import deserialize_message, serialize_message
from ros_harness import header
from vision_msgs.msg import Detection2DArray

from olnt_ros.boxes import Box, Detection
from olnt_ros.errors import InputError
from olnt_ros.io.messages import detection_message, read_detections
from olnt_ros.nodes.wire import pack_detections, unpack_detections

texts = st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=9)
numbers = st.floats(-1e6, 1e6)
detections = st.builds(Detection, st.builds(Box, *4 * [numbers]), numbers, texts)
named = st.lists(st.tuples(detections, texts, numbers), max_size=4)


def message_of(stamp, items):
    parts = [detection_message(vision_msgs.msg, stamp, *item) for item in items]
    return Detection2DArray(header=stamp, detections=parts)


@given(texts, named)
def test_rclpy_reads_what_we_write(frame_id, items):
    stamp = header(1.7e9 + 0.25, frame_id)
    written = pack_detections(stamp, items)
    assert deserialize_message(written, Detection2DArray) == message_of(stamp, items)


@given(texts, named, st.lists(st.integers(0, 3), min_size=4, max_size=4))
def test_we_read_what_rclpy_writes_with_any_number_of_classes(frame_id, items, counts):
    message = message_of(header(12.5, frame_id), items)
    results = [detection.results[0] for detection in message.detections]
    for detection, count in zip(message.detections, counts):
        detection.results = results[:count]
    assert unpack_detections(serialize_message(message)) == (12.5, read_detections(message))


@given(st.integers(0, 480), st.binary(max_size=8))
def test_damaged_bytes_give_detections_or_a_refusal(place, damage):
    whole = pack_detections(header(1), [(Detection(Box(1, 2, 3, 4), 0.5, "dog"), "7", 0.0)])
    with contextlib.suppress(InputError):
        assert len(unpack_detections(whole[:place] + damage + whole[place + 4 :])[1]) <= 1
    with pytest.raises(InputError):
        unpack_detections(whole[: place % (len(whole) - 8)])
