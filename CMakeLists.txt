cmake_minimum_required(VERSION 3.20)
project(olnt_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)
find_package(vision_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/FloorTrack.msg
  msg/FloorTrackArray.msg
  msg/Links.msg
  msg/SiteCount.msg
  msg/SiteCountArray.msg
  msg/SiteEvent.msg
  msg/TrackState.msg
  msg/TrackStateArray.msg
  srv/ChooseTrack.srv
  DEPENDENCIES geometry_msgs std_msgs vision_msgs
)

foreach(name camera detector detector_and_tracker merger olnt selector tracker)
  install(PROGRAMS scripts/executable DESTINATION lib/${PROJECT_NAME} RENAME ${name})
endforeach()
install(PROGRAMS scripts/executable DESTINATION bin RENAME olnt)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

ament_export_dependencies(rosidl_default_runtime)
ament_package()

# The message generator installs a Python package of our name, with an empty __init__.py. From
# ament_cmake_python 2.8.7 on it does so in ament_package(), so ours must come after that.
ament_get_python_install_dir(python_dir)
install(DIRECTORY olnt_ros/ DESTINATION ${python_dir}/olnt_ros PATTERN __pycache__ EXCLUDE)
