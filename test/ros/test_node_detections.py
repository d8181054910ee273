"""The tracker with an outside detector (field cases D1 to D3, and R7)."""

import pytest
from rclpy.qos import qos_profile_sensor_data
from ros_scene import Rig, box_at, boxes, detections_at
from vision_msgs.msg import Detection2DArray

from olnt_ros.boxes import Box, Detection
from olnt_ros.io.messages import MAX_DETECTIONS


@pytest.fixture(scope="module")
def shared_rig(module_ros):
    rig = Rig(module_ros)
    rig.detector = module_ros.publisher(Detection2DArray, "detections", 100, readers=1)
    module_ros.ready("tracker", "detections")
    return rig


def detect(rig, index, score=0.9):
    rig.detector.publish(detections_at(index, Detection(box_at(index), score, "cart")))


def play_detected(rig, indices, score=0.9):
    for index in indices:
        detect(rig, index, score)
        tracks = rig.show(index)
    return tracks


def the_one_on_the_object(tracks, index):
    ((name, box),) = boxes(tracks).items()
    assert box.overlap(box_at(index)) > 0.6
    return name


@pytest.mark.parametrize(("every", "delay"), [(1, 9), (15, 0), (15, 9)])
def test_late_or_rare_detections_are_caught_up_and_tracks_keep_the_camera_rate(rig, every, delay):
    for index in range(90):
        rig.show(index)
        if index >= delay and (index - delay) % every == 0:
            detect(rig, index - delay)
    assert len(rig.tracks) == 90
    assert len({the_one_on_the_object(rig.tracks[index], index) for index in range(70, 90)}) == 1
    assert int(rig.ros.reported("tracker", "tracks", 1)["late detections"]) > 0


def test_tracks_go_on_through_empty_detections_and_a_dead_detector(rig):
    name = the_one_on_the_object(play_detected(rig, range(20)), 19)
    for index in range(20, 30):
        rig.detector.publish(detections_at(index))
        assert the_one_on_the_object(rig.show(index), index) == name
    assert the_one_on_the_object(rig.play(range(30, 80)), 79) == name
    rig.ros.reported("tracker", "waits for detections", False)
    warning = f"no detections on {rig.ros.topic('detections')}"
    assert warning not in rig.ros.report("tracker")["message"]
    rig.ros.wait(
        lambda: warning in rig.ros.report("tracker")["message"], lambda: rig.show(len(rig.tracks))
    )


def test_each_frame_gets_an_empty_message_while_there_is_nothing(rig):
    for index in range(5):
        rig.detector.publish(detections_at(index))
        assert not rig.show(index).detections


def test_weak_detections_start_no_track_but_extend_one_which_keeps_its_class(rig):
    assert not play_detected(rig, range(20), score=0.2).detections
    name = the_one_on_the_object(play_detected(rig, range(20, 40)), 39)
    tracks = play_detected(rig, range(40, 240), score=0.2)
    assert the_one_on_the_object(tracks, 239) == name
    assert tracks.detections[0].results[0].hypothesis.class_id == "cart"


def test_too_many_detections_are_refused_and_the_frame_is_still_tracked(rig):
    crowd = [Detection(Box(1, 1, 9, 9))] * (MAX_DETECTIONS + 1)
    rig.detector.publish(detections_at(0, *crowd))
    assert not rig.show(0).detections
    rig.ros.wait(lambda: f"the limit is {MAX_DETECTIONS}" in rig.program.output)


def test_detections_stamped_by_another_clock_are_named_as_the_cause(rig):
    for index in range(5):
        rig.show(index)
        detect(rig, index + 30 * 3600)
    rig.ros.reported("tracker", "message", lambda text: "stamped +3600 s from the images" in text)


def test_ids_are_never_reused_even_after_a_reset(rig):
    names = []
    for _ in range(3):
        names.append(the_one_on_the_object(play_detected(rig, range(20)), 19))
        rig.reset()
    assert len(set(names)) == 3


def test_a_best_effort_detector_is_heard_and_waited_for(ros):
    rig = Rig(ros, max_wait=600)
    rig.detector = ros.publisher(Detection2DArray, "detections", qos_profile_sensor_data, readers=1)
    ros.ready("tracker", "detections")
    the_one_on_the_object(play_detected(rig, range(20)), 19)
    assert ros.reported("tracker", "frames processed", 20)["late detections"] == "0"
