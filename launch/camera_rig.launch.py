"""A detector and a tracker for each of several fixed cameras, each pair in a namespace."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.launch_description_sources import AnyLaunchDescriptionSource

from launch import LaunchContext, LaunchDescription
from olnt_ros.nodes.rig import camera_namespaces

HERE = Path(__file__).parent


def include_each(context: LaunchContext) -> list[IncludeLaunchDescription]:
    """The other arguments reach the included file as they are."""
    return [
        IncludeLaunchDescription(
            AnyLaunchDescriptionSource(str(HERE / "fixed_camera.launch.xml")),
            launch_arguments={"namespace": namespace, "image": topic}.items(),
        )
        for namespace, topic in camera_namespaces(context.launch_configurations["cameras"]).items()
    ]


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
            DeclareLaunchArgument("use_sim_time", default_value="false", description="Use /clock"),
            OpaqueFunction(function=include_each),
        ]
    )
