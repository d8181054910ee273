"""The merger, fed by stand-ins for cameras' trackers."""

import pytest
from olnt_ros.msg import FloorTrackArray
from ros_harness import header
from vision_msgs.msg import Detection3D, Detection3DArray, ObjectHypothesisWithPose
from visualization_msgs.msg import Marker, MarkerArray


def report(time, name, x, y=2.0, sigma=0.1, frame="floor"):
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = "person", 0.9
    result.pose.covariance[[0, 7]] = sigma**2
    detection = Detection3D(id=name, results=[result])
    detection.bbox.center.position.x, detection.bbox.center.position.y = float(x), y
    detection.bbox.size.z = 1.7
    return Detection3DArray(header=header(time, frame), detections=[detection])


def test_it_finds_cameras_hands_an_id_over_and_names_what_it_leaves_out(ros):
    merged = ros.listen(FloorTrackArray, "floor_tracks")
    boxes, markers = (
        ros.listen(Detection3DArray, "tracks_3d"),
        ros.listen(MarkerArray, "floor_markers"),
    )
    ros.start("merger", max_delay=5)
    door, yard, depth = (
        ros.publisher(Detection3DArray, f"{name}/tracks_3d", 100, readers=1)
        for name in ("door", "yard", "depth")
    )
    inputs = [camera.topic_name for camera in (door, yard, depth)]
    ros.ready("merger", "floor_tracks", "tracks_3d", "floor_markers", *inputs)

    for step in range(30):
        time, x = 100 + step / 10, step / 10
        if step < 20:
            door.publish(report(time, "7", x))
        if step == 20:
            door.publish(Detection3DArray(header=header(time, "floor")))
        if step >= 10:
            yard.publish(report(time, "1", x, 2.6, sigma=0.6))
        ros.wait(lambda step=step: len(merged) > step)
    tracks = [track for message in merged for track in message.tracks]
    assert {(track.id, track.class_id) for track in tracks} == {("1", "person")}
    (both,) = merged[16].tracks
    assert list(both.sources) == [ros.topic("door:7"), ros.topic("yard:1")]
    assert (both.x, both.y, both.speed) == pytest.approx((1.6, 2.0, 1.0), abs=0.05)
    assert list(tracks[-1].sources) == [ros.topic("yard:1")]
    assert merged[-1].header == header(102.9, "floor")

    ros.wait(lambda: len(boxes) >= 30 and len(markers) >= 30)
    (box,) = boxes[16].detections
    assert (box.id, box.bbox.center.position.z) == ("1", 0.85)
    assert 0 < box.results[0].pose.covariance[7] < 0.02
    assert {Marker.CYLINDER, Marker.TEXT_VIEW_FACING} < {m.type for m in markers[16].markers}

    depth.publish(report(103, "1", 0, frame="camera_optical"))
    ros.reported("merger", "message", lambda text: "'camera_optical', not 'floor'" in text)
    assert ros.set_parameter("merger", "max_delay", 0.1).successful
    ros.wait(lambda: not merged[-1].tracks)  # every camera has died
    ros.reported("merger", "message", lambda text: "no tracks_3d on the floor from" in text)


def test_a_camera_that_would_be_its_own_output_ends_it_with_one_line(ros):
    program = ros.start("merger", cameras=ros.namespace)
    assert program.finish() == 1
    assert "not the merger's" in program.output
