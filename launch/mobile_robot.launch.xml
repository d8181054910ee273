<!-- Follows the objects that a person, in RViz2, or a program chooses. The camera may move. -->
<launch>
  <arg name="image" default="image" description="The camera's image topic"/>
  <arg name="depth" default="depth" description="Depth aligned to the image, for positions in metres"/>
  <arg name="camera_info" default="camera_info" description="The calibration, if it is not beside the image topic"/>
  <arg name="detections" default="detections" description="An outside detector's topic"/>
  <arg name="target_frame" default="" description="A fixed TF frame, such as odom, for positions in metres"/>
  <arg name="on_floor" default="false" description="Objects stand on z = 0 of target_frame: metres without depth"/>
  <arg name="namespace" default="" description="For the nodes and their outputs"/>
  <arg name="params" default="$(find-pkg-share olnt_ros)/config/mobile_robot.yaml" description="The parameter file"/>
  <arg name="selector" default="true" description="Let a person choose objects in a viewer"/>
  <arg name="use_sim_time" default="false" description="Follow /clock, as under ros2 bag play"/>
  <arg name="rviz" default="false" description="Show the result in RViz2"/>

  <group>
    <push-ros-namespace namespace="$(var namespace)"/>
    <set_parameter name="use_sim_time" value="$(var use_sim_time)"/>
    <set_remap from="image" to="$(var image)"/>
    <set_remap from="depth" to="$(var depth)"/>
    <set_remap from="camera_info" to="$(var camera_info)"/>
    <set_remap from="detections" to="$(var detections)"/>

    <!-- A missing file stops a node; with <param from>, it would run on its defaults. -->
    <node pkg="olnt_ros" exec="tracker" output="screen" ros_args="-p start_tracks:=false --params-file $(var params)">
      <param name="target_frame" value="$(var target_frame)" type="str"/>
      <param name="on_floor" value="$(var on_floor)"/>
    </node>
    <node pkg="olnt_ros" exec="selector" if="$(var selector)" output="screen" ros_args="--params-file $(var params)"/>
    <node pkg="rviz2" exec="rviz2" if="$(var rviz)" args="-d $(find-pkg-share olnt_ros)/config/mobile_robot.rviz"/>
  </group>
</launch>
