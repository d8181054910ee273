import math

import numpy as np
import pytest

from benchmarks.sequences import VARIANTS, Sequence


def test_the_gate_fails_a_fall_beyond_its_tolerance_and_nothing_else():
    pytest.importorskip("tabulate")
    from benchmarks.gate import regressions

    baseline = {"AUC of a": 0.6, "AUC of b": 0.6, "AUC of c": 0.6, "HOTA": 50, "held": 0.9}
    scores = {"AUC of a": 0.59, "AUC of b": 0.56, "AUC of c": 0.9, "HOTA": 47, "held": math.nan}
    assert regressions(scores, baseline) == ["AUC of b", "HOTA", "held"]
    baseline = {"wrong a": 0.1, "wrong b": 0.1, "fooled": 0.1}
    assert regressions({"wrong a": 0.0, "wrong b": 0.11, "fooled": 0.3}, baseline) == ["fooled"]


@pytest.mark.parametrize("kind", VARIANTS)
def test_a_variant_starts_on_a_label_and_keeps_each_label_on_its_object(kind):
    frames = np.zeros((9, 8, 20), np.uint8)
    truth = np.array([[index, 1, 3, 2] for index in range(9)], float)
    truth[[3, 8]] = np.nan
    for index, frame in enumerate(frames):
        frame[1:3, index : index + 3] = 1
    variant = Sequence("", list(frames), truth, np.isnan(truth[:, 0]), 30).variant(kind)
    assert not variant.absent[0]
    for frame, box, absent in zip(variant.frames, variant.truth, variant.absent, strict=True):
        assert absent or frame[1].argmax() == box[0]
