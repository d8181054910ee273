"""The vision_msgs 4 messages that we use, for where that package is not installed."""

_HEADER = "std_msgs/Header header"
_RESULTS = "vision_msgs/ObjectHypothesisWithPose[] results"

# The text of each .msg file.
VISION_MSGS = {
    name: "\n".join(fields) + "\n"
    for name, fields in {
        "Point2D": ["float64 x", "float64 y"],
        "Pose2D": ["vision_msgs/Point2D position", "float64 theta"],
        "BoundingBox2D": ["vision_msgs/Pose2D center", "float64 size_x", "float64 size_y"],
        "BoundingBox3D": ["geometry_msgs/Pose center", "geometry_msgs/Vector3 size"],
        "ObjectHypothesis": ["string class_id", "float64 score"],
        "ObjectHypothesisWithPose": [
            "vision_msgs/ObjectHypothesis hypothesis",
            "geometry_msgs/PoseWithCovariance pose",
        ],
        "Detection2D": [_HEADER, _RESULTS, "vision_msgs/BoundingBox2D bbox", "string id"],
        "Detection3D": [_HEADER, _RESULTS, "vision_msgs/BoundingBox3D bbox", "string id"],
        "Detection2DArray": [_HEADER, "vision_msgs/Detection2D[] detections"],
        "Detection3DArray": [_HEADER, "vision_msgs/Detection3D[] detections"],
    }.items()
}

# Detection2DArray in vision_msgs 2, as bags from Foxy hold it.
FOXY_VISION_MSGS = {
    name: "\n".join(fields) + "\n"
    for name, fields in {
        "BoundingBox2D": ["geometry_msgs/Pose2D center", "float64 size_x", "float64 size_y"],
        "ObjectHypothesisWithPose": [
            "string id",
            "float64 score",
            "geometry_msgs/PoseWithCovariance pose",
        ],
        "Detection2D": [
            _HEADER,
            _RESULTS,
            "vision_msgs/BoundingBox2D bbox",
            "sensor_msgs/Image source_img",
            "bool is_tracking",
            "string tracking_id",
        ],
        "Detection2DArray": [_HEADER, "vision_msgs/Detection2D[] detections"],
    }.items()
}
