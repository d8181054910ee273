"""camera_rig with floor points, wherever `ros2 launch` exists."""

from olnt_ros.msg import FloorTrackArray
from ros_scene import image_at
from sensor_msgs.msg import Image
from test_launch_files import launch, needs_launch


@needs_launch
def test_cameras_with_floor_points_get_a_merger(ros):
    door, yard = ros.publisher(Image, "door/image"), ros.publisher(Image, "yard/image")
    params = ros.folder / "my rig.yaml"
    params.write_text(
        "/**/door/tracker: {ros__parameters: {floor_points: '0,0=0,6; 1,0=8,6; 1,1=8,0; 0,1=0,0'}}"
    )
    merged, frames = ros.listen(FloorTrackArray, "/floor_tracks"), map(image_at, range(9999))
    cameras = f"{door.topic_name},{yard.topic_name}"
    launched = launch(ros, "camera_rig.launch.py", cameras=cameras, params=params)
    ros.wait(lambda: merged and merged[-1].tracks, lambda: door.publish(next(frames)))
    assert merged[-1].tracks[0].sources[0].startswith(ros.topic("door:"))
    assert ros.node.count_subscribers(ros.topic("yard/tracks_3d")) == 0
    assert launched.stop() == 0
