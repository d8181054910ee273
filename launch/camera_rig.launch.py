"""A detector and a tracker for each of several fixed cameras, each pair in a namespace.

If the parameter file gives cameras floor points, a merger joins their tracks.
"""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.conditions import IfCondition
from launch.launch_description_sources import AnyLaunchDescriptionSource
from launch_ros.actions import Node

from launch import Action, LaunchContext, LaunchDescription
from olnt_ros.nodes.support.rig import camera_namespaces, cameras_on_the_floor

HERE = Path(__file__).parent


def start_nodes(context: LaunchContext) -> list[Action]:
    """The other arguments reach the included file as they are."""
    given = context.launch_configurations
    cameras = camera_namespaces(given["cameras"])
    actions = [
        IncludeLaunchDescription(
            AnyLaunchDescriptionSource(str(HERE / "fixed_camera.launch.xml")),
            launch_arguments={"namespace": namespace, "image": topic}.items(),
        )
        for namespace, topic in cameras.items()
    ]
    if merged := cameras_on_the_floor(cameras, Path(given["params"])):
        # The file comes last, so that it can add the cameras of other machines.
        arguments = ["-p", f"cameras:={','.join(merged)}", "--params-file", given["params"]]
        merger = Node(
            package="olnt_ros",
            executable="merger",
            output="screen",
            ros_arguments=[*arguments, "-p", f"use_sim_time:={given['use_sim_time']}"],
            condition=IfCondition(given["merger"]),
        )
        actions.append(merger)
    return actions


def generate_launch_description() -> LaunchDescription:
    params = str(HERE.parent / "config" / "fixed_camera.yaml")
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "cameras",
                description="Image topics, separated by commas. The results go beside each topic, "
                "or into a namespace given as NAMESPACE=TOPIC",
            ),
            DeclareLaunchArgument("params", default_value=params, description="The parameter file"),
            DeclareLaunchArgument(
                "one_process", default_value="true", description="One process for each camera"
            ),
            DeclareLaunchArgument(
                "merger", default_value="true", description="False if another machine runs it"
            ),
            DeclareLaunchArgument("use_sim_time", default_value="false", description="Use /clock"),
            OpaqueFunction(function=start_nodes),
        ]
    )
