"""The launch files: checked against the real programs, and run wherever `ros2 launch` exists."""

import os
import re
import shutil
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
import yaml
from ament_index_python import get_package_share_directory
from rcl_interfaces.srv import GetParameters
from ros_harness import PROGRAMS
from ros_replay import offline_tracks, write_video
from ros_robot import needs_tf
from ros_scene import image_at
from sensor_msgs.msg import CameraInfo, Image
from vision_msgs.msg import Detection2DArray

SHARE = get_package_share_directory("olnt_ros")

needs_launch = pytest.mark.skipif(not shutil.which("ros2"), reason="needs `ros2 launch`")


def typed(param):
    return param.get("value") if param.get("type") == "str" else yaml.safe_load(param.get("value"))


@pytest.mark.parametrize("name", ["fixed_camera", "mobile_robot"])
def test_a_declarative_file_names_real_programs_parameters_and_topics(ros, name):
    text = Path(SHARE, "launch", f"{name}.launch.xml").read_text()
    text = text.replace("$(find-pkg-share olnt_ros)", SHARE)
    defaults = {arg.get("name"): arg.get("default") for arg in ET.fromstring(text).iter("arg")}
    assert set(re.findall(r"\$\(var (\w+)\)", text)) == set(defaults)
    assert all(Path(path).is_file() for path in re.findall(rf"{re.escape(SHARE)}[\w./]+", text))

    launch = ET.fromstring(re.sub(r"\$\(var (\w+)\)", lambda found: defaults[found[1]], text))
    remap = {r.get("from"): ros.topic(f"far/{r.get('from')}") for r in launch.iter("set_remap")}
    programs = []
    for node in launch.iterfind(".//node[@pkg='olnt_ros']"):
        assert (PROGRAMS / node.get("exec")).is_file()
        if node.get("if") != "false":
            options, _, file = node.get("ros_args").rpartition("--params-file ")
            words = *options.split(), "--params-file", file
            given = {p.get("name"): typed(p) for p in node.iter("param")}
            program = ros.start(node.get("exec"), *words, remap=remap, **given)
            programs.append((node.get("exec"), program))
    for node, program in programs:
        ros.ready(node)
        assert "there is no setting" not in program.output
    ros.wait(lambda: all(map(ros.node.count_subscribers, remap.values())))


def launch(ros, name, **arguments):
    words = [f"{key}:={value}" for key, value in arguments.items()]
    unbuffered = {**os.environ, "PYTHONUNBUFFERED": "1"}
    return ros.run("ros2", "launch", "olnt_ros", name, *words, env=unbuffered)


def answers_a_frame(ros, camera, inside=""):
    tracks = ros.listen(Detection2DArray, f"{inside}tracks")
    ros.wait(lambda: tracks, lambda: camera.publish(image_at(0)))


@needs_launch
@pytest.mark.parametrize("one_process", [False, True])
def test_fixed_camera(ros, one_process):
    camera, params = ros.publisher(Image, "far/image_raw"), ros.folder / "my params.yaml"
    params.write_text("/**/detector:\n  ros__parameters:\n    autostart: false\n")
    options = {"namespace": ros.namespace, "params": params, "one_process": one_process}
    launched = launch(ros, "fixed_camera.launch.xml", image=camera.topic_name, **options)
    ros.reported("detector", "state", "unconfigured")
    answers_a_frame(ros, camera)
    ros.publisher(CameraInfo, "far/camera_info", readers=1)
    assert launched.stop() == 0
    assert launched.output.count("finished cleanly") == 2 - one_process


@needs_launch
def test_mobile_robot(ros):
    camera = ros.publisher(Image, "far/image_raw")
    launch(ros, "mobile_robot.launch.xml", image=camera.topic_name, namespace=ros.namespace)
    ros.ready("selector", "image", "initial_box")
    answers_a_frame(ros, camera)


@needs_launch
@needs_tf
@pytest.mark.parametrize("where", ["argument", "file"])
def test_mobile_robot_takes_its_frame_from_an_argument_or_from_the_file(ros, where):
    options = {"target_frame": "odom", "on_floor": "true"}
    if where == "file":
        text = Path(SHARE, "config", "mobile_robot.yaml").read_text()
        text = text.replace('# target_frame: ""', "target_frame: odom")
        options = {"params": ros.folder / "robot.yaml"}
        options["params"].write_text(text.replace("# on_floor: false", "on_floor: true"))
    launch(ros, "mobile_robot.launch.xml", namespace=ros.namespace, selector="false", **options)
    request = GetParameters.Request(names=["target_frame", "on_floor"])
    frame, floor = ros.call(GetParameters, "tracker/get_parameters", request).values
    assert (frame.string_value, floor.bool_value) == ("odom", True)


@needs_launch
def test_camera_rig(ros):
    front, rear = ros.publisher(Image, "front/image"), ros.publisher(Image, "usb/image")
    cameras = f"{front.topic_name},{ros.topic('rear')}={rear.topic_name}"
    launch(ros, "camera_rig.launch.py", cameras=cameras)
    answers_a_frame(ros, front, "front/")
    assert ros.reported("rear/detector", "state", "active")["frames received"] == "0"
    answers_a_frame(ros, rear, "rear/")


@needs_launch
def test_replay_ends_with_its_source_and_records_the_offline_tracks(ros):
    video, out = write_video(ros.folder / "a: 1.mp4"), ros.folder / "live.txt"
    launched = launch(ros, "replay.launch.py", bag=video, out=out, namespace=ros.namespace)
    assert launched.finish() == 0, launched.output
    assert out.read_text() == offline_tracks(ros, video)


@needs_launch
def test_replay_fails_if_its_source_is_missing(ros):
    launched = launch(ros, "replay.launch.py", bag="/no/such", namespace=ros.namespace)
    assert launched.finish() == 1
    assert "/no/such does not exist" in launched.output
