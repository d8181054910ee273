"""These tests run the installed programs as real processes, and talk to them over DDS."""

import os
from importlib.util import find_spec

import pytest


class NeedsRos(pytest.Module):
    def collect(self):
        pytest.skip("needs ROS 2 and the built package: run scripts/test")


def pytest_pycollect_makemodule(module_path, parent):
    built = find_spec("rclpy") and find_spec("olnt_ros.msg")
    if not built and not os.environ.get("CI"):
        return NeedsRos.from_parent(parent, path=module_path)
    return None


@pytest.fixture(scope="session")
def ros_context():
    import ros_harness

    os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # as Humble always does
    with ros_harness.on_this_machine():
        yield


@pytest.fixture
def ros(ros_context, tmp_path):
    """A namespace of this test's own; the programs started in it end with the test."""
    from ros_harness import Ros

    with Ros(tmp_path) as harness:
        yield harness


@pytest.fixture(scope="module")
def module_ros(ros_context, tmp_path_factory):
    """The same for a whole file, to share programs between its tests."""
    from ros_harness import Ros

    with Ros(tmp_path_factory.mktemp("ros")) as harness:
        yield harness


@pytest.fixture(scope="module")
def shared_rig(module_ros):
    from ros_scene import Rig

    return Rig(module_ros)


@pytest.fixture
def rig(shared_rig):
    """A running tracker that has just been reset."""
    shared_rig.reset()
    return shared_rig
