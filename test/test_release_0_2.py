"""What worked with version 0.2.0 still works.

The files in release_0_2/ are that version's: its parameter files, the samples of its pages, and
what it wrote and scored for 24 rendered frames, whose true boxes are in gt.txt.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import test_docs
import yaml

from olnt_ros.io.bags.bag import Bag
from olnt_ros.io.bags.labels import read_bag_labels
from olnt_ros.io.labels.boxes import read_labels
from olnt_ros.io.labels.detections import DetectionFile
from olnt_ros.settings.files import read_settings

OLD = Path(__file__).parent / "release_0_2"


def test_its_commands_and_samples_run(olnt, samples, tmp_path):
    assert len(list(test_docs.steps(OLD / "samples.md"))) == 22
    test_docs.test_what_a_page_shows_runs(OLD / "samples.md", olnt, samples, tmp_path)


@pytest.mark.parametrize("name", ["fixed_camera.yaml", "mobile_robot.yaml"])
def test_its_parameter_files_open_whole(name, caplog):
    tree = yaml.safe_load((OLD / name).read_text())
    for node, settings in zip(("detector", "tracker"), read_settings(OLD / name)):
        given = tree.get(f"/**/{node}", {}).get("ros__parameters", {})
        assert {key: getattr(settings, key) for key in given} == given
    assert tree["/**/tracker"]["ros__parameters"]
    assert not caplog.text


def test_its_track_file_and_its_bag_hold_the_same_tracks(caplog):
    rows = np.loadtxt(OLD / "tracks.txt", delimiter=",")
    in_bag, stamps = read_bag_labels(Bag(OLD / "tracks_bag"), "/tracks")
    for labels in (read_labels(OLD / "tracks.txt"), in_bag):
        assert labels.frames.tolist() == rows[:, 0].tolist()
        assert labels.boxes == pytest.approx(rows[:, 2:6] - (1, 1, 0, 0), abs=0.01)
    assert (len(stamps), caplog.text) == (24, "")


def test_its_detections_open_whole():
    rows = np.loadtxt(OLD / "detections.txt", delimiter=",")
    file = DetectionFile(OLD / "detections.txt", (320, 240))
    boxes = [found.box for number in range(1, 25) for found in file.at(number)]
    assert np.array_equal(boxes, rows[:, 2:6] - (1, 1, 0, 0))


@pytest.mark.parametrize("tracks", ["tracks.txt", "tracks_bag"])
def test_its_tracks_score_as_they_did(olnt, tracks):
    pytest.importorskip("trackeval")
    scores = json.loads(olnt("eval", OLD / tracks, OLD / "gt.txt", "--json").out)
    earlier = json.loads((OLD / "scores.json").read_text())
    del earlier["notes"]
    assert {name: scores[name] for name in earlier} == pytest.approx(earlier)
