import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from olnt_ros.boxes import Box
from olnt_ros.detection import MotionDetector
from olnt_ros.errors import InputError
from olnt_ros.settings.detector import DetectorSettings, parse_polygons
from olnt_ros.synthetic import crossing_scene, render, sprite, texture

RED = sprite((40, 50, 200))


def boxes_of(detector, frames):
    return [[found.box for found in detector.detect(frame).detections] for frame in frames]


@pytest.mark.parametrize("size", [(320, 240), (641, 481), (1920, 1080)])
def test_boxes_and_masks_are_in_the_frames_own_pixels(size):
    detector = MotionDetector(fps=10)
    ground = texture(*size, grain=size[0] / 40)
    detector.detect(ground)
    box = Box(0.3, 0.4, 0.1, 0.2).rescaled(*size)
    motion = detector.detect(render(ground, [(RED, box)]))
    (found,) = motion.detections
    assert found.box.overlap(box) > 0.9
    assert all((16 * value).is_integer() for value in found.box)
    mask = detector.full_mask()
    assert mask.shape == size[::-1]
    assert set(np.unique(mask)) == set(np.unique(motion.foreground)) == {0, 255}
    assert Box(*cv2.boundingRect(mask)).overlap(box) > 0.9


@pytest.mark.parametrize("step", [3, 40], ids=["slow", "fast"])
def test_a_small_object_in_a_large_image_is_found(step):
    ground = texture(1920, 1080, grain=30)
    boxes = [Box(500 + step * i, 300, 12, 12) for i in range(12)]
    frames = [ground, *(render(ground, [(RED, box)]) for box in boxes)]
    for (found,), box in zip(boxes_of(MotionDetector(), frames)[2:], boxes[1:]):
        assert found.overlap(box) > 0.5


def test_a_faint_object_is_found_in_fog():
    frames = [
        cv2.convertScaleAbs(frame, alpha=0.2, beta=130) for frame, _ in crossing_scene(60, 320, 240)
    ]
    assert len(boxes_of(MotionDetector(fps=10), frames[:24])[-1]) == 3


def test_a_codecs_specks_do_not_widen_the_boxes(tmp_path):
    scene, path = list(crossing_scene(90, 320, 240)), str(tmp_path / "lossy.mp4")
    video = cv2.VideoWriter(path, cv2.VideoWriter_fourcc(*"mp4v"), 30, (320, 240))
    for frame, _ in scene:
        video.write(frame)
    video.release()
    capture = cv2.VideoCapture(path)
    found = boxes_of(MotionDetector(), (capture.read()[1] for _ in scene))
    best = [max(map(box.overlap, found[i])) for i in range(30, 70) for box in scene[i][1]]
    assert np.mean(best) > 0.75


def test_objects_that_touch_by_something_thin_stay_two():
    ground = texture(240, 180)
    left, right = Box(60, 60, 30, 30), Box(98, 66, 30, 30)
    frame = render(ground, [(RED, left), (RED, right), (RED, Box(90, 75, 8, 3))])
    first, second = boxes_of(MotionDetector(), [ground, frame])[1]
    assert min(first.overlap(left), second.overlap(right)) > 0.75


def test_a_small_piece_belongs_to_the_object_beside_it():
    ground = texture(320, 240)
    frame = render(ground, [(RED, Box(100, 100, 24, 60)), (RED, Box(108, 89, 8, 8))])
    assert boxes_of(MotionDetector(), [ground, frame])[1] == [Box(100, 89, 24, 71)]


def test_the_same_frames_give_the_same_boxes_in_any_layout_and_after_a_reset():
    frames = [frame for frame, _ in crossing_scene(30, 160, 120)]
    detector = MotionDetector(fps=10)
    expected = boxes_of(detector, frames)
    assert any(expected)
    detector.reset()
    padded = [np.pad(frame, ((0, 0), (0, 3), (0, 0)))[:, :160] for frame in frames]
    for frame in padded:
        frame.flags.writeable = False
    assert boxes_of(detector, padded) == expected


@given(
    st.integers(8, 40), st.integers(8, 40), st.sampled_from([(), (1,), (3,)]), st.integers(0, 99)
)
def test_any_frames_give_boxes_inside_them(width, height, channels, seed):
    random = np.random.default_rng(seed)
    detector = MotionDetector()
    frame = random.integers(0, 256, (height, width, *channels), np.uint8)
    for stamp in random.choice([0, 0, 0.1, 5, 1e9], 6):
        x, y = random.integers(0, (width, height))
        frame = frame.copy()
        frame[y : y + random.integers(height), x : x + random.integers(width)] = random.integers(
            256
        )
        for found in detector.detect(frame, float(stamp)).detections:
            assert found.box.area > 0
            assert found.box.clipped(width, height) == found.box


def test_a_reference_picture_shows_objects_that_never_move(tmp_path):
    ground, box = texture(240, 180), Box(100, 60, 20, 40)
    path = tmp_path / "salle vidée.png"
    path.write_bytes(cv2.imencode(".png", cv2.resize(ground, (480, 360)))[1])
    detector = MotionDetector(DetectorSettings(reference_image=str(path)), fps=5)
    frames = (render(ground, [(RED, box)], noise=2, seed=i) for i in range(50))
    for (found,) in boxes_of(detector, frames):
        assert found.overlap(box) > 0.9


@pytest.mark.parametrize("grey", [False, True])
def test_the_empty_scene_can_be_given_as_an_array_and_outlasts_a_reset(grey):
    ground, box = texture(240, 180), Box(100, 60, 20, 40)
    frame = render(ground, [(sprite((230, 240, 250)), box)])
    if grey:
        ground, frame = ground[..., 1], frame[..., 1]
    detector = MotionDetector(background=ground)
    for _ in range(2):
        assert boxes_of(detector, [frame, frame]) == [[box], [box]]
        detector.reset()
    with pytest.raises(InputError, match="background is 240x180 and frames are 180x180"):
        detector.detect(frame[:, :180])


def test_a_reference_picture_of_another_shape_is_refused(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), texture(200, 200))
    detector = MotionDetector(DetectorSettings(reference_image=str(tmp_path / "a.png")))
    with pytest.raises(InputError, match="is 200x200 and frames are 320x240"):
        detector.detect(texture(320, 240))


@pytest.mark.parametrize("name", ["reference_image", "ignore_image"])
@pytest.mark.parametrize("content", [None, b"", b"not a picture"])
def test_a_bad_picture_is_refused_and_changes_nothing(name, content, tmp_path):
    if content is not None:
        (tmp_path / "a.png").write_bytes(content)
    detector = MotionDetector()
    with pytest.raises(InputError, match=rf"{name} .*a\.png"):
        detector.configure(DetectorSettings(**{name: str(tmp_path / "a.png")}))
    assert detector.settings == DetectorSettings()


def test_an_ignore_picture_that_is_white_under_its_transparency_is_refused(tmp_path):
    picture = np.full((60, 80, 4), 255, np.uint8)
    picture[:, 40:, 3] = 0
    cv2.imwrite(str(tmp_path / "a.png"), picture)
    with pytest.raises(InputError, match="paint the rest black"):
        MotionDetector(DetectorSettings(ignore_image=str(tmp_path / "a.png")))


def test_settings_change_without_relearning():
    ground = texture(240, 180)
    frame = render(ground, [(RED, Box(100, 60, 20, 40))])
    detector = MotionDetector()
    assert boxes_of(detector, [ground, frame])[1]
    for refusing in ({"min_size": 0.2}, {"ignore_polygons": "0,0 1,0 1,1 0,1"}):
        detector.configure(DetectorSettings(**refusing))
        assert not detector.detect(frame).detections
    detector.configure(DetectorSettings())
    assert detector.detect(frame).detections


def test_sensitivity_decides_about_a_faint_object():
    ground = texture(240, 180, contrast=40)
    frame = ground.copy()
    frame[60:100, 100:130, 2] += np.minimum(255 - frame[60:100, 100:130, 2], 60)
    found = [
        len(boxes_of(MotionDetector(DetectorSettings(sensitivity=value)), [ground, frame])[1])
        for value in (0.25, 2.0)
    ]
    assert found == [0, 1]


@settings(max_examples=20)
@given(st.integers(0, 999), st.floats(0.25, 4), st.floats(0.25, 4), st.sampled_from([0.003, 0.06]))
def test_more_sensitivity_never_finds_less(seed, first, second, min_size):
    random = np.random.default_rng(seed)
    ground = texture(120, 90, seed=seed, contrast=random.uniform(0, 30))
    looks = [sprite(tuple(random.normal(120, random.uniform(5, 60), 3))) for _ in range(4)]
    boxes = random.uniform((0, 0, 3, 3), (100, 70, 30, 30), (4, 4))
    steps = random.normal(0, 1.5, (4, 2))
    low, high = (
        MotionDetector(DetectorSettings(sensitivity=value, min_size=min_size), fps=10)
        for value in sorted((first, second))
    )
    for index in range(25):
        boxes[:, :2] += steps
        frame = render(ground, zip(looks, map(Box._make, boxes)), noise=seed % 5, seed=index)
        less, more = low.detect(frame), high.detect(frame)
        assert (more.foreground >= less.foreground).all()
        for box, _, _ in less.detections:
            inside = (found.box.intersection(box).area / box.area for found in more.detections)
            assert max(inside, default=0) > 0.7  # Under shake, a box shifts with its centre.


def test_the_score_rises_with_contrast_and_can_start_a_track():
    ground = texture(240, 180)
    faint, strong = (sprite(colour) for colour in ((80, 80, 170), (0, 0, 255)))
    detector = MotionDetector()
    detector.detect(ground)
    frame = render(ground, [(faint, Box(40, 60, 30, 40)), (strong, Box(140, 60, 30, 40))])
    first, second = detector.detect(frame).detections
    assert 0.5 <= first.score < second.score < 1


shares = st.floats(0, 1)


@given(st.lists(st.lists(st.tuples(shares, shares), min_size=3, max_size=6), max_size=3))
def test_polygons_are_read_as_written(polygons):
    text = " ; ".join(" ".join(f"{x}, {y}" for x, y in polygon) for polygon in polygons)
    assert parse_polygons(text) == polygons


@pytest.mark.parametrize("text", ["0,0 1,1", "0,0 1,0 1", "0,0 640,0 640,480", "a,b c,d e,f"])
def test_a_bad_polygon_is_refused_with_an_example(text):
    with pytest.raises(InputError, match="such as"):
        DetectorSettings(ignore_polygons=text)


LATE_KERNELS = """
import sys
import numpy as np
from olnt_ros.detection import MotionDetector
from olnt_ros.synthetic import crossing_scene

def compiled():
    modules = [m for name, m in sys.modules.items() if name.startswith("olnt_ros.detection.")]
    kernels = [f for m in modules for f in vars(m).values() if hasattr(f, "py_func")]
    return {(f.__name__, signature) for f in kernels for signature in f.signatures}

detector = MotionDetector(fps=5)
before = compiled()
for index, (frame, _) in enumerate(list(crossing_scene(40, 160, 120))[15:]):
    detector.detect(np.roll(frame, 9 * (index % 7 == 6), axis=1), index)
assert len(before) > 20 and compiled() == before, compiled() - before
"""


def test_nothing_is_left_to_compile_once_frames_come():
    subprocess.run([sys.executable, "-c", LATE_KERNELS], check=True, cwd=Path(__file__).parents[2])
