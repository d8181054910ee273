import pytest

from olnt_ros import Box, create_tracker
from olnt_ros.synthetic import render, sprite, texture


@pytest.mark.parametrize("name", ["fused", "olnt", "validation"])
def test_a_map_around_a_box_shows_the_frame_given_and_changes_nothing(name):
    background, look = texture(320, 240), sprite((40, 50, 200))
    start, elsewhere = Box(40, 60, 30, 40), Box(200, 120, 30, 40)
    first, later = (render(background, [(look, box)]) for box in (start, elsewhere))
    asked, untouched = (create_tracker(name, first, start) for _ in range(2))

    def level(frame):
        return asked.map_around(frame, elsewhere).resampled(elsewhere.grown(0.7), 8, 8).mean()

    assert level(later) > 0.7
    assert level(first) < 0.3
    assert asked.update(first) == untouched.update(first)
