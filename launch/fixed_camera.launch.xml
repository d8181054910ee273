<!-- Finds and follows whatever moves in front of a camera that stands still. -->
<launch>
  <arg name="image" default="image" description="The camera's image topic"/>
  <arg name="depth" default="depth" description="Depth aligned to the image, for positions in metres"/>
  <arg name="camera_info" default="camera_info" description="The calibration, if it is not beside the image topic"/>
  <arg name="namespace" default="" description="For the nodes and their outputs"/>
  <arg name="params" default="$(find-pkg-share olnt_ros)/config/fixed_camera.yaml" description="The parameter file"/>
  <arg name="one_process" default="false" description="Run both nodes in one process, so that each image crosses DDS once"/>
  <arg name="use_sim_time" default="false" description="Follow /clock, as under ros2 bag play"/>
  <arg name="rviz" default="false" description="Show the result in RViz2"/>

  <group>
    <push-ros-namespace namespace="$(var namespace)"/>
    <set_parameter name="use_sim_time" value="$(var use_sim_time)"/>
    <set_remap from="image" to="$(var image)"/>
    <set_remap from="depth" to="$(var depth)"/>
    <set_remap from="camera_info" to="$(var camera_info)"/>

    <!-- A missing file stops a node; with <param from>, it would run on its defaults. -->
    <node pkg="olnt_ros" exec="detector" unless="$(var one_process)" output="screen" ros_args="--params-file $(var params)"/>
    <node pkg="olnt_ros" exec="tracker" unless="$(var one_process)" output="screen" ros_args="--params-file $(var params)"/>
    <node pkg="olnt_ros" exec="detector_and_tracker" if="$(var one_process)" output="screen" ros_args="--params-file $(var params)"/>
    <node pkg="rviz2" exec="rviz2" if="$(var rviz)" args="-d $(find-pkg-share olnt_ros)/config/fixed_camera.rviz"/>
  </group>
</launch>
