"""Other detectors' boxes, classes and messages (field case D8)."""

import math
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings import boxes_message, image_message, write_bag

import olnt_ros
from olnt_ros.boxes import Box, Detection
from olnt_ros.errors import InputError
from olnt_ros.io.adapter import DetectorAdapter
from olnt_ros.io.messages import read_detection
from olnt_ros.io.records import nominal_stamp
from olnt_ros.settings.nodes import TrackerNodeSettings
from olnt_ros.settings.outside import parse_class_names, parse_size
from olnt_ros.synthetic import render, sprite, texture


def adapter(**settings):
    return DetectorAdapter(TrackerNodeSettings(**settings))


def network_input(image, size, fit):
    """The image as a network's front end prepares it."""
    (height, width), (across, down) = image.shape, size
    if fit == "stretch":
        return cv2.resize(image, size)
    scale = (max if fit == "crop" else min)(across / width, down / height)
    scaled = cv2.resize(image, (round(width * scale), round(height * scale)))
    rows, columns = abs(down - len(scaled)), abs(across - scaled.shape[1])
    if fit == "crop":
        return scaled[rows // 2 :, columns // 2 :][:down, :across]
    top, left = (0, 0) if fit == "corner" else (rows // 2, columns // 2)
    return np.pad(scaled, ((top, rows - top), (left, columns - left)))


SIZES = st.tuples(st.integers(300, 700), st.integers(300, 700))


@given(SIZES, SIZES, st.sampled_from(["letterbox", "corner", "stretch", "crop"]))
def test_a_box_in_the_networks_picture_lands_on_its_object(image_size, size, fit):
    image = np.zeros(image_size[::-1], np.uint8)
    x, y = image_size[0] // 2 - 40, image_size[1] // 2 - 10
    image[y : y + 35, x : x + 60] = 255
    found = Box(*cv2.boundingRect(np.uint8(network_input(image, size, fit) > 127)))
    ours = adapter(detections_size="{}x{}".format(*size), detections_fit=fit)
    assert ours.in_image(found, image_size) == pytest.approx((x, y, 60, 35), abs=3)


@pytest.mark.parametrize("text", ["640x480", " 640 X 480 ", "640×480", "640,480", "640 480"])
def test_a_size_as_people_type_it(text):
    assert parse_size(text) == (640, 480)


@pytest.mark.parametrize("text", ["640", "0x480", "640x", "-1x5", "1e9x5", "640x480x3"])
def test_what_is_no_size_is_refused(text):
    with pytest.raises(InputError, match="give width and height"):
        TrackerNodeSettings(detections_size=text)


def test_class_names():
    coco, voc = parse_class_names("COCO"), parse_class_names("voc")
    assert (len(coco), coco["0"], coco["9"], coco["79"]) == (
        80,
        "person",
        "traffic light",
        "toothbrush",
    )
    assert (len(voc), voc["15"]) == (21, "person")
    for text in ("cat,,guide dog", "['cat', '', 'guide dog']", "cat\r\n\r\nguide dog\r\n"):
        assert parse_class_names(text) == {"0": "cat", "2": "guide dog"}


@pytest.mark.parametrize(
    ("box", "size", "settings", "words"),
    [
        (Box(300, 300, 80, 200), (320, 240), {}, "reach beyond the 320x240 image"),
        (Box(300, 300, 80, 200), (1280, 720), {}, "top-left 640x640 of the 1280x720 image"),
        (Box(0.2, 0.2, 0.5, 1.7), (640, 480), {}, "in pixels, not metres"),
        (Box(9, 9, 80, 200), (640, 480), {"classes": "person"}, "only '0' came: set class_names"),
        (Box(9, 9, 80, 200), (640, 480), {"classes": "Cat", "class_names": "cat"}, "only 'cat'"),
        (Box(300, 300, 80, 200), (1280, 720), {"detections_size": "640x640"}, None),
        (Box(900, 300, 80, 200), (1280, 720), {"classes": "person", "class_names": "coco"}, None),
    ],
)
def test_settings_that_do_not_fit_the_detections_are_named(box, size, settings, words):
    ours = adapter(**settings)
    ours.adapt([Detection(box, 0.9, "0")], size)
    assert not ours.doubts()
    ours.adapt([Detection(box, 0.9, "0")] * 30, size)
    assert [words in text for text in ours.doubts().values()] == [True] * bool(words)


@pytest.mark.parametrize(("theta", "box"), [(0.0, (8, 17, 4, 6)), (math.pi / 2, (7, 18, 6, 4))])
def test_a_yolo_ros_detection(theta, box):
    centre = SimpleNamespace(position=SimpleNamespace(x=10, y=20), theta=theta)
    bbox = SimpleNamespace(center=centre, size=SimpleNamespace(x=4, y=6))
    found = read_detection(SimpleNamespace(class_id=16, class_name="dog", score=0.7, bbox=bbox))
    assert (found.box, found.score, found.label) == (pytest.approx(box), 0.7, "dog")


def test_a_bag_is_read_with_the_same_settings(tmp_path):
    messages, background, look = [], texture(320, 240), sprite((40, 50, 200))
    for number in range(1, 21):
        stamp, box = nominal_stamp(number, 30), Box(30 + 2 * number, 90, 40, 56)
        found = boxes_message([("", box.rescaled(2, 2).shifted(0, 80))], stamp)
        found.detections[0].results[0].hypothesis.class_id = "16"
        image = image_message(render(background, [(look, box)]), stamp)
        messages += [("/camera", stamp, image), ("/found", stamp, found)]
    bag = write_bag(tmp_path / "bag", messages)
    settings = {"detections_size": "640x640", "class_names": "coco", "classes": "dog"}
    row = list(olnt_ros.track(bag, detections="/found", **settings))[-1]
    assert row["class"] == "dog"
    assert Box(*(row[key] for key in "xywh")).overlap(box) > 0.8
