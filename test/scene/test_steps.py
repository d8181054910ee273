"""Each of the scene's five steps by itself."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from staging import BLUE, GROUND, HEIGHT, RED, WIDTH, detected, foreground, picture

from olnt_ros import Box, Detection
from olnt_ros.maps import PlacedMap
from olnt_ros.scene import existence, kalman, ownership
from olnt_ros.scene.association import associate
from olnt_ros.scene.blobs import own_part
from olnt_ros.scene.camera_motion import CameraMotion, CameraStep, small_picture
from olnt_ros.scene.detector_model import DetectorModel
from olnt_ros.scene.estimator import Estimator
from olnt_ros.scene.history import Moment
from olnt_ros.scene.manager import TrackManager
from olnt_ros.scene.parameters import Parameters
from olnt_ros.scene.sizes import SizeModel
from olnt_ros.scene.splitting import at_necks, scattered, without_strays
from olnt_ros.scene.tables import LOG_W, VX, VY, Stage, X, Y
from olnt_ros.settings.tracker import TrackerSettings

P, DT, SIZE = Parameters(), 0.1, (WIDTH, HEIGHT)
LEFT, RIGHT = Box(60, 90, 26, 44), Box(200, 90, 26, 44)


class Steps:
    """Objects that were detected once, and the steps into their next frame."""

    def __init__(self, *shown, labels=("", "")):
        self.objects, self.detector = Estimator(), DetectorModel()
        found = [Detection(box, 0.95, label) for (_, box), label in zip(shown, labels)]
        self.measure(shown, found)
        given = self.report, self.matches, self.moment, self.frame, TrackerSettings()
        TrackManager().admit(self.objects, *given, P)
        self.objects.silence = 0.0

    @property
    def states(self):
        return self.objects.states

    def measure(self, shown, found, mask=None):
        self.moment = Moment(picture(shown), SIZE, None, 0.0, DT)
        self.moment.add_report(found, None)
        self.frame = ownership.KernelFrame.of(self.moment.frame, mask, SIZE)
        self.objects.predict(DT, CameraStep(), P)
        self.placements = ownership.place(self.states, self.frame, P)
        self.report = self.detector.measure(self.objects, self.placements, self.moment, 0.5, P)
        self.matches = associate(self.objects, self.placements, self.report, P)
        return self

    def step(self, shown, found):
        self.measure(shown, found)
        measured = self.placements, self.report, self.matches, DT, self.frame
        self.detector.learn(self.objects, self.report, self.matches)
        self.objects.update(*measured, P)
        self.objects.manage(*measured, 5.0, P)
        return self


def box_of(row):
    return Box(*row["box"].tolist())


# Predict


def test_prediction_moves_a_box_by_its_velocity_and_widens_its_spread():
    steps = Steps((RED, LEFT))
    steps.states["mean"][0, VX : VY + 1] = 50, -20
    before = steps.states["covariance"][0].diagonal().copy()
    steps.objects.predict(DT, CameraStep(), P)
    assert box_of(steps.states[0]) == pytest.approx(LEFT.shifted(5, -2))
    assert (steps.states["covariance"][0].diagonal()[:4] > before[:4]).all()


def test_prediction_follows_the_cameras_shift_zoom_and_roll():
    steps = Steps((RED, LEFT))
    steps.objects.predict(DT, CameraStep(turn=2j, shift=300 + 5j), P)
    x, y = LEFT.centre
    assert box_of(steps.states[0]) == pytest.approx(Box.around(300 - 2 * y, 5 + 2 * x, 52, 88))


@pytest.mark.parametrize(("angle", "zoom", "shift"), [(0, 1, 6), (2, 1, 0), (0, 1.03, -3)])
def test_the_cameras_motion_is_found_from_the_background(angle, zoom, shift):
    matrix = cv2.getRotationMatrix2D((160, 120), angle, zoom)
    matrix[0, 2] += shift
    after = cv2.warpAffine(GROUND, matrix, SIZE, borderMode=cv2.BORDER_REFLECT)
    camera = CameraMotion(small_picture(GROUND), SIZE)
    step = camera.step(small_picture(after), np.zeros((0, 4)), 1.0, DT)
    for point in (40 + 40j, 280 + 200j):
        expected = complex(*matrix @ (point.real, point.imag, 1))
        assert abs(step.turn * point + step.shift - expected) < 1


# Measure


def test_pixels_place_an_object_and_write_nothing_to_it():
    steps, moved = Steps((RED, LEFT)), LEFT.shifted(7, -4)
    steps.objects.predict(DT, CameraStep(), P)
    before = steps.states.tobytes()
    frame = ownership.KernelFrame.of(picture([(RED, moved)]), None, SIZE)
    (placement,) = ownership.place(steps.states, frame, P)
    assert placement["seen"] and box_of(placement) == pytest.approx(moved, abs=1.5)
    assert steps.states.tobytes() == before


def test_the_object_in_front_owns_the_pixels_that_two_share():
    beside = LEFT.shifted(28, 0)
    steps = Steps((RED, LEFT), (BLUE, beside))
    front = LEFT.shifted(12, 0)
    steps.measure([(RED, LEFT), (BLUE, front)], None, foreground(LEFT, front))
    behind, ahead = steps.placements["visible"]
    assert behind < 0.75 < ahead


def test_an_object_that_has_vanished_is_not_seen():
    assert not Steps((RED, LEFT)).measure([], None).placements["seen"][0]


def test_a_detectors_usual_score_is_learned():
    steps = Steps((RED, LEFT))
    evidence = [
        steps.step([(RED, LEFT)], detected(LEFT, score=0.6)).report.rows["evidence"][0]
        for _ in range(20)
    ]
    assert evidence[0] < -1 and abs(evidence[-1]) < 0.1


@pytest.mark.parametrize(("neck", "bodies"), [(4, 2), (30, 0)])
def test_a_blob_is_cut_at_a_thin_neck_only(neck, bodies):
    pair = Box(60, 90, 30, 40), Box(100, 90, 30, 40)
    mask = PlacedMap(foreground(*pair, Box(90, 95, 10, neck)), Box(0, 0, *SIZE))
    found = at_necks(Box(60, 90, 70, 40), mask)
    assert len(found) == bodies
    assert all(box.overlap(body) > 0.7 for box, body in zip(sorted(found), pair))


def test_parts_side_by_side_are_two_bodies_and_parts_end_to_end_are_one():
    left, right = Box(0, 0, 20, 60), Box(22, 0, 20, 60)
    assert scattered([left, right]) == [left, right]
    assert scattered([left, left.shifted(0, 62)]) == []


def test_far_specks_and_empty_parts_are_no_part_of_an_object():
    body, foot, speck = Box(0, 0, 20, 60), Box(22, 55, 5, 5), Box(70, 20, 5, 5)
    assert without_strays([body, foot, speck, Box(50, 50, -30, -40)]) == [body, foot]


def test_a_side_of_a_shared_blob_goes_to_the_outermost_object():
    blob, own, other = Box(0, 0, 50, 40), Box(2, 5, 20, 30), Box(25, 2, 22, 36)
    assert own_part(blob, own, [other]) == Box(0, 5, 22, 30)


def test_sizes_are_learned_in_perspective_and_only_used_if_alike():
    mask = PlacedMap(np.full((HEIGHT, WIDTH), 255, np.uint8), Box(0, 0, *SIZE))
    alike, unlike = SizeModel(SIZE), SizeModel(SIZE)
    for n in range(60):
        y = 40 + 2.5 * n
        box = Box.around(40 + 37 * (n % 7), y, y / 8, y / 4)
        alike.add(n % 4, box, mask)
        unlike.add(n % 4, box.grown(0.5 + 0.4 * (n % 4)), mask)
    there = Box.around(160, 160, 5, 5)
    assert alike.usual(there)[:2] == pytest.approx((20, 40), rel=0.05)
    assert unlike.usual(there) is None


# Associate


def test_each_detection_goes_to_its_object_and_a_far_one_to_none():
    shown = [(RED, LEFT), (BLUE, RIGHT)]
    found = detected(Box(140, 10, 26, 44), RIGHT, LEFT)
    assert Steps(*shown).measure(shown, found).matches.tolist() == [2, 1]
    assert Steps(*shown).measure(shown, found[:1]).matches.tolist() == [-1, -1]


def test_identity_decides_between_two_detections_that_are_equally_near():
    above, below = LEFT.shifted(0, -23), LEFT.shifted(0, 23)
    for looks, wanted in (((RED, BLUE), 0), ((BLUE, RED), 1)):
        steps = Steps((RED, LEFT))
        steps.states["stage"] = Stage.LOST  # so that its pixels do not place it
        steps.measure(list(zip(looks, (above, below))), detected(above, below))
        assert steps.matches.tolist() == [wanted]


def test_class_decides_between_twins():
    above, below = LEFT.shifted(0, -23), LEFT.shifted(0, 23)
    for label, wanted in (("cat", 0), ("dog", 1)):
        steps = Steps((RED, LEFT), labels=[label])
        steps.states["stage"] = Stage.LOST
        found = [Detection(above, 0.95, "cat"), Detection(below, 0.95, "dog")]
        assert steps.measure([(RED, above), (RED, below)], found).matches.tolist() == [wanted]


def test_a_weak_detection_extends_a_fresh_track_but_revives_no_lost_one():
    for stage, wanted in ((Stage.TRACKED, 0), (Stage.LOST, -1)):
        steps = Steps((RED, LEFT))
        steps.states["stage"] = stage
        assert steps.measure([(RED, LEFT)], detected(LEFT, score=0.3)).matches.tolist() == [wanted]


# Update


def test_a_measured_centre_gives_the_textbook_kalman_update():
    steps = Steps((RED, LEFT))
    steps.objects.predict(DT, CameraStep(), P)
    state, box, noise = steps.states[0], np.array(LEFT.shifted(2, -3), float), 0.05
    mean, covariance = state["mean"].copy(), state["covariance"].copy()
    kalman.observe_centre(state, box, noise)
    h = np.eye(7)[[X, Y]]
    gain = covariance @ h.T @ np.linalg.inv(h @ covariance @ h.T + np.diag((noise * box[2:]) ** 2))
    assert state["mean"] == pytest.approx(mean + gain @ (2, -3))
    assert state["covariance"] == pytest.approx(covariance - gain @ h @ covariance)


def test_one_wild_side_hardly_moves_a_settled_box():
    steps = Steps((RED, LEFT))
    for _ in range(15):
        steps.step([(RED, LEFT)], detected(LEFT))
    steps.step([(RED, LEFT)], detected(LEFT._replace(h=60)))
    assert steps.matches[0] == 0 and box_of(steps.states[0]).h < 50


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(*2 * [st.floats(-500, 500)], *2 * [st.floats(2, 900)]), max_size=12))
def test_any_boxes_leave_the_filter_finite_and_its_covariance_positive(boxes):
    state = Steps((RED, LEFT)).states[0]
    for box in boxes:
        kalman.predict(state, DT, P.side_drift, P.record)
        kalman.observe_sides(state, np.array(box), np.full(4, 0.05))
    assert np.isfinite(state["mean"]).all() and state["mean"][LOG_W] >= math.log(2) - 1e-9
    assert np.linalg.eigvalsh(state["covariance"]).min() > -1e-6


# Manage


def test_existence_rises_with_detections_and_falls_with_misses_but_a_match_proves_nothing():
    def change(found):
        steps = Steps((RED, LEFT))
        steps.step([(RED, LEFT)], detected(LEFT))
        before = steps.states["existence"][0]
        return steps.step([(RED, LEFT)], found).states["existence"][0] - before

    assert change([]) < change(None) <= 0 < change(detected(LEFT))


def test_a_miss_counts_for_less_behind_another_object():
    steps = Steps((RED, LEFT))
    for _ in range(5):
        steps.step([(RED, LEFT)], detected(LEFT))
    state, left = steps.states[0], []
    for state["cover"] in (0.0, 1.0):
        source = DT, 1.0, steps.frame.view, P.record
        left.append(existence.after_miss(state, steps.placements[0], *source))
    assert left[0] < left[1] < state["existence"]


def test_a_faded_blob_is_excused_only_for_as_long_as_it_had_shown():
    steps = Steps((RED, LEFT)).step([(RED, LEFT)], detected(LEFT))
    state, placement, left = steps.states[0], steps.placements[0], []
    state["from_motion"], state["speed"], state["age"], state["undetected"] = True, 1.0, 9.0, 1.0
    for state["solitary"] in (0.5, 5.0):
        left.append(existence.after_miss(state, placement, DT, 1.0, steps.frame.view, P.record))
    assert left[0] < left[1]


def test_an_object_that_vanishes_is_occluded_then_lost_then_ended():
    steps, stages = Steps((RED, LEFT)), []
    for _ in range(10):
        steps.step([(RED, LEFT)], detected(LEFT))
    while len(steps.states) and len(stages) < 100:
        stages.append(Stage(steps.states["stage"][0]))
        steps.step([], [])
    assert list(dict.fromkeys(stages)) == [Stage.TRACKED, Stage.OCCLUDED, Stage.LOST]
    assert len(stages) * DT == pytest.approx(5.0, abs=0.15)


def test_a_hidden_object_keeps_its_place_until_a_slow_detector_has_looked():
    def placed_after(found):
        steps = Steps((RED, LEFT))
        for _ in range(10):
            steps.step([(RED, LEFT)], detected(LEFT))
        return [steps.step([], found).states["placed"][0] for _ in range(7)].count(True)

    assert placed_after([]) == 1 and 4 <= placed_after(None) <= 5
