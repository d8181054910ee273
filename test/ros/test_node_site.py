"""The tracker's floor, lines and zones."""

import csv
import json
import math

import pytest
from olnt_ros.msg import FloorTrackArray, SiteCountArray, SiteEvent
from pinhole import SIZE, Pinhole
from ros_harness import header
from ros_replay import offline_tracks, write_video
from ros_scene import Rig, box_at
from sensor_msgs.msg import CameraInfo, Image
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from olnt_ros.io.images.messages import ImageDecoder, stored_pixels
from olnt_ros.io.stamps import nanoseconds
from olnt_ros.nodes.support.topics import image_message
from olnt_ros.synthetic import texture

FLOOR = "0,0=0,6; 1,0=8,6; 1,1=8,0; 0,1=0,0"  # 40 pixels a metre
SHAPES = {"lines": "door: 0.25,0 0.25,1", "zones": "till: 0.3,0 0.8,0 0.8,1 0.3,1"}


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_live_and_offline_give_the_same_events(ros):
    video, live, offline = (ros.folder / name for name in ("a.mp4", "live.csv", "offline.csv"))
    events = ros.listen(SiteEvent, "events")
    ros.start("detector_and_tracker", events_file=live, max_wait=600, **SHAPES)
    ros.ready("tracker", "events")
    assert ros.start("camera", source=write_video(video)).finish() == 0
    assert ros.call(Trigger, "tracker/reset").success  # as the end of a recording does
    settings = [f"--set={name}={value}" for name, value in SHAPES.items()]
    offline_tracks(ros, video, "--events", offline, *settings)

    expected = rows_of(offline)
    assert {row["event"] for row in expected} == {"cross", "enter", "leave"}
    for row in expected:  # a video is played from 1 s on
        row["time"] = str(round(float(row["time"]) + 1, 6))
    assert sorted(rows_of(live), key=json.dumps) == sorted(expected, key=json.dumps)
    ros.wait(lambda: len(events) == len(expected))
    for message, row in zip(events, rows_of(live)):
        assert nanoseconds(message.header.stamp) / 1e9 == pytest.approx(float(row["time"]))
        assert message.dwell == pytest.approx(float(row["dwell"] or 0), abs=1e-3)
        fields = "id", "event", "name", "direction", "reason"
        assert [getattr(message, name) for name in fields] == [row[name] for name in fields]


def test_metres_and_counts_are_published_and_outlive_changes(ros):
    kinds = {
        "tracks_3d": Detection3DArray,
        "floor_tracks": FloorTrackArray,
        "floor_markers": MarkerArray,
        "counts": SiteCountArray,
        "annotated": Image,
    }
    heard = {topic: ros.listen(kind, topic) for topic, kind in kinds.items()}
    rig = Rig(ros, floor_points=FLOOR, events_file=ros.folder / "log.csv", **SHAPES)
    ros.ready("tracker", *kinds)
    rig.start_following()
    rig.play(range(1, 41))
    ros.wait(lambda: all(len(messages) == 41 for messages in heard.values()))

    place = box_at(40).centre[0] / 40, 6 - (box_at(40).y + box_at(40).h) / 40
    (track,), (solid,) = heard["floor_tracks"][-1].tracks, heard["tracks_3d"][-1].detections
    assert (track.x, track.y, track.speed) == pytest.approx((*place, 1.5), abs=0.1)
    position = solid.results[0].pose.pose.position
    assert (solid.id, position.x, position.y, position.z) == ("target", track.x, track.y, 0)
    assert solid.results[0].pose.covariance[[0, 1, 6, 7]].tolist() == track.covariance.tolist()
    assert {m.header.frame_id for m in (solid, *heard["floor_markers"][-1].markers)} == {"floor"}
    drawn = ImageDecoder().eight_bit(*stored_pixels(heard["annotated"][-1]))
    assert drawn[30, 79].tolist() == [0, 255, 255]

    refusal = ros.set_parameter("tracker", "floor_points", f"{FLOOR}; 0.5,0.5=6,3; 0.2,0.5=1.6,3")
    assert "The worst is 0.5,0.5=6,3" in refusal.reason
    assert ros.set_parameter("tracker", "lines", SHAPES["lines"] + "; new: 0.5,0 0.5,1").successful
    rig.play(range(41, 70))
    ros.wait(lambda: len(heard["counts"]) == len(heard["floor_tracks"]) == 70)
    counts = [(c.name, c.right, c.entered, c.inside) for c in heard["counts"][-1].counts]
    assert counts == [("door", 1, 0, 0), ("new", 1, 0, 0), ("till", 0, 1, 1)]
    assert heard["floor_tracks"][-1].tracks
    answers = [ros.call(Trigger, "tracker/reset_counts").message for _ in range(2)]
    assert [text.partition(";")[0] for text in answers] == [
        "door: 0 left, 1 right",
        "door: 0 left, 0 right",
    ]
    assert rig.program.stop() == 0
    last = rows_of(ros.folder / "log.csv")[-1]
    assert (last["id"], last["name"], last["reason"]) == ("target", "till", "stopped")


def test_points_that_need_a_lens_wait_for_its_camera_info(ros):
    camera, found = Pinhole(distortion=-0.22), ros.listen(FloorTrackArray, "floor_tracks")
    rig, frame, place = Rig(ros, floor_points=camera.floor_points()), texture(*SIZE), (3.0, 4.0)
    rig.show(image_message(header(1), frame))
    ros.reported("tracker", "floor", lambda text: text.startswith("off: floor_points are incons"))

    fields = {key: value for key, value in vars(camera.info()).items() if key != "roi"}
    infos, stamps = ros.publisher(CameraInfo, "camera_info", readers=1), iter(range(2, 9999))
    ros.ready("tracker", "floor_tracks")
    rig.choose(camera.box(*place))

    def show():
        infos.publish(CameraInfo(**fields))
        rig.show(image_message(header(1 + next(stamps) / 30), frame))

    (track,) = ros.wait(lambda: found and found[-1].tracks, show)
    assert math.dist((track.x, track.y), place) < 0.05


def test_an_events_file_that_holds_something_else_is_left_alone(ros):
    (ros.folder / "notes.txt").write_text("mine")
    program = ros.start("tracker", events_file=ros.folder / "notes.txt")
    assert program.finish() == 1
    assert "holds something else" in program.output
    assert (ros.folder / "notes.txt").read_text() == "mine"
