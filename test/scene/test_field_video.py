"""Field cases on real video."""

import pytest
from staging import detected, from_motion, id_on, ids, make_scene

from olnt_ros import Box
from olnt_ros.io.labels.detections import DetectionFile
from olnt_ros.io.sources import open_source


def test_one_false_box_on_an_office_wall_is_gone_within_a_second(data):
    source = open_source(data / "foreground/office/video.mp4")
    scene = make_scene(source.fps)
    for record, _ in zip(source, range(90)):
        found = detected(Box(20, 45, 45, 110), score=0.6) if record.number == 10 else []
        tracks = scene.update(record.frame, None, found)
        assert record.number < 10 + source.fps or not tracks


def test_a_van_that_is_both_car_and_truck_has_one_id(data):
    source, file = (
        open_source(data / "field/van.mp4"),
        DetectionFile(data / "field/van-two-classes.txt"),
    )
    scene = make_scene(source.fps)
    assert ids([scene.update(r.frame, None, file.at(r.number)) for r in source]) == {"1"}


@pytest.mark.parametrize("step", [1, 2])
def test_an_approaching_car_has_one_id_whose_box_grows(data, step):
    source = open_source(data / "field/approaching-car.mp4")
    results = from_motion([record.frame for record in source][step - 1 :: step], source.fps / step)
    boxes = {
        68: Box(255, 142, 100, 74),
        76: Box(288, 155, 142, 104),
        80: Box(311, 165, 174, 128),
        84: Box(341, 177, 214, 160),
    }
    assert len({id_on(results[n // step - 1], box, 0.6) for n, box in boxes.items()}) == 1
