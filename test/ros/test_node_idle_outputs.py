"""A debug topic that nobody listens to costs nothing (field case R6)."""

import pstats
import sys

from olnt_ros.msg import TrackStateArray
from ros_scene import Rig
from sensor_msgs.msg import Image
from visualization_msgs.msg import MarkerArray

WORK = {
    "annotated": (Image, "drawing.py", "annotate"),
    "probability_map": (Image, "scene.py", "probability_map"),
    "track_states": (TrackStateArray, "track_outputs.py", "track_state"),
    "markers": (MarkerArray, "markers.py", "message"),
}


def test_each_output_is_made_only_for_the_frames_that_had_a_listener(ros):
    profile = ros.folder / "profile"
    rig = Rig(ros, prefix=[sys.executable, "-m", "cProfile", "-o", profile])
    rig.start_following()
    rig.play(range(1, 20))
    ros.reported("tracker", "frames processed", 20)
    for topic, (kind, _, _) in WORK.items():
        ros.listen(kind, topic)
    ros.ready("tracker", *WORK)
    rig.play(range(20, 23))
    ros.reported("tracker", "frames processed", 23)
    assert rig.program.stop() == 0

    stats = pstats.Stats(str(profile)).stats
    calls = {(path.rpartition("/")[2], name): row[0] for (path, _, name), row in stats.items()}
    assert {topic: calls[WORK[topic][1:]] for topic in WORK} == dict.fromkeys(WORK, 3)
