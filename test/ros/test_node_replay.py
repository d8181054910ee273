"""Whole videos and bags through the nodes give the tracks that they give offline."""

import os
from array import array
from pathlib import Path

import cv2
from ros_harness import header
from ros_replay import FRAMES, offline_tracks, write_bag, write_video
from ros_scene import box_at, detections_at, image_at
from rosbags.highlevel import AnyReader
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage, Image
from vision_msgs.msg import Detection2DArray

from olnt_ros.boxes import Detection
from olnt_ros.io.sources import open_source

DEMO = Path(__file__).parents[2] / "scripts" / "demo"


def replay(ros, source, **options):
    out = ros.folder / "live.txt"
    camera = ros.start("camera", source=source, out=out, **options)
    camera.may_end = True
    ros.wait(lambda: camera.process.poll() is not None)
    assert camera.finish() == 0, camera.output
    return out.read_text()


def test_the_demo_prints_the_tracks_and_leaves_them_with_a_video(ros):
    video = write_video(ros.folder / "Zoë's clip: 1.mp4")
    out = ros.folder / "out"
    demo = ros.run(DEMO, video, env={**os.environ, "OLNT_DEMO_OUT": str(out)})
    assert demo.finish() == 0, demo.output
    assert f"{FRAMES} frames; tracks: 3" in demo.output
    assert (out / "tracks.txt").read_text() == offline_tracks(ros, video)
    assert len(list(open_source(out / "annotated.mp4"))) == FRAMES


def test_one_process_reads_each_image_once_and_gives_the_same_tracks(ros):
    video = write_video(ros.folder / "video.mp4")
    detections = ros.listen(Detection2DArray, "detections")
    ros.start("detector_and_tracker")
    ros.ready("detector", "detections")
    ros.ready("tracker")
    ros.publisher(Image, "image", readers=1)
    assert ros.node.count_subscribers(ros.topic("image")) == 1
    assert replay(ros, video) == offline_tracks(ros, video)
    ros.wait(lambda: len(detections) == FRAMES)


def test_a_bag_of_real_video_gives_one_answer_a_frame_and_the_offline_tracks(ros, data):
    images = [
        CompressedImage(
            header=header(1.7e9 + record.stamp, "pets_optical"),
            format="bgr8; jpeg compressed bgr8",
            data=array("B", cv2.imencode(".jpg", record.frame)[1].tobytes()),
        )
        for record in open_source(data / "multi/PETS09-S2L1/video.mp4")
    ]
    bag = write_bag(ros.folder / "pets", [("/pets/image/compressed", image) for image in images])
    tracks, clock = ros.listen(Detection2DArray, "tracks"), ros.listen(Clock, "clock")
    ros.start("detector", use_sim_time=True)
    ros.start("tracker", use_sim_time=True, max_wait=600)
    ros.ready("tracker", "tracks")  # the camera waits for its own listener, not for this one

    assert replay(ros, bag, out_bag=ros.folder / "result") == offline_tracks(ros, bag)
    ros.wait(lambda: tracks[-1].header == images[-1].header)
    assert [answer.header for answer in tracks] == [image.header for image in images]
    ros.wait(lambda: clock[-1].clock == images[-1].header.stamp)
    with AnyReader([ros.folder / "result"]) as result:
        assert result.topics["/tracks"].msgcount == len(images)


def test_a_bag_with_two_cameras_names_the_parameter_that_chooses_one(ros):
    bag = write_bag(ros.folder / "bag", [("/left", image_at(0)), ("/right", image_at(0))])
    camera = ros.start("camera", source=bag)
    assert camera.finish() == 1
    assert "topic:=" in camera.output and "--topic" not in camera.output


def test_a_looping_bag_with_its_own_detections_for_some_frames(ros):
    messages = []
    for index in range(40):
        found = detections_at(index, Detection(box_at(index), 0.75, "cart"))
        messages += [("/camera", image_at(index))] + [("/yolo", found)] * (index % 4 == 0)
    bag = write_bag(ros.folder / "bag", messages)
    ros.start("tracker", max_wait=0)
    live = replay(ros, bag, detections_topic="/yolo")
    assert live == offline_tracks(ros, bag, "--detections", "/yolo")
    # The second pass starts afresh: the same boxes, under the next id.
    again = replay(ros, bag, detections_topic="/yolo")
    assert {row.split(",")[1] for row in again.splitlines()} == {"2"}
    assert len(again.splitlines()) == len(live.splitlines())
