"""`olnt track` and `olnt detect`."""

import contextlib
import json
import re
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings import FRAMES, image_message, raw_image, write_bag

from olnt_ros.boxes import Box
from olnt_ros.errors import InputError
from olnt_ros.evaluation.overlap import overlaps
from olnt_ros.io.labels.boxes import read_labels
from olnt_ros.io.records import nominal_stamp
from olnt_ros.io.sources import open_source
from olnt_ros.offline import chosen_boxes
from olnt_ros.synthetic import render, sprite, texture

BOXES = [Box(20 + 2 * index, 40 + index, 30, 36) for index in range(20)]
CLIP = [render(texture(160, 120), [(sprite((40, 50, 200)), box)]) for box in BOXES]
STAMPS = [nominal_stamp(number, 30) for number in range(1, 21)]


def clip_bag(frames=CLIP, stamps=STAMPS, **changes):
    messages = zip(STAMPS, frames, stamps)
    shutil.rmtree("bag", ignore_errors=True)
    return write_bag(
        Path("bag"), [("/c", t, image_message(f, s, **changes)) for t, f, s in messages]
    )


def share_found(path, truth_path):
    found, truth = read_labels(path), read_labels(truth_path)
    pairs = zip(truth.frames, truth.boxes)
    return np.mean([overlaps(found.boxes[found.span(n)], b).max(initial=0) > 0.5 for n, b in pairs])


def test_motion_gives_the_same_tracks_from_a_folder_and_a_bag(olnt, samples):
    olnt("track", samples / "frames")
    olnt("track", samples / "my_bag", "--out", "bag.txt")
    assert Path("tracks.txt").read_text() == Path("bag.txt").read_text()
    assert share_found("tracks.txt", samples / "gt.txt") > 0.8


def test_detections_give_the_same_tracks_from_a_file_and_a_topic(olnt, samples):
    olnt("track", samples / "my_bag", "--detections", samples / "det.txt")
    olnt("track", samples / "my_bag", "--detections", "/detections", "--out", "topic.txt")
    assert Path("tracks.txt").read_text() == Path("topic.txt").read_text()
    assert share_found("tracks.txt", samples / "gt.txt") > 0.9


@pytest.mark.parametrize("tracker", ["fused", "olnt", "validation"])
def test_a_box_counts_from_0_and_the_file_from_1(olnt, tracker):
    olnt("track", clip_bag(), "--box", "20,40,30,36", "--tracker", tracker)
    lines = Path("tracks.txt").read_text().splitlines()
    assert lines[0] == "1,1,21.00,41.00,30.00,36.00,1.000,-1,-1,-1"
    assert overlaps(read_labels("tracks.txt").boxes, np.array(BOXES)).min() > 0.6


CELLS = st.sampled_from(["20", "30.5", "-5", "0", "1e400", "nan", "x", "", "(", "９"])


@given(st.sampled_from([",", ", ", " ", ";"]), st.lists(CELLS, min_size=3, max_size=5))
def test_any_typed_box_is_usable_or_refused(separator, cells):
    with contextlib.suppress(InputError):
        (box,) = chosen_boxes([separator.join(cells)], CLIP[0], 1)
        assert np.isfinite(box).all()
        assert box.clipped(160, 120).area > 0


def test_every_output_holds_the_same_run(olnt):
    done = olnt("track", clip_bag(), "--box=20,40,30,36", "--video=a b/é.mp4", "--out-bag=out")
    assert done.err.splitlines()[-1].startswith("1 track in 20 frames")
    assert json.loads(olnt("eval", "out", "tracks.txt", "--json").out)["centre_error"] < 0.01
    frames = [record.frame for record in open_source("a b/é.mp4")]
    change = cv2.absdiff(frames[0], CLIP[0]).max(axis=2)
    assert len(frames) == 20
    assert change[75, 25:45].mean() > 40 > change[90:].max()


def test_a_thermal_camera_is_tracked(olnt):
    grey = [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) + np.uint16(29_000) for frame in CLIP]
    messages = [
        ("/ir", stamp, image_message(CLIP[0], stamp, **vars(raw_image(pixels, "mono16"))))
        for pixels, stamp in zip(grey, STAMPS)
    ]
    olnt("track", write_bag(Path("bag"), messages), "--box", "20,40,30,36")
    assert overlaps(read_labels("tracks.txt").boxes, np.array(BOXES)).min() > 0.6


def test_a_late_frame_is_dropped_and_a_jump_back_starts_afresh(olnt):
    stamps = [stamp + 5 * 10**9 for stamp in STAMPS[:10]] + STAMPS[10:]
    stamps[4] = stamps[2]
    done = olnt("track", clip_bag(stamps=stamps), "--box", "20,40,30,36")
    assert read_labels("tracks.txt").frames.tolist() == [1, 2, 3, 4, 6, 7, 8, 9, 10]
    assert "jumps back at frame 11" in done.warnings
    assert "dropped 1" in done.warnings


def test_detect_writes_boxes_and_full_size_masks(olnt, samples):
    Path("masks").mkdir()
    Path("masks/000999.png").touch()
    olnt("detect", samples / "frames", "--masks", "masks", "--video", "boxes.avi")
    assert share_found("detections.txt", samples / "gt.txt") > 0.8
    names = sorted(path.name for path in Path("masks").iterdir())
    assert names == [f"{number:06}.png" for number in range(1, FRAMES + 1)]
    mask = cv2.imread("masks/000030.png", cv2.IMREAD_UNCHANGED)
    assert (mask.shape, np.unique(mask).tolist()) == ((240, 320), [0, 255])
    assert open_source("boxes.avi").length == FRAMES


@pytest.mark.parametrize(
    ("command", "out"), [("detect", "detections.txt"), ("track", "tracks.txt")]
)
def test_a_codecs_specks_do_not_inflate_boxes(olnt, samples, command, out):
    """MPEG-4 leaves faint blocks in an object's wake, which must not become part of it."""
    olnt(command, samples / "video.mp4")
    found, truth = read_labels(out), read_labels(samples / "gt.txt")
    growth = []
    for frame, box in zip(truth.frames, truth.boxes):
        boxes = found.boxes[found.span(frame)]
        if (shared := overlaps(boxes, box)).any():
            growth.append(boxes[shared.argmax(), 2:].prod() / box[2:].prod())
    assert share_found(out, samples / "gt.txt") > 0.8
    assert np.percentile(growth, 75) < 1.3  # 1.33 to 1.37 if faint pieces count


@pytest.mark.parametrize("command", ["detect", "track"])
def test_a_run_that_finds_nothing_says_what_it_saw(olnt, samples, command):
    assert not olnt(command, samples / "frames").warnings
    assert "nothing moved" in olnt(command, clip_bag([CLIP[0]] * 20)).warnings
    assert "under min_size" in olnt(command, samples / "frames", "--set=min_size=0.4").warnings


def test_the_parameter_file_reaches_the_detector_and_the_scene(olnt, samples):
    Path("p.yaml").write_text(
        "/**/detector: {ros__parameters: {ignore_polygons: '0,0 1,0 1,0.6 0,0.6'}}\n"
        "/**/tracker: {ros__parameters: {max_objects: 1}}"
    )
    olnt("detect", samples / "video.mp4", "--config", "p.yaml")
    assert read_labels("detections.txt").boxes[:, 1].min() > 120
    done = olnt(
        "track", samples / "video.mp4", "--detections", samples / "det.txt", "--config=p.yaml"
    )
    assert np.bincount(read_labels("tracks.txt").frames).max() == 1
    assert "max_objects" in done.warnings


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nothing.mp4", "nothing.mp4 does not exist"),
        ("det.txt", "det.txt is not a video"),
        ("v.mp4 --box 1,2,3", "'1,2,3' is not four numbers"),
        ("v.mp4 --box nan,2,30,40", "not finite"),
        ("v.mp4 --box 5,5,1,1", "too small"),
        ("v.mp4 --box -90,5,20,20", "outside the 320x240 image"),
        ("v.mp4 --tracker csrt", "'csrt' is not one of"),
        ("v.mp4 --fps 0", "fps is 0"),
        ("v.mp4 --fps nan", "fps is nan"),
        ("v.mp4 --topic /cam", "not a bag"),
        ("v.mp4 --config none.yaml", "none.yaml: cannot read"),
        ("v.mp4 --detections none.txt", "cannot read none.txt"),
        ("v.mp4 --video out.gif", "end its name in .mp4"),
        ("v.mp4 --video ./v.mp4", "overwrite an input"),
        ("v.mp4 --detections det.txt --out det.txt", "overwrite an input"),
        ("v.mp4 --out v.mp4/x.txt", "cannot write"),
        ("v.mp4 --out-bag det.txt", "det.txt is a file"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(olnt, samples, arguments, message):
    shutil.copy(samples / "video.mp4", "v.mp4")
    shutil.copy(samples / "det.txt", "det.txt")
    Path("tracks.txt").write_text("earlier")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert re.match(f"olnt: .*{message}", olnt("track", *arguments.split(), status=2).err)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
