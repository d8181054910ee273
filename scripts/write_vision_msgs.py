"""Write a vision_msgs package into a folder, for the ROS 2 wheels, which come without one."""

import sys
from pathlib import Path

from olnt_ros.io.definitions import VISION_MSGS

MANIFEST = """<package format="3">
  <name>vision_msgs</name>
  <version>4.1.1</version>
  <description>The part of vision_msgs that olnt_ros uses.</description>
  <maintainer email="maintainers@example.invalid">The olnt_ros maintainers</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
"""

BUILD = """cmake_minimum_required(VERSION 3.20)
project(vision_msgs)
foreach(package ament_cmake rosidl_default_generators geometry_msgs std_msgs)
  find_package(${package} REQUIRED)
endforeach()
file(GLOB messages RELATIVE ${CMAKE_SOURCE_DIR} msg/*.msg)
rosidl_generate_interfaces(vision_msgs ${messages} DEPENDENCIES geometry_msgs std_msgs)
ament_export_dependencies(rosidl_default_runtime)
ament_package()
"""


def write_package(folder: Path) -> None:
    (folder / "msg").mkdir(parents=True, exist_ok=True)
    (folder / "package.xml").write_text(MANIFEST)
    (folder / "CMakeLists.txt").write_text(BUILD)
    for name, text in VISION_MSGS.items():
        (folder / "msg" / f"{name}.msg").write_text(text)


if __name__ == "__main__":
    write_package(Path(sys.argv[1]))
