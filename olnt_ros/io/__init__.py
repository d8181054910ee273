"""Image messages, video, image folders, bags and track files. Nothing here imports ROS."""
