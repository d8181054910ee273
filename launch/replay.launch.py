"""Plays a bag or a video through the nodes, frame by frame, and ends when it does."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.events.process import ProcessExited
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription
from olnt_ros.settings.nodes import CameraSettings

CONFIG = Path(__file__).parents[1] / "config"
CAMERA = {name: value for name, value in CameraSettings.definitions().items() if name != "source"}


def end_all(event: ProcessExited, _: LaunchContext) -> Shutdown:
    if event.returncode > 0:  # only an exception makes `ros2 launch` itself fail
        raise RuntimeError(f"{event.process_name} failed: its message is above")
    return Shutdown()


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    params = Path(given["params"]).expanduser()
    if not params.is_file():  # launch_ros would only warn, and run with the defaults
        raise FileNotFoundError(f"params is {params}, which is not a file")

    def node(executable: str, *parameters: object) -> Node:
        return Node(
            package="olnt_ros",
            executable=executable,
            name=executable,
            namespace=given["namespace"] or "/",
            parameters=list(parameters),
            output="screen",
            on_exit=end_all,
        )

    camera = {name: type(CAMERA[name].default)(given[name]) for name in CAMERA}
    camera["source"] = given["bag"]
    simulated = {"use_sim_time": True}
    # A bag's own detections go out ahead of their image, and some images may have none.
    wait = {"max_wait": 0.0 if given["detections_topic"] else 600.0}
    return [
        node("camera", {name: ParameterValue(value) for name, value in camera.items()}),
        node("tracker", params, simulated, wait),
        *([] if given["detections_topic"] else [node("detector", params, simulated)]),
        Node(
            package="rviz2",
            executable="rviz2",
            namespace=given["namespace"],
            arguments=["-d", str(CONFIG / "fixed_camera.rviz")],
            parameters=[simulated],
            condition=IfCondition(given["rviz"]),
        ),
    ]


def generate_launch_description() -> LaunchDescription:
    optional = {
        **{name: (str(setting.default), setting.help) for name, setting in CAMERA.items()},
        "namespace": ("", "For the nodes and their topics"),
        "params": (str(CONFIG / "fixed_camera.yaml"), "The parameter file"),
        "rviz": ("false", "Show the result in RViz2"),
    }
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="A bag, a video or a folder of images"),
            *(
                DeclareLaunchArgument(name, default_value=default, description=description)
                for name, (default, description) in optional.items()
            ),
            OpaqueFunction(function=nodes),
        ]
    )
