"""What colcon has built and installed."""

import hashlib
import os
import sys
from pathlib import Path

import pytest
from ament_index_python import get_package_share_directory
from ros_harness import PROGRAMS

UPSTREAM_HASH = "RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968"
RELEASED = {"TrackState": "895f1335ce306db0", "TrackStateArray": "075cdca801bde2fc"}  # digests


@pytest.mark.skipif(os.environ.get("ROS_DISTRO") == "humble", reason="Humble has no type hashes")
def test_our_vision_msgs_is_the_upstream_type():
    description = Path(get_package_share_directory("vision_msgs"), "msg", "Detection2DArray.json")
    assert UPSTREAM_HASH in description.read_text()


def test_the_install_alone_has_the_library_and_the_messages(ros):
    paths = os.environ["PYTHONPATH"].split(os.pathsep)
    installed = [path for path in paths if not Path(path, "package.xml").exists()]
    code = "import olnt_ros.msg; from olnt_ros import Box; print(olnt_ros.__file__)"
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(installed)}
    program = ros.run(sys.executable, "-c", code, env=environment, cwd=ros.folder)
    assert program.finish() == 0, program.output
    assert program.output.startswith(str(PROGRAMS.parents[1]))


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_message_keeps_its_fields(name):
    """Bags hold them."""
    text = Path(get_package_share_directory("olnt_ros"), "msg", f"{name}.msg").read_text()
    lines = (" ".join(line.partition("#")[0].split()) for line in text.splitlines())
    assert (
        hashlib.sha256("\n".join(filter(None, lines)).encode()).hexdigest()[:16] == RELEASED[name]
    )


def test_the_nodes_need_nothing_that_only_pip_has(ros):
    """The build farm takes no pip keys."""
    code = """
import sys
sys.modules.update(dict.fromkeys(["threadpoolctl", "rosbags", "backports.zstd", "av", "mcap"]))
import olnt_ros.nodes.detector_and_tracker, olnt_ros.nodes.selector, olnt_ros.nodes.merger
import olnt_ros.nodes.camera
"""
    program = ros.run(sys.executable, "-c", code)
    assert program.finish() == 0, program.output
