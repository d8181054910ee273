"""The detector's side of what goes wrong with fixed cameras, on rendered scenes."""

import cv2
import numpy as np
import pytest

from olnt_ros.boxes import Box
from olnt_ros.detection import MotionDetector
from olnt_ros.settings.detector import DetectorSettings
from olnt_ros.synthetic import render, sprite, texture

FPS = 10
WIDTH, HEIGHT = 240, 180
GROUND = texture(WIDTH, HEIGHT)
PLAIN = np.full_like(GROUND, 150)
RED = sprite((40, 50, 200))
GREY = np.full((8, 8, 3), 90, np.uint8)


def walker(index, start=5):
    """Enters from the left at frame `start`, and is in full view 7 frames later."""
    return Box(3.0 * (index - start) - 20, 70, 20, 40)


def shot(index, boxes=(), ground=GROUND, look=RED):
    return render(ground, [(look, box) for box in boxes], noise=2.0, seed=index)


def lit(frame, gain=1.0, offset=0.0):
    return np.clip(frame * np.float32(gain) + offset + 0.5, 0, 255).astype(np.uint8)


def shifted(frame, dx, dy, degrees=0.0):
    warp = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), degrees, 1.0)
    warp[:, 2] += dx, dy
    return cv2.warpAffine(frame, warp, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)


def watch(frames, fps=FPS, **settings):
    detector = MotionDetector(DetectorSettings(**settings), fps)
    return [detector.detect(frame) for frame in frames]


def assert_only(motions, boxes, indices, overlap=0.8):
    for index in indices:
        found = [detection.box for detection in motions[index].detections]
        assert len(found) == 1, (index, found)
        assert found[0].overlap(boxes(index)) > overlap, (index, found, boxes(index))


def assert_nothing(motions):
    assert [(i, m.detections) for i, m in enumerate(motions) if m.detections] == []


@pytest.mark.parametrize("ground", [GROUND, PLAIN], ids=["textured", "plain"])
@pytest.mark.parametrize("wait", [0, 100])
@pytest.mark.parametrize("speed", [1, 3])
def test_an_object_in_the_first_frame_is_found_once_it_moves_and_leaves_no_ghost(
    ground, wait, speed
):
    def box(index):
        return Box(40 + speed * max(index - wait, 0), 70, 20, 40)

    motions = watch(shot(i, [box(i)], ground) for i in range(wait + 50))
    assert_nothing(motions[: wait + 1])
    assert_only(motions, box, range(wait + 20 // speed + 14, wait + 50), overlap=0.7)


def test_on_plain_ground_an_object_is_whole_before_it_has_left_its_place():
    def box(index):
        return Box(60 + min(index, 6), 70, 40, 30)

    motions = watch(shot(i, [box(i)], PLAIN) for i in range(30))
    assert_only(motions, box, range(12, 30))


def test_a_slow_object_from_the_first_frame_is_whole_at_once_where_two_grounds_meet():
    def box(index):
        return Box(100 + index / 4, 70, 24, 44)

    ground = np.where(np.arange(HEIGHT)[:, None, None] < 90, PLAIN, PLAIN + 40)
    motions = watch(shot(i, [box(i)], ground, GREY - 60) for i in range(45))
    assert_only(motions, box, range(20, 45), overlap=0.75)


def cloud(frame, index):
    shade = 1 - 0.45 * np.exp(-(((np.arange(WIDTH) - 8 * (index - 20)) / 70) ** 2))
    return lit(frame, shade[:, None])


def lamp(frame, index):
    return lit(frame, np.where(np.arange(WIDTH) < 130, 1.5, 1.0)[:, None]) if index >= 30 else frame


LIGHTS = {
    "off": lambda frame, i: lit(frame, 0.4 if i >= 30 else 1),
    "on": lambda frame, i: lit(frame, 1.2 if i >= 30 else 0.5),
    "clipping": lambda frame, i: lit(frame, 1.8 if 30 <= i < 45 else 1),
    "offset": lambda frame, i: lit(frame, 1, 50 * (i >= 30)),
    "gamma": lambda frame, i: lit((frame / 255) ** (0.6 if i >= 30 else 1), 255),
    "white balance": lambda frame, i: lit(frame, (0.7, 1, 1.25) if i >= 30 else 1),
    "hunting exposure": lambda frame, i: lit(frame, 1 + 0.3 * np.sin(i / 2)),
    "cloud": cloud,
    "lamp": lamp,
}


@pytest.mark.parametrize("light", LIGHTS)
def test_a_change_of_light_adds_nothing_and_loses_nothing(light):
    motions = watch(LIGHTS[light](shot(i, [walker(i)]), i) for i in range(70))
    assert_only(motions, walker, range(14, 70), overlap=0.6)
    assert not any(motion.camera_moved for motion in motions)


@pytest.mark.parametrize("level", [0, 255])
@pytest.mark.parametrize("length", [5, 40])
def test_blank_frames_give_nothing_and_detection_resumes(level, length):
    def box(index):
        return walker(index, start=length + 20)

    frames = [shot(i, [box(i)]) for i in range(length + 50)]
    frames[10 : 10 + length] = [np.full_like(GROUND, level)] * length
    motions = watch(frames)
    assert_nothing(motions[: length + 20])
    assert_only(motions, box, range(length + 30, length + 50))
    assert not any(motion.camera_moved for motion in motions)


def shadowed(ground, box, depth, blur):
    cover = np.zeros((HEIGHT, WIDTH), np.float32)
    x, y = round(box.x), round(box.y + box.h)
    cv2.fillPoly(cover, [np.array([(x, y), (x + 20, y), (x + 55, y + 30), (x + 25, y + 30)])], 1)
    return lit(ground, 1 - (1 - depth) * cv2.blur(cover, (blur, blur))[..., None])


@pytest.mark.parametrize(
    ("ground", "depth", "blur"),
    [(GROUND, 0.45, 1), (GROUND, 0.7, 1), (GROUND, 0.5, 7), (PLAIN, 0.7, 7)],
    ids=["deep", "light", "soft", "soft on plain ground"],
)
@pytest.mark.parametrize("grey", [False, True])
def test_boxes_leave_out_the_shadow(ground, depth, blur, grey):
    def frame(i):
        under = shadowed(ground, walker(i), depth, blur) if i else ground
        picture = shot(i, [walker(i)], under, sprite((210, 240, 255)))
        return cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) if grey else picture

    assert_only(watch(map(frame, range(50))), walker, range(15, 50), overlap=0.6)


def test_shadows_can_be_kept():
    frames = [GROUND] + [
        shot(i, [walker(i)], shadowed(GROUND, walker(i), 0.5, 1)) for i in range(30)
    ]
    (found,) = watch(frames, remove_shadows=False)[-1].detections
    assert found.box.h == pytest.approx(70, abs=2)


@pytest.mark.parametrize("ground", [GROUND, PLAIN], ids=["textured", "plain"])
def test_a_grey_object_is_not_a_shadow(ground):
    look = GREY if ground is PLAIN else GREY - 30
    motions = watch(shot(i, [walker(i)], ground, look) for i in range(50))
    assert_only(motions, walker, range(14, 50))


def leaves(index):
    tree = texture(100, 60, (40, 130, 50), seed=3, grain=4, contrast=45)
    y, x = np.mgrid[:50, :80].astype(np.float32)
    sway = 3 * np.sin(index * 0.9 + y / 9 + x / 23)
    return cv2.remap(tree, x + 10 + sway, y + 5 + sway / 2, cv2.INTER_LINEAR)


def screen(index):
    colour = np.random.default_rng(index // 3).integers(30, 230, 3)
    return texture(80, 50, tuple(colour), seed=index, grain=12, contrast=40)


@pytest.mark.parametrize("patch", [leaves, screen])
def test_persistent_change_is_learned(patch):
    def frame(index):
        ground = GROUND.copy()
        ground[5:55, 120:200] = patch(index)
        return shot(index, [walker(index, 60)], ground)

    motions = watch(map(frame, range(130)))
    assert_nothing(motions[45:60])
    assert_only(motions, lambda i: walker(i, 60), range(70, 130))


@pytest.mark.parametrize("amplitude", [0.7, 3, 8])
def test_shake_adds_nothing_and_boxes_follow_the_frame(amplitude):
    jolts = np.random.default_rng(1).uniform(-amplitude, amplitude, (70, 3))
    motions = watch(
        shifted(shot(i, [walker(i)]), dx, dy, turn / 10) for i, (dx, dy, turn) in enumerate(jolts)
    )
    assert_only(motions, lambda i: walker(i).shifted(*jolts[i, :2]), range(20, 70), overlap=0.7)
    assert not any(motion.camera_moved for motion in motions)


@pytest.mark.parametrize("ground", [GROUND, PLAIN], ids=["textured", "plain"])
def test_an_object_that_stops_for_a_minute_stays_and_leaves_no_ghost(ground):
    def box(index):
        return walker(min(index, 30) + max(index - 330, 0))

    dusk = np.linspace(1, 0.75, 370)
    motions = watch((lit(shot(i, [box(i)], ground), dusk[i]) for i in range(370)), fps=5)
    assert_only(motions, box, range(14, 370))


def test_a_stopped_object_is_absorbed_in_the_end_and_leaves_no_ghost():
    def box(index):
        return walker(min(index, 30) + max(index - 80, 0))

    motions = watch((shot(i, [box(i)]) for i in range(120)), absorb_after=3.0)
    assert_only(motions, box, range(14, 50))
    assert_nothing(motions[65:80])
    assert_only(motions, box, range(95, 120))


def test_a_still_blob_that_never_travelled_is_merged_into_the_background():
    poster = Box(100, 60, 30, 30)
    motions = watch(shot(i, [poster] * (i >= 20)) for i in range(90))
    assert_only(motions, lambda _: poster, range(20, 60))
    assert_nothing(motions[80:])


@pytest.mark.parametrize("form", ["polygons", "picture"])
def test_nothing_is_detected_in_an_ignored_region_but_a_crossing_stays_foreground(form, tmp_path):
    picture = np.zeros((90, 120), np.uint8)
    picture[:, 40:80] = 255
    cv2.imwrite(str(tmp_path / "ignore.png"), picture)
    settings = {
        "polygons": {"ignore_polygons": "0.333,0 0.667,0 0.667,1 0.333,1"},
        "picture": {"ignore_image": str(tmp_path / "ignore.png")},
    }[form]
    frames = (shot(i, [walker(i), Box(90 + i / 2, 10, 15, 15)][: 1 + (i > 2)]) for i in range(80))
    motions = watch(frames, **settings)
    assert_only(motions, walker, [*range(14, 33), *range(64, 80)])
    assert_nothing(motions[37:60])
    assert motions[48].foreground[70:110].sum() > 255 * 700
    assert not any(motion.foreground[:40].any() for motion in motions)


@pytest.mark.parametrize(
    "moved",
    [
        shifted(GROUND, 4, -3),
        shifted(GROUND, 35, 20),
        shifted(GROUND, 0, 0, degrees=3),
        shifted(GROUND, 0, 0, degrees=15),
        texture(WIDTH, HEIGHT, seed=9),
    ],
    ids=["nudged", "bumped", "tilted", "turned", "elsewhere"],
)
def test_a_moved_camera_is_reported_once_and_relearned(moved):
    motions = watch(shot(i, [walker(i, 40)], moved if i >= 20 else GROUND) for i in range(80))
    (reported,) = (i for i, motion in enumerate(motions) if motion.camera_moved)
    assert 20 <= reported <= 32
    assert_nothing(motions[:40])
    assert_only(motions, lambda i: walker(i, 40), range(50, 80))


def test_a_new_resolution_is_relearned():
    frames = [shot(i, [walker(i)]) for i in range(60)]
    frames[25:] = [cv2.resize(frame, None, fx=3, fy=3) for frame in frames[25:]]
    motions = watch(frames)
    assert_only(motions, lambda i: walker(i).rescaled(3, 3), range(45, 60))
    assert not any(motion.camera_moved for motion in motions)
