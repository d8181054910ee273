"""Which labels count, against TrackEval's MotChallenge2DBox."""

import pytest

from olnt_ros.evaluation.many import without_ignored
from olnt_ros.io.labels.boxes import Labels


def kept(classes, flags, **details):
    """With a track on each label: the ids of the tracks that count, and of the labels."""
    boxes = [(1, n, 50 * n, 0, 20, 40) for n in range(1, len(classes) + 1)]
    rows = [(*box, flag, box[1], kind) for box, flag, kind in zip(boxes, flags, classes)]
    sides = without_ignored(Labels.from_rows(boxes), Labels.from_rows(rows, **details))
    return [side.ids.tolist() for side in sides]


@pytest.mark.parametrize("flag", [0, 1])
@pytest.mark.parametrize("kind", [2, 6, 7, 8, 12])
def test_a_distractor_is_no_truth_and_excuses_its_box_whatever_its_flag(kind, flag, caplog):
    assert kept([1, kind], [1, flag], name="MOT20-01/gt.txt") == [[1], [1]]
    assert ("left out 1 labels" in caplog.text) == bool(flag)


def test_before_mot20_class_6_excuses_nothing():
    assert kept([1, 6], [1, 0], name="MOT17-02/gt.txt") == [[1, 2], [1]]


def test_classes_of_another_kind_all_count():
    assert kept([2, 7], [1, 1]) == [[1, 2], [1, 2]]
    assert kept([1, 2], [1, 1], class_names={1: "cat", 2: "dog"}) == [[1, 2], [1, 2]]
