"""Small videos, folders and bags, as the command's users would have them."""

from types import SimpleNamespace

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from olnt_ros.boxes import Detection
from olnt_ros.io.bags.bag import known_types
from olnt_ros.io.bags.writer import BlankMessages, header
from olnt_ros.io.images.messages import image_fields
from olnt_ros.io.messages import detection_message
from olnt_ros.io.records import nominal_stamp
from olnt_ros.io.tracks import TrackWriter
from olnt_ros.synthetic import crossing_scene

FRAMES = 90
IMAGE = "sensor_msgs/msg/Image"
PARAMETERS = """\
/**/detector:
  ros__parameters:
    sensitivity: 1.5
/**/tracker:
  ros__parameters:
    max_objects: 20
"""


def raw_image(pixels, encoding, padding=0, big_endian=False, height=None):
    """A duck-typed sensor_msgs/Image."""
    stored = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<"))
    rows = np.pad(stored.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)))
    return SimpleNamespace(
        height=height or len(pixels),
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=big_endian,
        step=rows.shape[1],
        data=rows.tobytes(),
    )


def encoded(pixels, suffix):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def image_message(frame, stamp, **changes):
    fields = image_fields(frame) | changes
    fields["data"] = np.frombuffer(fields["data"], np.uint8)
    return known_types().types[IMAGE](header(stamp, "eye"), **fields)


def compressed_message(frame, stamp, kind="png"):
    data = np.frombuffer(encoded(frame, f".{kind}"), np.uint8)
    return known_types().types["sensor_msgs/msg/CompressedImage"](header(stamp, "eye"), kind, data)


def boxes_message(boxes, stamp):
    """A Detection2DArray from pairs of an id and a box."""
    types, head = BlankMessages(), header(stamp, "eye")
    items = [detection_message(types, head, Detection(box), name) for name, box in boxes]
    return types.Detection2DArray(header=head, detections=items)


def write_bag(path, messages, storage="MCAP", compression=None):
    """A ROS 2 bag from triples of a topic, a time of recording and a message."""
    writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    topics, store = {}, known_types()
    with writer:
        for topic, logged, message in sorted(messages, key=lambda triple: triple[1]):
            if topic not in topics:
                topics[topic] = writer.add_connection(topic, message.__msgtype__, typestore=store)
            writer.write(topics[topic], logged, store.serialize_cdr(message, message.__msgtype__))
    return path


def write_ros1_bag(path, messages, compression=None):
    store = get_typestore(Stores.ROS1_NOETIC)
    writer = rosbag1.Writer(path)
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    with writer:
        connection = writer.add_connection(messages[0][0], IMAGE, typestore=store)
        for _, logged, message in messages:
            head = store.types["std_msgs/msg/Header"](0, message.header.stamp, "eye")
            old = SimpleNamespace(**{**vars(message), "header": head})
            writer.write(connection, logged, store.serialize_ros1(old, IMAGE))
    return path


def write_samples(folder):
    (folder / "frames").mkdir()
    (folder / "params.yaml").write_text(PARAMETERS)
    messages, first_object = [], []
    # MPEG-4, whose blocks are harder on the detector than those of H.264.
    codec = cv2.VideoWriter_fourcc(*"mp4v")
    video = cv2.VideoWriter(str(folder / "video.mp4"), cv2.CAP_FFMPEG, codec, 30, (320, 240))
    with (
        TrackWriter(folder / "gt.txt") as truth,
        TrackWriter(folder / "det.txt") as detections,
    ):
        for number, (frame, boxes) in enumerate(crossing_scene(FRAMES, 320, 240), 1):
            shown = {
                index: box._make(map(round, box))
                for index, box in enumerate(boxes, 1)
                if box.clipped(320, 240).area > 0.9 * box.area
            }
            video.write(frame)
            cv2.imwrite(str(folder / "frames" / f"{number}.png"), frame)
            truth.write_rows(number, [(index, box, 1) for index, box in shown.items()])
            detections.write_detections(number, map(Detection, shown.values()))
            first_object.append(",".join(map(str, shown.get(1, [np.nan] * 4))))
            stamp = nominal_stamp(number, 30)
            named = [(str(index), box) for index, box in shown.items()]
            messages += [
                ("/camera/image_raw", stamp, image_message(frame, stamp)),
                ("/labels", stamp, boxes_message(named, stamp)),
                # Recorded 300 ms after their frame, as a slow detector's would be.
                (
                    "/detections",
                    stamp + 3 * 10**8,
                    boxes_message([("", b) for _, b in named], stamp),
                ),
            ]
    video.release()
    (folder / "groundtruth.txt").write_text("\n".join(first_object) + "\n")
    write_bag(folder / "my_bag", messages)
    return folder
