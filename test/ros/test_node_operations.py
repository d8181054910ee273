"""Parameters, lifecycle, diagnostics, simulated time and namespaces (field cases R3, R4, R6)."""

import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import DescribeParameters
from ros_scene import Rig, box_at, box_message, boxes, header_at, image_at
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2D, Detection2DArray
from visualization_msgs.msg import MarkerArray

from olnt_ros.boxes import Box
from olnt_ros.io.images.messages import ImageDecoder
from olnt_ros.settings.nodes import TrackerNodeSettings


@pytest.fixture(scope="module")
def shared_rig(module_ros):
    return Rig(module_ros, forget_after=1, max_objetcs=3)


def test_a_misspelt_parameter_is_named_with_the_nearest_match(rig):
    assert "'max_objetcs': did you mean 'max_objects'?" in rig.program.output
    assert "did you mean 'tracker'?" in rig.ros.set_parameter("tracker", "trakcer", "olnt").reason


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("start_score", 2, "start_score is 2.0: give a number from 0 to 1"),
        ("start_score", 2.5, "out of range"),
        ("tracker", "kcf", "give one of fused, olnt, validation"),
        ("max_objects", "many", "give a whole number"),
        ("image_transport", "raw", "read-only"),
    ],
)
def test_a_bad_value_is_refused_with_the_reason(rig, name, value, reason):
    result = rig.ros.set_parameter("tracker", name, value)
    assert not result.successful
    assert reason in result.reason


def test_a_parameter_takes_effect_while_running(rig):
    assert rig.ros.set_parameter("tracker", "start_score", 1).successful
    assert rig.ros.set_parameter("tracker", "max_objects", 1).successful
    rig.start_following()
    rig.chooser.publish(box_message(Box(200, 20, 50, 50)))
    rig.ros.wait(lambda: "refused an initial_box" in rig.program.output)
    assert list(boxes(rig.show(1))) == ["target"]


def test_every_parameter_is_described(rig):
    definitions = TrackerNodeSettings.definitions()
    request = DescribeParameters.Request(names=list(definitions))
    described = rig.ros.call(DescribeParameters, "tracker/describe_parameters", request).descriptors
    assert {d.name: d.description for d in described} == {n: d.help for n, d in definitions.items()}


def test_the_debug_images_show_the_track(rig):
    outputs = [rig.ros.listen(Image, name) for name in ("annotated", "probability_map")]
    rig.ros.ready("tracker", "annotated", "probability_map")
    rig.start_following()
    rig.play(range(1, 6))
    rig.ros.wait(lambda: all(out and out[-1].header == header_at(5) for out in outputs))
    annotated, probability = (ImageDecoder().decode(out[-1]) for out in outputs)
    x, y, w, h = map(int, box_at(5))
    assert (annotated != ImageDecoder().decode(image_at(5))).any()
    assert probability.shape == annotated.shape[:2]
    assert probability[y : y + h, x : x + w].mean() > 128 > 10 * probability[:, 200:].mean()


@pytest.mark.parametrize(
    ("program", "parameters", "reason"),
    [
        ("tracker", {"start_score": 2.0}, "start_score is 2.0: give a number from 0 to 1"),
        ("detector", {"reference_image": "/no/such.png"}, "/no/such.png"),
        ("camera", {"source": "/no/such.mp4"}, "/no/such.mp4 does not exist"),
    ],
)
def test_a_bad_start_gets_one_line_and_a_failure(ros, program, parameters, reason):
    started = ros.start(program, **parameters)
    assert started.finish() == 1
    (line,) = [line for line in started.output.splitlines() if not line.startswith("[INFO]")]
    assert reason in line


def test_a_parameter_file_from_windows_works_and_a_broken_one_is_named(ros):
    file = ros.folder / "my café.yaml"
    file.write_text("/**/tracker:\r\n  ros__parameters:\r\n    autostart: false\r\n", "utf-8-sig")
    ros.start("tracker", "--params-file", file)
    ros.reported("tracker", "state", "unconfigured")
    file.write_text("/**/tracker:\n  autostart: [\n")
    broken = ros.start("detector", "--params-file", file)
    assert broken.finish() == 1
    assert file.name in broken.output.splitlines()[-1]


def test_a_lifecycle_manager_can_drive_it(ros):
    tracks = ros.listen(Detection2DArray, "tracks")
    camera, chooser = ros.publisher(Image, "image"), ros.publisher(Detection2D, "initial_box")
    tracker = ros.start("tracker", autostart=False)

    def follow(index):
        assert ros.transition("tracker", "activate")
        ros.wait(lambda: camera.get_subscription_count() and chooser.get_subscription_count())
        ros.ready("tracker", "image", "tracks", "initial_box")
        camera.publish(image_at(index))
        ros.wait(lambda: tracks and tracks[-1].header == header_at(index))
        return boxes(tracks[-1])

    def pause():
        assert ros.transition("tracker", "deactivate")
        ros.wait(lambda: not camera.get_subscription_count())

    ros.reported("tracker", "state", "unconfigured")
    assert not ros.transition("tracker", "activate")
    by_number = ChangeState.Request(transition=Transition(id=Transition.TRANSITION_ACTIVATE))
    client = ros.node.create_client(ChangeState, "tracker/change_state")
    ros.wait(client.service_is_ready)
    client.call_async(by_number)  # before Kilted, rclpy gives no answer
    ros.wait(lambda: "[ERROR]" in tracker.output)
    assert ros.transition("tracker", "configure")
    assert not follow(0)
    chooser.publish(box_message(box_at(0), name="target"))
    ros.reported("tracker", "tracks", 1)
    pause()
    camera.publish(image_at(1))
    assert "target" in follow(2)
    pause()
    assert ros.transition("tracker", "cleanup")
    assert ros.transition("tracker", "configure")
    assert not follow(3)
    assert [message.header for message in tracks] == [header_at(index) for index in (0, 2, 3)]
    assert ros.transition("tracker", "shutdown")


def test_under_simulated_time_latency_follows_the_clock_and_a_stopped_one_silences_nothing(ros):
    rig = Rig(ros, use_sim_time=True)
    assert "no images" in ros.reported("tracker", "level", DiagnosticStatus.ERROR.__eq__)["message"]
    clock = ros.publisher(Clock, "clock", readers=1)

    def play():
        index = len(rig.tracks)
        clock.publish(Clock(clock=header_at(index + 3).stamp))
        rig.show(index)

    ros.wait(lambda: ros.report("tracker")["latency (ms)"] == "100.0", play)
    report = ros.report("tracker")
    assert float(report["processing time (ms)"]) > 0
    ros.wait(lambda: float(ros.report("tracker")["input rate (Hz)"]) > 0, play)


def test_two_cameras_in_two_namespaces_share_nothing(ros):
    left, right = Rig(ros, "left"), Rig(ros, "right")
    markers = {side: ros.listen(MarkerArray, f"{side}/markers") for side in ("left", "right")}
    ros.ready(left.name, "markers")
    ros.ready(right.name, "markers")
    left.start_following()
    assert left.follows(left.play(range(1, 6)), 5)
    assert not right.show(0).detections
    assert ros.reported(left.name, "frames processed", 6)["tracks"] == "1"
    assert ros.reported(right.name, "frames processed", 1)["tracks"] == "0"

    def texts(side):
        return " ".join(marker.text for message in markers[side] for marker in message.markers)

    ros.wait(lambda: "target" in texts("left"))
    assert "target" not in texts("right")
    topics = ros.node.get_publisher_names_and_types_by_node("tracker", ros.topic("left"))
    outside = {name for name, _ in topics if not name.startswith(ros.topic("left/"))}
    assert outside - {"/parameter_events", "/rosout"} == {"/diagnostics"}
