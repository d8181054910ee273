"""The tracker node on a rendered robot: speeds in `odom` while it turns, and a closed loop.

After `OLNT_TESTS=1 . scripts/environment.sh`, run `python -m benchmarks.nodes_robot`. It needs a
ROS 2 with tf2_ros.
"""

import math
import sys
from pathlib import Path

import numpy as np

from benchmarks.nodes_rig import on_this_machine, robot
from benchmarks.tables import print_table

sys.path.append(str(Path(__file__).parents[1] / "test"))
from ros_robot import RobotRig, closed_loop, speed, speeds_while_turning, states_behind_a_passer

# Each person's start in metres, and their velocity.
STANDING = [((2.5, 0.2), (0, 0)), ((3, 0), (0, 0)), ((4, 0.4), (0, 0)), ((5, 0.3), (0, 0))]
WALKING = [
    ((3, -0.7), (0.3, 0.6)),
    ((2.5, 0), (1.0, 0.2)),
    ((4.5, -1.2), (0, 1.2)),
    ((6, 0), (-1.0, 0.2)),
]
SOURCES = {
    "Depth": {"target_frame": "odom"},
    "The floor": {"target_frame": "odom", "on_floor": True, "depth": False},
    "Depth, no `target_frame`": {},
}


def accuracy_row(name: str, options: dict) -> list[str]:
    row = [name]
    with robot() as ros:
        rig = RobotRig(ros, **options)
        for people in (STANDING, WALKING):
            errors = []
            for start, walk in people:
                rig.robot.yaw = 0.0
                speeds = speeds_while_turning(rig, walk, start)
                errors += list(abs(np.subtract(speeds, math.hypot(*walk))))
            row.append("{:.2f} ({:.2f})".format(*np.percentile(errors, [50, 100])))
        rig.robot.yaw = 0.0
        states = states_behind_a_passer(rig)
    miss = max(abs(state.position.z - 3) for state in states if state.has_position)
    return [*row, f"{miss:.2f} m, {max(speed(s) for s in states if s.has_velocity):.2f} m/s"]


def loop_row(name: str, options: dict) -> list[str]:
    with robot() as ros:
        time, forward, _, distance, _ = np.transpose(closed_loop(RobotRig(ros, rate=15, **options)))
    stopped = time[(time < 10) & (forward > 0)].max() - 8
    resumed = time[(time > 10) & (forward > 0)].min() - 10
    following = distance[((time > 2) & (time < 8)) | (time > 14)]
    span = f"{following.min():.1f} to {following.max():.1f}"
    return [name, span, f"{max(stopped, 0):.1f}", f"{resumed:.1f}"]


def main() -> None:
    print_table(
        "Error of the speed while the robot yaws, in m/s: median (worst)",
        ["Range from", "Standing", "Walking", "Worst behind a passer-by"],
        [accuracy_row(name, options) for name, options in SOURCES.items() if options],
    )
    print_table(
        "The program of follow.md in closed loop",
        ["Range from", "Distance, m", "Stops after, s", "Resumes after, s"],
        [loop_row(name, options) for name, options in SOURCES.items()],
    )


if __name__ == "__main__":
    with on_this_machine():
        main()
