<?xml version="1.0" encoding="UTF-8"?>
<!--
  A Fast DDS profile for large images. The default shared-memory segment, 512 kB, is smaller than
  one VGA frame. What counts is the publisher's segment, so the camera needs this profile too:
  see docs/troubleshooting.md.

  Add no network transport here. ROS adds the one that suits ROS_LOCALHOST_ONLY or
  ROS_AUTOMATIC_DISCOVERY_RANGE beside those of a profile, so ours would get round that limit.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <maxMessageSize>8388608</maxMessageSize>
      <segment_size>33554432</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
      </userTransports>
      <useBuiltinTransports>true</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
