"""The RViz2 configurations show what the nodes really publish."""

from pathlib import Path

import pytest
import yaml

from olnt_ros.nodes.viz.markers import CANVAS_FRAME
from olnt_ros.settings.nodes import MergerSettings, TrackerNodeSettings

TYPES = {"Image": "sensor_msgs/msg/Image", "MarkerArray": "visualization_msgs/msg/MarkerArray"}
FLOOR_FRAMES = {TrackerNodeSettings().floor_frame, MergerSettings().floor_frame}


@pytest.fixture(scope="module")
def graph(module_ros):
    for name in ("detector", "tracker", "selector", "merger"):
        module_ros.start(name, autostart=False)
    return module_ros


@pytest.mark.parametrize(
    ("name", "nodes", "frames"),
    [
        ("fixed_camera", ["detector", "tracker"], {CANVAS_FRAME}),
        ("mobile_robot", ["selector", "tracker"], {CANVAS_FRAME}),
        ("floor", ["tracker"], FLOOR_FRAMES),
        ("floor", ["merger"], FLOOR_FRAMES),
    ],
)
def test_each_display_has_a_publisher_of_its_type_and_qos(graph, name, nodes, frames):
    text = (Path(__file__).parents[2] / "config" / f"{name}.rviz").read_text()
    manager = yaml.safe_load(text)["Visualization Manager"]
    assert {manager["Global Options"]["Fixed Frame"]} == frames
    displays = [display for display in manager["Displays"] if "Topic" in display]
    assert displays

    def publishers(topic):
        found = graph.node.get_publishers_info_by_topic(graph.topic(topic))
        return [publisher for publisher in found if publisher.node_name in nodes]

    for display in displays:
        topic = display["Topic"]
        (publisher,) = graph.wait(lambda topic=topic: publishers(topic["Value"]))
        assert publisher.topic_type == TYPES[display["Class"].rpartition("/")[2]]
        assert publisher.qos_profile.reliability.name == topic["Reliability Policy"].upper()
        assert publisher.qos_profile.durability.name == topic["Durability Policy"].upper()
