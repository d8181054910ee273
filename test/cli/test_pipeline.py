import threading
from types import SimpleNamespace
from unittest import mock

from olnt_ros.cli.pipeline import Pipeline


def test_frames_are_read_ahead_of_the_work_but_only_a_few():
    read, ahead = [], threading.Event()

    def frames():
        for number in range(100):
            read.append(number)
            if number == 3:
                ahead.set()
            yield number

    with Pipeline(SimpleNamespace(expected=100, live=False), mock.Mock(), 1000) as pipeline:
        items = pipeline.run(frames())
        assert next(items) == 0
        assert ahead.wait(30)
    assert len(read) < 10
