import math
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from olnt_ros.boxes import Box
from olnt_ros.evaluation.many import score_many
from olnt_ros.evaluation.overlap import overlaps
from olnt_ros.evaluation.single import score_single
from olnt_ros.io.labels.boxes import Labels

NONE = [math.nan] * 4
BOXES = st.builds(Box, *[st.floats(-50, 50)] * 2, *[st.floats(1, 80)] * 2)


@given(BOXES, BOXES)
def test_overlaps_agree_with_a_single_box(a, b):
    assert overlaps(np.array(a), np.array(b)) == pytest.approx(a.overlap(b))


def test_one_object_by_hand():
    box = [0, 0, 40, 40]
    truth = [box, box, box, box, NONE, NONE]
    found = [box, [0, 0, 40, 21], [30, 40, 40, 40], NONE, box, NONE]
    scores = score_single(found, truth)
    # Overlaps of 1 and 0.525 exceed 20 and 11 of the 21 thresholds.
    assert scores.auc == pytest.approx((20 + 11) / 21 / 4)
    assert scores.overlap == pytest.approx(1.525 / 4)
    assert scores.centre_error == pytest.approx((9.5 + 50) / 3)
    assert (scores.precision, scores.flagged, scores.held) == (0.5, 0.5, 0.5)
    assert scores.wrong == pytest.approx(2 / 6)  # beside the object, and while it was absent


def test_a_lost_trackers_box_counts_for_overlap_but_is_not_held():
    scores = score_single([[0, 0, 9, 9]], [[0, 0, 9, 9]], visible=[False])
    assert (scores.overlap, scores.held, scores.wrong) == (1, 0, 0)
    assert math.isnan(scores.flagged)


def walkers(ids):
    return Labels.from_rows(
        (frame, id_, 100 * place + frame, 0, 20, 40)
        for frame in range(1, 11)
        for place, id_ in enumerate(ids(frame))
    )


def test_two_ids_that_swap_halfway():
    pytest.importorskip("trackeval")
    scores = score_many(walkers(lambda n: (5, 9) if n <= 5 else (9, 5)), walkers(lambda n: (1, 2)))
    assert (scores.switches, scores.misses, scores.false_boxes) == (2, 0, 0)
    assert (scores.mota, scores.idf1, scores.deta) == (90, 50, 100)
    assert scores.hota == pytest.approx(100 * math.sqrt(1 / 3))


def test_ignored_labels_are_no_misses_and_only_distractors_excuse_a_box():
    pytest.importorskip("trackeval")
    person, static, car = ((1, n, 50 * n, 0, 20, 40) for n in (1, 2, 3))
    truth = Labels.from_rows([(*person, 1, 1, 1), (*static, 0, 2, 7), (*car, 0, 3, 3)])
    assert score_many(Labels.from_rows([person]), truth).mota == 100
    assert score_many(Labels.from_rows([person, static, car]), truth).false_boxes == 1
    assert score_many(Labels.from_rows([]), truth).misses == 1


def test_thresholds_in_batches_give_the_same_scores(monkeypatch):
    pytest.importorskip("trackeval")
    truth = walkers(lambda n: (1, 2))
    tracks = walkers(lambda n: (5, 9) if n <= 3 else (9, 5))
    tracks.boxes[:, 0] += np.arange(20)
    whole = asdict(score_many(tracks, truth))
    monkeypatch.setattr("olnt_ros.evaluation.many._MOST_HOTA_CELLS", 16)
    assert asdict(score_many(tracks, truth)) == pytest.approx(whole)
