"""Positions from given boxes, depths and camera poses (field cases T7 and T8)."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from robot_world import CALIBRATION, CAMERA_HEIGHT, FOCAL, PERSON, SIZE, Person, Robot
from scipy.spatial.transform import Rotation

from olnt_ros.boxes import Box
from olnt_ros.geometry.depth import Depths
from olnt_ros.geometry.lens import Lens
from olnt_ros.geometry.localizer import Localizer, TrackedBox
from olnt_ros.geometry.pose import CameraPose, heading, optical_heading
from olnt_ros.trackers import State

LENS, DT = Lens.from_info(CALIBRATION), 1 / 30


class Watch:
    """A robot that sees one person's box, with a pixel of noise, clipped as detectors do."""

    def __init__(self, person, fixed=True, on_floor=False, seed=0):
        self.robot, self.person, self.time = Robot(), person, 0.0
        self._localizer, self._on_floor = Localizer(fixed), on_floor
        self._random = np.random.default_rng(seed)

    def step(self, turn=0.0, walk=(0, 0), state=State.TRACKED, depths=None, posed=True):
        self.time += DT
        self.robot.drive(0, turn, DT)
        self.person.x, self.person.y = self.person.x + walk[0] * DT, self.person.y + walk[1] * DT
        box, z = self.robot.sees(self.person)
        box = Box.around(*self._random.normal([*box.centre, *box[2:]], 0.7)).clipped(*SIZE)
        depths = [self._random.normal(z, 0.015)] if depths is None else depths
        seen = {1: TrackedBox(box, state, Depths(np.float32(depths)) if len(depths) else None)}
        camera = self.robot.camera if posed else None
        return self._localizer.locate(LENS, SIZE, seen, self.time, camera, self._on_floor)[1]

    def run(self, seconds, **options):
        return [self.step(**options) for _ in range(round(seconds / DT))]


def speeds(places):
    return np.array([np.linalg.norm(place.object_3d.velocity) for place in places])


def test_a_standing_person_has_no_speed_while_the_robot_turns_until_half_of_them_is_cut_off():
    watch = Watch(Person(3, 0))
    watch.run(1)
    places = watch.run(0.85, turn=0.7) + watch.run(1.7, turn=-0.7)
    assert speeds(places).max() < 0.1
    assert all(p.object_3d.position == pytest.approx((3, 0, 0.85), abs=0.05) for p in places)


def test_without_a_fixed_frame_position_and_velocity_are_relative_to_the_camera():
    watch = Watch(Person(3, 1), fixed=False)
    place = watch.run(1, turn=0.7, posed=False)[-1]
    assert speeds([place]) == pytest.approx(0.7 * math.hypot(3, 1), abs=0.2)
    truth = watch.robot.camera.to_camera(np.array([3, 1, 0.85]))
    assert place.position == pytest.approx(truth, abs=0.05)
    assert place.object_3d.position == pytest.approx(place.position)
    assert place.object_3d.size[:2] == pytest.approx(PERSON, abs=0.1)


@pytest.mark.parametrize("on_floor", [False, True])
@pytest.mark.parametrize("walk", [(0, 1.2), (1, 0), (0.5, 0.8)])
def test_a_walker_has_their_speed(walk, on_floor):
    watch = Watch(Person(3, -0.8), on_floor=on_floor)
    watch.run(0.7, walk=walk)
    places = watch.run(1, turn=0.3, walk=walk)
    assert speeds(places) == pytest.approx(math.hypot(*walk), abs=0.15)
    last = places[-1]
    assert last.velocity == pytest.approx(last.object_3d.velocity @ watch.robot.camera.rotation)


@pytest.mark.parametrize("on_floor", [False, True])
def test_the_covariance_covers_the_error_and_grows_with_the_range(on_floor):
    deviations = []
    for distance in (3, 7):
        watch = Watch(Person(distance, 1), on_floor=on_floor)
        for place in watch.run(1):
            error = place.object_3d.position - (distance, 1, 0 if on_floor else 0.85)
            assert error @ np.linalg.solve(place.object_3d.covariance, error) < 14
        deviations.append(math.sqrt(place.object_3d.covariance[0, 0]))
    assert 0.02 < 2 * deviations[0] < deviations[1] < 1.2


@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize("hidden_for", [0.3, 2.0])
def test_the_depth_of_someone_who_passes_in_front_is_never_taken(fixed, hidden_for):
    watch = Watch(Person(3, 0), fixed)
    watch.run(1)
    shares = [*range(10), *[10] * round(hidden_for / DT), *range(10, -1, -1), *[0] * 15]
    places = [watch.step(depths=[2.0] * share + [3.0] * (10 - share)) for share in shares]
    known = [place for place in places if place.object_3d]
    assert all(place.position[2] == pytest.approx(3, abs=0.06) for place in known)
    assert speeds(place for place in known if place.velocity is not None).max() < 0.15
    assert places[-1].object_3d
    assert (len(known) == len(places)) == (hidden_for < 1)
    assert all("another distance" in place.reason for place in places if not place.object_3d)


@pytest.mark.parametrize("from_the_left", [True, False])
def test_a_box_that_a_passer_by_pushes_aside_is_no_motion(from_the_left):
    localizer, robot, places = Localizer(fixed=True), Robot(), []
    box, _ = robot.sees(Person(3, 0))
    for frame in range(45):
        covered = box.w * max(frame - 30, 0) / 20
        rest = Box(box.x + covered * from_the_left, box.y, box.w - covered, box.h)
        beside = (2 if covered else 9, 9)[:: 1 if from_the_left else -1]
        seen = {1: TrackedBox(rest, depths=Depths(np.float32([3]), beside))}
        places.append(localizer.locate(LENS, SIZE, seen, frame * DT, robot.camera)[1])
    assert speeds(places[30:]).max() < 0.02


def test_on_the_floor_a_box_that_a_passer_by_shrinks_does_not_walk_away():
    localizer, robot, places = Localizer(fixed=True), Robot(), []
    box, _ = robot.sees(Person(3, 0))
    for frame in range(45):
        covered = max(frame - 30, 0) / 45
        rest = Box.around(*box.centre, box.w * (1 - covered), box.h * (1 - covered / 2))
        seen = {1: TrackedBox(rest)}
        places.append(localizer.locate(LENS, SIZE, seen, frame * DT, robot.camera, True)[1])
    assert places[-1].position[2] == pytest.approx(3, abs=0.2)  # the box alone says 3.5 m


def test_someone_half_a_metre_in_front_lends_no_depth():
    watch = Watch(Person(3, 0))
    watch.run(1)
    assert watch.run(0.5, depths=[2.5] * 6 + [3.0] * 4)[-1].position[2] == pytest.approx(
        3, abs=0.05
    )


def test_someone_who_came_nearer_while_hidden_is_placed_at_once():
    watch = Watch(Person(4, 0))
    watch.run(1)
    watch.run(1.5, walk=(-1, 0), state=State.LOST)
    assert watch.step().position[2] == pytest.approx(2.5, abs=0.05)


def test_a_box_that_leaps_to_someone_nearer_gives_no_position_of_theirs():
    watch = Watch(Person(3, 0))
    watch.run(1)
    watch.person.x = 2
    places = watch.run(2.5)
    assert all(place.position[2] > 2.8 for place in places if place.object_3d)
    assert places[-1].object_3d is None


def test_a_hidden_walker_is_predicted_for_a_second_with_growing_doubt():
    watch = Watch(Person(4, -1.5))
    seen = watch.run(1, walk=(0, 1))[-1].object_3d
    coasted = watch.run(0.9, walk=(0, 1), state=State.OCCLUDED)[-1].object_3d
    assert coasted.position[:2] == pytest.approx((4, watch.person.y), abs=0.12)
    assert coasted.covariance[1, 1] > 10 * seen.covariance[1, 1]
    assert watch.run(0.2, state=State.OCCLUDED)[-1].object_3d is None


@pytest.mark.parametrize("depths", [None, []], ids=["with depth", "bearings only"])
def test_a_lost_person_has_no_position_and_keeps_their_bearing_through_a_turn(depths):
    watch = Watch(Person(3, 1))
    watch.run(1, depths=depths)
    for place in watch.run(0.1, state=State.LOST) + watch.run(3, turn=-0.7, state=State.LOST):
        assert place.object_3d is None and place.position is None
    assert place.azimuth == pytest.approx(watch.robot.azimuth(watch.person), abs=0.02)
    assert place.azimuth > math.pi / 2


def test_without_the_cameras_pose_or_a_depth_there_is_a_bearing_only():
    watch = Watch(Person(3, 1))
    watch.run(1)
    for place in (watch.step(posed=False), watch.step(depths=[])):
        assert place.object_3d is None and place.position is None and place.velocity is None
        assert place.azimuth == pytest.approx(math.atan(1 / 3), abs=0.01)
    assert place.reason == "no depth"
    assert speeds([watch.step()]) < 0.1


def test_a_leap_starts_the_filter_afresh_and_is_no_speed():
    watch = Watch(Person(3, -1))
    watch.run(1)
    watch.person.y = 1
    places = watch.run(1)
    assert places[0].object_3d.position[1] == pytest.approx(1, abs=0.05)
    assert places[0].velocity is None
    assert speeds(place for place in places if place.velocity is not None).max() < 0.15


def on_the_floor(camera, box):
    return Localizer(fixed=True).locate(LENS, SIZE, {1: TrackedBox(box)}, 0.0, camera, True)[1]


@given(st.floats(-3, 3), st.floats(-0.1, 0.25), st.integers(0, 3), st.floats(2.5, 6))
def test_a_foot_is_found_however_the_camera_is_mounted(yaw, pitch, quarter_turns, distance):
    turn = Rotation.from_euler("XZ", [-pitch, quarter_turns * math.pi / 2]).as_matrix()
    camera = CameraPose(Robot(yaw=yaw).camera.rotation @ turn, np.array([5, -2, CAMERA_HEIGHT]))
    foot = np.array([5 + distance * math.cos(yaw), -2 + distance * math.sin(yaw), 0])
    ends = np.array([camera.to_camera(foot + np.array([0, 0, z])) for z in (0, 1)])
    pixels = FOCAL * ends[:, :2] / ends[:, 2:] + np.divide(SIZE, 2)
    box = Box.around(*pixels.mean(axis=0), *np.maximum(np.ptp(pixels, axis=0), 10))
    solid = on_the_floor(camera, box).object_3d
    assert solid.position == pytest.approx(foot, abs=1e-6)
    assert solid.centre[2] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    ("distance", "height", "reason"),
    [(1.5, 0.9, "cut off"), (30, 0.9, "near the horizon"), (3, -0.1, "not above the floor")],
)
def test_a_foot_that_cannot_be_placed_gives_the_reason(distance, height, reason):
    camera = CameraPose(Robot().camera.rotation, np.array([0, 0, height]))
    place = on_the_floor(camera, Robot().sees(Person(distance, 0))[0])
    assert place.object_3d is None
    assert reason in place.reason


@given(st.floats(-3, 3), st.floats(-1, 1))
def test_a_heading_is_upright_and_points_along_the_view(angle, rise):
    c, s = math.cos(angle), math.sin(angle)
    fixed = Rotation.from_quat(heading(np.array([c, s, rise]))).as_matrix()
    assert fixed == pytest.approx(Rotation.from_euler("z", angle).as_matrix())
    forward, _, up = Rotation.from_quat(optical_heading(np.array([s, rise, c]))).as_matrix().T
    assert [*forward, *up] == pytest.approx([s, 0, c, 0, -1, 0], abs=1e-9)


def test_a_walker_who_stops_or_turns_round_is_followed_within_a_second():
    watch = Watch(Person(3.5, -1.5))
    watch.run(1, walk=(0, 1.4))
    for walk in ((0, 0), (1.4, 0), (-1.4, 0)):
        places = watch.run(1, walk=walk)
        assert places[-1].object_3d.velocity[:2] == pytest.approx(walk, abs=0.15)
        assert all(place.object_3d for place in places)


FRAMES = st.tuples(
    st.builds(Box, *2 * [st.floats(-400, 400)], *2 * [st.floats(0, 500)]),
    st.sampled_from([State.TRACKED, *State]),
    st.none() | st.floats(0.001, 65),
    st.sampled_from([DT, 0.2, 0.2, 0, -0.15, 5]),
    st.tuples(*3 * [st.floats(-3, 3)]),
)


@given(st.lists(FRAMES, max_size=12), st.booleans())
def test_whatever_is_seen_the_results_are_finite(frames, on_floor):
    localizer, time = Localizer(fixed=True), 0.0
    for box, state, z, dt, turn in frames:
        camera = CameraPose(Rotation.from_rotvec(turn).as_matrix(), np.array([0, 0, 1.0]))
        seen = {1: TrackedBox(box, state, z and Depths(np.float32([z]), (1, 9)))}
        for _ in range(3):
            time += dt
            place = localizer.locate(LENS, SIZE, seen, time, camera, on_floor)[1]
            assert np.isfinite(place[:2]).all()
            if place.object_3d:
                assert all(np.isfinite(part).all() for part in place.object_3d if part is not None)
                assert min(np.linalg.eigvalsh(place.object_3d.covariance)) > 0
                assert min(place.object_3d.size[1:]) > 0
