"""The `choose` service."""

import pytest
import vision_msgs.msg
from olnt_ros.srv import ChooseTrack
from robot_world import SIZE, Person, clothes, stranger
from ros_harness import header
from ros_robot import RobotRig
from vision_msgs.msg import Detection2DArray

from olnt_ros.boxes import Detection
from olnt_ros.io.messages import detections_message

NEAR, FAR = Person(3, 1.2), stranger(5, -0.2)
CART = Person(2.5, -1.1, clothes((40, 200, 210), (210, 60, 200), 3))


@pytest.mark.parametrize(("depth", "starts"), [(True, True), (False, True)])
def test_choosing_the_nearest_of_a_class_or_by_id(ros, depth, starts):
    rig = RobotRig(ros, depth=depth, start_tracks=starts)
    detector = ros.publisher(Detection2DArray, "detections", readers=1)
    ros.ready("tracker", "detections")

    def choose(**request):
        return ros.call(ChooseTrack, "tracker/choose", ChooseTrack.Request(**request))

    def film(frames):
        labels = (FAR, "person"), (CART, "cart"), (NEAR, "person")
        found = [Detection(rig.robot.sees(p)[0].clipped(*SIZE), 0.9, label) for p, label in labels]
        for _ in range(frames):
            detector.publish(detections_message(vision_msgs.msg, header(rig.time + rig.dt), found))
            states = rig.film(NEAR, FAR, CART)
        return states

    assert "no image" in choose(class_id="person").message
    assert len(film(15)) == 3 * starts
    refused = choose(class_id="dog")
    assert not refused.success
    assert refused.message == "no dog is in sight; there is: cart, person"
    assert "there is no track 'nobody'" in choose(id="nobody").message

    nearest = choose(class_id="person")
    assert nearest.success
    assert ("m the nearest of 2" if depth else "the largest of 2") in nearest.message
    assert film(2)[nearest.id].azimuth == pytest.approx(rig.robot.azimuth(NEAR), abs=0.03)
    if depth:
        assert ros.wait(lambda: rig.poses)[-1].pose.position.z == pytest.approx(3, abs=0.1)

    renamed = choose(id=nearest.id, name="guide")
    assert (renamed.success, renamed.id) == (True, "guide")
    states = film(2)
    assert nearest.id not in states and states["guide"].age > 0.3
    assert ros.reported("tracker", "frames processed", 19)["target"] == "guide"
