"""What a user is told after a run with no tracks, or with a flood of them."""

import numpy as np
import pytest

from olnt_ros.boxes import Box
from olnt_ros.detection import MotionDetector
from olnt_ros.settings.detector import DetectorSettings
from olnt_ros.synthetic import render, sprite, texture

GROUND = texture(240, 180)


def walker(index):
    return render(GROUND, [(sprite((40, 50, 200)), Box(4 * index - 24, 70, 20, 30))])


def changed(amount, ground=GROUND):
    def frame(index):
        picture = ground.astype(float)
        part = picture[70:110, max(4 * index - 34, 0) : max(4 * index - 4, 0)]
        part[:] = amount(part)
        return picture.astype(np.uint8)

    return frame


def watch(frame, **settings):
    detector = MotionDetector(DetectorSettings(**settings), fps=10)
    return detector, sum(len(detector.detect(frame(i)).detections) for i in range(30))


@pytest.mark.parametrize(
    ("frame", "settings", "words", "remedy"),
    [
        (walker, {"min_size": 0.15}, "try min_size=0.05", {"min_size": 0.05}),
        (walker, {"ignore_polygons": "0,0 1,0 1,0.9 0,0.9"}, "ignore_polygons", {}),
        (changed(lambda part: part * 0.6), {}, "remove_shadows=false", {"remove_shadows": False}),
        (
            changed(lambda _: 133, texture(240, 180, (125, 125, 125), contrast=1)),
            {},
            "sensitivity=2",
            {"sensitivity": 2.0},
        ),
    ],
    ids=["small", "ignored", "shadow", "faint"],
)
def test_the_advice_names_the_cause_and_following_it_helps(frame, settings, words, remedy):
    detector, found = watch(frame, **settings)
    assert not found
    assert words in detector.advice() == detector.advice([])
    detector, found = watch(frame, **remedy)
    assert found > 15
    assert detector.advice() == ""


def test_an_empty_view_is_called_so_even_after_a_reset():
    detector, _ = watch(lambda _: GROUND)
    detector.reset()
    assert detector.advice().startswith("nothing moved in 2.9 s")
    assert "sensitivity=2" in detector.advice([])


def test_tracks_are_judged_by_their_number_and_length():
    detector, _ = watch(walker)
    assert "never travelled" in detector.advice([])
    assert detector.advice([0.3] * 5) == detector.advice([4.0] * 100) == ""
    assert "min_size=0.02" in detector.advice([0.3] * 100 + [9.0])
