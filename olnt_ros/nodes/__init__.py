"""The ROS 2 nodes: the only place that imports rclpy. Importing this package does not."""
