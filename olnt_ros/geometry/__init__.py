"""From boxes in pixels to bearings, and to positions in metres. Needs no ROS."""
