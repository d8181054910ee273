"""Whatever a camera sends (field cases C3 to C11)."""

import os
from array import array

import cv2
import numpy as np
import pytest
from olnt_ros.msg import TrackStateArray
from rclpy.utilities import get_rmw_implementation_identifier
from ros_encodings import compressed, raw, raw_forms
from ros_harness import header
from ros_scene import BACKGROUND, HEIGHT, Rig, box_at, boxes, frame_at, header_at, image_at
from sensor_msgs.msg import CompressedImage, Image
from vision_msgs.msg import Detection2DArray

from olnt_ros.boxes import Box
from olnt_ros.nodes.support.topics import image_message

EXACT = ("8UC3", "rgb8", "bgra8", "rgba8")


def follow(rig, make, camera=None, frames=12):
    """The last box, from a camera that sends `make(index)`."""
    rig.show(make(0), camera)
    rig.choose(box_at(0))
    tracks = [rig.show(make(index), camera) for index in range(1, frames)][-1]
    assert rig.follows(tracks, frames - 1)
    return boxes(tracks)["target"]


def count(rig, key):
    return int(rig.ros.reported("tracker", key, bool)[key])


def test_every_encoding_gives_the_same_track(rig):
    forms = [raw_forms(frame_at(index)) for index in range(12)]
    results = {}
    for number, name in enumerate(forms[0]):
        odd = bool(number % 4 > 1)

        def make(index, name=name, number=number, odd=odd):
            stamp = header(1000 - 10 * number + index / 32)  # each jump back starts afresh
            return raw(stamp, name, forms[index][name], height=HEIGHT, padding=6 * odd, big=odd)

        results[name] = follow(rig, make)
    for name, box in results.items():
        assert box == pytest.approx(results["bgr8"], abs=1e-3 if name in EXACT else 3), name


def test_a_camera_with_only_compressed_images_is_found_after_remapping(ros):
    rig = Rig(ros, remap={"image": ros.topic("front/image_raw")}, image="front/image_raw")
    expected = follow(rig, image_at)
    ros.node.destroy_publisher(rig.camera)
    camera = ros.publisher(CompressedImage, "front/image_raw/compressed", readers=1)
    for codec, tolerance in (("png", 1e-3), ("jpeg", 2)):
        rig.reset()
        box = follow(rig, lambda i, c=codec: compressed(header_at(i), c, frame_at(i)), camera)
        assert box == pytest.approx(expected, abs=tolerance)
    camera.publish(CompressedImage(header=header_at(12), format="jpeg", data=array("B", b"junk")))
    assert rig.follows(rig.show(compressed(header_at(13), "png", frame_at(13)), camera), 13)
    assert count(rig, "bad frames") == 1


def test_a_thermal_camera_that_uses_a_sliver_of_its_range(rig):
    def make(index):
        heat = 29_000 + frame_at(index)[..., 2].astype(np.uint16) // 2
        return raw(header_at(index), "mono16", heat)

    follow(rig, make, frames=40)


def test_bad_frames_are_skipped_and_counted_and_tracks_live_on(rig):
    rig.start_following()
    cut, unknown, empty = image_at(1), image_at(2), Image(header=header_at(3))
    cut.data, unknown.encoding = cut.data[:1000], "h264"
    for message in (cut, unknown, empty):
        before = count(rig, "bad frames")
        rig.camera.publish(message)
        rig.ros.reported("tracker", "bad frames", before + 1)
    assert rig.follows(rig.show(4), 4)
    assert len(rig.tracks) == 2
    assert 1 <= rig.program.output.count("skipped a frame") < 3
    assert "is cut off at 1000" in rig.program.output


def test_a_new_resolution_rescales_the_tracks(rig):
    follow(rig, image_at)
    for index in range(12, 20):
        tracks = rig.show(image_message(header_at(index), cv2.resize(frame_at(index), (640, 480))))
    assert boxes(tracks)["target"].overlap(box_at(19).rescaled(2, 2)) > 0.6


def test_the_detector_survives_bad_frames_and_learns_a_new_resolution(ros):
    answers, masks = ros.listen(Detection2DArray, "detections"), ros.listen(Image, "foreground")
    ros.start("detector")
    camera = ros.publisher(Image, "image", readers=1)
    ros.ready("detector", "image", "detections", "foreground")
    camera.publish(Image(header=header_at(0)))
    for index in range(1, 60):
        frame = frame_at(0) if index < 20 else cv2.resize(frame_at(max(index - 30, 0)), (400, 300))
        camera.publish(image_message(header_at(index), frame))
        ros.wait(lambda index=index: len(answers) == len(masks) == index)
    assert not any(answer.detections for answer in answers[:29])
    assert answers[-1].detections
    assert (masks[-1].header, masks[-1].encoding) == (header_at(59), "mono8")
    assert masks[-1].width / masks[-1].height == pytest.approx(4 / 3, rel=0.01)


def test_the_detector_says_what_it_has_seen_and_warns_of_a_moving_camera(ros):
    answers, program = ros.listen(Detection2DArray, "detections"), ros.start("detector")
    camera = ros.publisher(Image, "image", readers=1)
    ros.ready("detector", "image", "detections")

    def show(frames):
        for frame in frames:
            sent = len(answers) + 1
            camera.publish(image_message(header_at(sent), frame))
            ros.wait(lambda sent=sent: len(answers) == sent)

    show([BACKGROUND] * 300)
    ros.reported("detector", "seen", lambda text: "nothing moved" in text)
    assert program.output.count("nothing moved") == 1

    show(np.roll(BACKGROUND, 3 * index, axis=1) for index in range(200))
    ros.reported("detector", "message", lambda text: "mobile_robot" in text)
    assert "mobile_robot" in program.output


def test_frames_that_do_not_fit_the_reference_image_do_not_end_the_detector(ros):
    picture = ros.folder / "empty.png"
    cv2.imwrite(str(picture), frame_at(0))
    answers = ros.listen(Detection2DArray, "detections")
    ros.start("detector", reference_image=picture)
    camera = ros.publisher(Image, "image", readers=1)
    ros.ready("detector", "image", "detections")
    camera.publish(image_message(header_at(0), frame_at(0)[:100]))
    ros.reported("detector", "message", lambda text: "frames are 320x100" in text)
    camera.publish(image_at(1))
    ros.wait(lambda: answers)


def test_in_a_flood_the_newest_frame_wins_and_the_rest_are_counted(ros):
    rig = Rig(ros)
    rig.start_following()
    for number in range(20):
        rig.choose(Box(10 + 14 * number, 10, 40, 40), name=f"load{number}")
    flood = [image_at(index) for index in range(1, 301)]
    ros.node.destroy_publisher(rig.camera)
    ros.reported("tracker", "connected", lambda text: "image" not in text)
    rig.camera = ros.publisher(Image, "image", len(flood), readers=1)
    ros.ready("tracker", "image")
    rig.show(flood[0])
    for image in flood[1:]:
        rig.camera.publish(image)
    ros.wait(lambda: rig.tracks[-1].header == flood[-1].header)
    report = ros.reported("tracker", "frames dropped", bool)
    processed, dropped = int(report["frames processed"]), int(report["frames dropped"])
    assert dropped > 0 and processed < 301
    # Elsewhere messages are not numbered, and the count is an estimate.
    if (
        os.environ.get("ROS_DISTRO") != "humble"
        and "fastrtps" in get_rmw_implementation_identifier()
    ):
        # Such a burst may overrun the shared memory too.
        assert dropped <= 301 - processed <= dropped + int(report["frames lost in transport"])


def test_velocity_follows_the_stamps_through_dropped_frames(rig):
    states = rig.ros.listen(TrackStateArray, "track_states")
    rig.ros.ready("tracker", "track_states")
    rig.start_following()
    indices = np.cumsum([1, 3, 1, 4, 2, 1, 5, 1, 1, 3] * 3).tolist()
    assert rig.follows(rig.play(indices), indices[-1])
    rig.ros.wait(lambda: states[-1].header == header_at(indices[-1]))
    (state,) = states[-1].tracks
    assert state.velocity_x == pytest.approx(60, rel=0.25)
    assert state.age == pytest.approx(indices[-1] / 30, abs=0.05)


@pytest.mark.parametrize("stamp", [0, 7])
def test_stamps_that_are_all_zero_or_all_the_same(rig, stamp):
    before = rig.program.output.count("are stuck at 7.000 s")
    follow(rig, lambda index: image_message(header(stamp), frame_at(index)), frames=20)
    assert rig.program.output.count("are stuck at 7.000 s") - before == bool(stamp)


@pytest.mark.parametrize(
    ("shifts", "dropped"),
    [(dict.fromkeys(range(20, 40), -0.15), (20, 21)), ({20: 0.2}, (21, 22)), ({20: 3600}, ())],
    ids=["the clock steps back", "one frame is ahead", "one frame is far ahead"],
)
def test_tracks_live_through_a_fault_of_the_clock(rig, shifts, dropped):
    follow(rig, image_at, frames=20)
    before = count(rig, "frames out of order")
    for index in range(20, 40):
        image = image_message(header(100 + index / 30 + shifts.get(index, 0)), frame_at(index))
        if index in dropped:
            rig.camera.publish(image)
            rig.ros.reported("tracker", "frames out of order", before + index - dropped[0] + 1)
        else:
            tracks = rig.show(image)
    assert rig.follows(tracks, 39)


def test_one_late_frame_is_dropped_and_a_loop_starts_afresh(rig):
    follow(rig, image_at, frames=50)
    before = count(rig, "frames out of order")
    rig.camera.publish(image_at(45))
    rig.ros.reported("tracker", "frames out of order", before + 1)
    assert rig.follows(rig.show(50), 50)
    warnings = rig.program.output.count("a reset ended the chosen tracks target")
    assert not rig.show(0).detections
    assert rig.program.output.count("a reset ended the chosen tracks target") == warnings + 1
