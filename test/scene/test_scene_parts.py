"""The scene's geometry and kernels, against the same written plainly."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import connected_components
from staging import BLUE, RED, picture

from olnt_ros import Box
from olnt_ros.maps import Owner, PlacedMap, sample_patch
from olnt_ros.scene import history
from olnt_ros.scene.backdrop import Backdrop
from olnt_ros.scene.look import CELLS, COLOUR_TOLERANCE, Look
from olnt_ros.scene.pairs import best_pairs, clusters, covered, touching
from olnt_ros.scene.shapes import at_necks
from olnt_ros.scene.sharing import Claimant, share_pixels
from olnt_ros.scene.sizes import SizeModel

VIEW = Box(0, 0, 320, 240)
places, sides = st.integers(-20, 100), st.integers(1, 40)
box_lists = st.lists(st.builds(Box, places, places, sides, sides), min_size=1, max_size=12)


def foreground(*boxes):
    owners = np.full((240, 320), Owner.BACKGROUND, np.uint8)
    for x, y, w, h in boxes:
        owners[y : y + h, x : x + w] = Owner.FOREGROUND
    return PlacedMap(owners, VIEW)


@given(box_lists, box_lists)
def test_touching_and_cover_agree_with_the_boxes_intersections(first, second):
    shared = np.array([[a.intersection(b).area for b in second] for a in first])
    assert touching(first, second) == list(zip(*shared.nonzero()))
    assert [covered(first[0], b) for b in second] == pytest.approx(shared[0] / first[0].area)


@given(box_lists)
def test_clusters_are_the_connected_components(boxes):
    linked = np.array([[a.overlap(b) > 0 for b in boxes] for a in boxes])
    count, labels = connected_components(linked)
    expected = [np.flatnonzero(labels == label).tolist() for label in range(count)]
    assert sorted(clusters(boxes)) == sorted(expected)


@given(st.dictionaries(st.tuples(st.integers(0, 4), st.integers(0, 4)), st.integers(-3, 9)))
def test_best_pairs_has_the_highest_total_and_nothing_worthless(scores):
    table = np.array([[max(scores.get((i, j), 0), 0) for j in range(5)] for i in range(5)])
    pairs = best_pairs(scores)
    assert sum(map(scores.get, pairs)) == table[linear_sum_assignment(table, maximize=True)].sum()
    assert all(scores[pair] > 0 for pair in pairs)
    assert all(len(set(side)) == len(pairs) for side in zip(*pairs))


def test_a_look_is_a_running_mean_and_agreement_follows_its_formula():
    box = Box(100, 80, 40, 40)
    frames = picture([(RED, box)]), picture([(BLUE, box)])
    first, second = (sample_patch(f, box, CELLS, CELLS).astype(float) for f in frames)
    look = Look(frames[0], box, foreground(box))
    expected = 1 / (1 + ((first - second) ** 2).sum(axis=2) / COLOUR_TOLERANCE**2)
    assert look.agreement(frames[1], box) == pytest.approx(expected.mean(), rel=1e-3)

    look.learn(frames[1], box, foreground(Box(100, 80, 20, 40)), 0.25)
    colours = look.cells[:3].transpose(1, 2, 0)
    assert colours[:, :10] == pytest.approx((0.75 * first + 0.25 * second)[:, :10], abs=0.1)
    assert colours[:, 10:] == pytest.approx(first[:, 10:], abs=0.1)
    assert look.density == pytest.approx(0.875)


@pytest.mark.parametrize("front", [0, 1])
def test_sharing_finds_both_objects_and_which_is_in_front(front):
    boxes, sprites = [Box(100, 80, 30, 50), Box(115, 80, 30, 50)], [RED, BLUE]
    looks = [Look(picture([pair]), pair[1], foreground(pair[1])) for pair in zip(sprites, boxes)]
    frame = picture([(sprites[i], boxes[i]) for i in (1 - front, front)])
    claimants = [Claimant(look.cells, b.shifted(5, -4), 5.0) for look, b in zip(looks, boxes)]
    shares = share_pixels(claimants, frame, foreground(*boxes))
    for share, box in zip(shares, boxes):
        assert share.box == pytest.approx(box, abs=1.5)
    assert shares[front].won > 0.85
    assert shares[1 - front].won == pytest.approx(0.5, abs=0.12)
    assert (shares[1 - front].mask.resampled(Box(120, 90, 6, 30), 2, 4) == Owner.OTHERS).all()


def test_a_blob_is_cut_at_a_neck_and_nowhere_else():
    left, right, whole = Box(50, 50, 40, 40), Box(100, 50, 40, 40), Box(50, 50, 90, 40)
    first, second = at_necks(whole, foreground(left, right, Box(90, 66, 10, 6)))
    assert min(first.overlap(left), second.overlap(right)) > 0.8
    assert at_necks(whole, foreground(whole)) == []


@pytest.mark.parametrize("axis", [0, 1])
def test_sizes_follow_perspective_along_either_axis_despite_merged_blobs(axis):
    def box(x, y):
        side = 10 + 0.1 * (x, y)[axis]
        return Box.around(x, y, side, 2 * side)

    sizes, full = SizeModel((320, 240)), np.ones((CELLS, CELLS), np.float32)
    for index, (x, y) in enumerate(np.random.default_rng(0).uniform(0, 240, (120, 2))):
        sizes.add(index % 5, box(x, y).grown(1.6 if index % 7 == 0 else 1), full)
    for place in (box(20, 30), box(220, 200)):
        assert sizes.usual(place) == pytest.approx((place.w, place.h, place.area), rel=0.1)


def test_no_size_is_expected_among_objects_of_many_sizes():
    random, sizes = np.random.default_rng(0), SizeModel((320, 240))
    for index in range(120):
        box = Box.around(*random.uniform(0, 240, 2), *2 * [10 * (1 + index % 4)])
        sizes.add(index % 4, box, np.ones((CELLS, CELLS), np.float32))
    assert sizes.usual(box) is None


def test_the_backdrop_shows_objects_until_the_camera_moves():
    backdrop, first, second = Backdrop((320, 240)), Box(50, 50, 30, 30), Box(150, 50, 30, 30)
    backdrop.compare(picture([(RED, first)]))
    backdrop.learn([first])
    frame = picture([(RED, second)], 1)
    owners = backdrop.compare(frame).values
    assert list(owners[60, [60, 120, 160]]) == [Owner.UNKNOWN, Owner.BACKGROUND, Owner.FOREGROUND]
    assert backdrop.compare(np.roll(frame, 20, 1)) is None


def test_the_history_of_large_frames_reaches_far_back_within_its_bytes():
    frame, kept = np.zeros((1080, 1920, 3), np.uint8), history.History()
    for index in range(330):
        kept.add(history.Moment(frame, (1920, 1080), index / 30, index / 30, 1 / 30))
    moments = kept.since(1.2)
    assert sum(m.frame.nbytes for m in moments) < 40e6
    assert moments[0].stamp == pytest.approx(1.2, abs=0.6)
    assert kept.since(328 / 30)[0].frame is frame
    assert kept.since(319 / 30)[0].stamp == 319 / 30
