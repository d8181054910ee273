"""Videos and image folders as people have them."""

import os
import shutil
import subprocess

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from recordings import FRAMES, encoded

from olnt_ros.errors import InputError
from olnt_ros.io.sources import open_source
from olnt_ros.io.video_writer import VideoWriter


def fill(folder, names):
    """Each picture's grey level tells its place in `names`."""
    for level, name in enumerate(names):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encoded(np.full((16, 24), level, np.uint8), ".png"))
    return folder


def levels(path):
    return [int(record.frame[0, 0]) for record in open_source(path)]


@pytest.mark.parametrize(
    "names",
    [
        ["1.png", "2.PNG", "10.Png", "100.JPG"],
        ["vidéo d'été (2).png", "vidéo d'été (11).png"],
        ["17.25.png", "17.5.png", "18.125.png"],
        ["cam2_9.png", "cam2_10.png", "cam10_1.png"],
        ["img1/000001.jpg", "img1/000002.jpg"],
        ["a.png", "B.png", "c.png"],
    ],
)
def test_images_come_in_natural_order(tmp_path, names):
    assert levels(fill(tmp_path / "my främ#es", names)) == list(range(len(names)))


@given(
    st.text("aZé _-.()#", max_size=5).filter(lambda prefix: not prefix.startswith(".")),
    st.dictionaries(st.integers(0, 10**19), st.integers(1, 8), min_size=1, max_size=6),
)
def test_any_numbering_comes_in_order(tmp_path_factory, prefix, paddings):
    names = [f"{prefix}{number:0{paddings[number]}}.png" for number in sorted(paddings)]
    assert levels(fill(tmp_path_factory.mktemp("names"), names)) == list(range(len(names)))


def test_stray_files_are_left_out(tmp_path, caplog):
    strays = ["._1.png", "Thumbs.db", "notes.txt", "preview.jpg", "2 (copy).png", "old/4.png"]
    assert levels(fill(tmp_path, ["1.png", "2.png", "3.png", *strays])) == [0, 1, 2]
    assert "left out 2 images" in caplog.text


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["left1.png", "left2.png", "right1.png", "right2.png"], "two series"),
        (["1.png", "01.jpg"], "the same frame"),
        (["notes.txt"], "no images in JPEG"),
    ],
)
def test_ambiguous_folders_are_refused(tmp_path, names, cause):
    with pytest.raises(InputError, match=cause):
        open_source(fill(tmp_path, names))


def test_a_damaged_image_is_skipped_and_keeps_its_number(tmp_path, caplog):
    fill(tmp_path, ["1.png", "2.png", "3.png"]).joinpath("2.png").write_bytes(b"")
    records = list(open_source(tmp_path, fps=10))
    assert [(record.number, record.stamp) for record in records] == [(1, 1.0), (3, 1.2)]
    assert "skipped 2.png" in caplog.text


def test_photos_are_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (32, 16)).save(tmp_path / "1.jpg", exif=exif)
    assert next(iter(open_source(tmp_path))).frame.shape == (32, 16, 3)


def test_a_video_keeps_its_times_unless_a_rate_is_given(samples, tmp_path):
    path = shutil.copy(samples / "video.mp4", tmp_path / "été: 100%d take.MP4")
    source = open_source(path)
    assert (source.fps, source.length) == (30, FRAMES)
    assert [r.stamp for r in source] == pytest.approx(1 + np.arange(FRAMES) / 30)
    assert [r.stamp for r in open_source(path, fps=5)][:3] == [1.0, 1.2, 1.4]


@pytest.mark.parametrize("name", ["video.mp4", "frames", "my_bag"])
def test_picked_frames_are_those_of_their_numbers(samples, name):
    source = open_source(samples / name)
    frames, picked = [record.frame for record in source], source.pick({7, 60})
    assert picked.keys() == {7, 60}
    assert all(np.array_equal(frame, frames[number - 1]) for number, frame in picked.items())


@pytest.fixture
def ffmpeg(missing, samples, tmp_path):
    if not shutil.which("ffmpeg"):
        missing("no ffmpeg to make phone video with")

    def convert(*options):
        path = tmp_path / "phone.mp4"
        command = ["ffmpeg", "-v", "error", "-i", samples / "video.mp4", *options, path]
        subprocess.run(command, check=True)
        return path

    return convert


def test_variable_rate_video(ffmpeg):
    path = ffmpeg("-vf", r"select=lt(n\,10)+not(mod(n\,3))", "-vsync", "vfr", "-frames:v", "20")
    kept = [n for n in range(FRAMES) if n < 10 or n % 3 == 0][:20]
    stamps = np.array([record.stamp for record in open_source(path)])
    assert (np.diff(stamps) > 0).all()
    # OpenCV 4.5 has no times for the last two frames, which the decoder held back.
    assert stamps[:-2] == pytest.approx(1 + np.array(kept[:-2]) / 30, abs=1e-3)


def test_rotated_video(samples, tmp_path):
    data = (samples / "video.mp4").read_bytes()
    start = data.index(b"tkhd") + 44  # the track's display matrix
    quarter_turn = np.array([0, 1 << 16, 0, -(1 << 16), 0, 0, 0, 0, 1 << 30], ">i4").tobytes()
    (tmp_path / "phone.mp4").write_bytes(data[:start] + quarter_turn + data[start + 36 :])
    flat, turned = (
        next(iter(open_source(p))) for p in (samples / "video.mp4", tmp_path / "phone.mp4")
    )
    assert np.array_equal(turned.frame, cv2.rotate(flat.frame, cv2.ROTATE_90_CLOCKWISE))


def test_a_video_that_was_cut_off_says_so(ffmpeg, caplog):
    path = ffmpeg("-c", "copy", "-movflags", "faststart")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 0 < len(list(open_source(path))) < FRAMES
    assert f"of its {FRAMES} frames" in caplog.text


def test_a_video_goes_on_after_a_damaged_stretch(ffmpeg, caplog):
    path = ffmpeg("-c:v", "libx264", "-g", "10")
    last = list(open_source(path))[-1]
    data, size = bytearray(path.read_bytes()), path.stat().st_size
    data[size // 2 : size // 2 + size // 10] = bytes(size // 10)
    path.write_bytes(data)
    records = list(open_source(path))
    assert 70 < len(records) < records[-1].number == FRAMES
    assert np.array_equal(records[-1].frame, last.frame)
    assert "it is damaged" in caplog.text


@pytest.mark.parametrize("name", ["gt.txt", "params.yaml"])
def test_other_files_are_not_video(samples, name):
    with pytest.raises(InputError, match="is not a video"):
        open_source(samples / name)


def test_a_name_in_latin_1_is_refused_before_opencv_crashes_on_it(samples, tmp_path):
    with pytest.raises(InputError, match="not UTF-8"):
        open_source(shutil.copy(samples / "video.mp4", tmp_path / "caf\udce9.mp4"))


def test_a_pipe_is_refused_without_waiting_for_it(tmp_path):
    os.mkfifo(tmp_path / "live.ts")
    with pytest.raises(InputError, match="is a pipe"):
        open_source(tmp_path / "live.ts")


@pytest.mark.parametrize("suffix", [".mp4", ".AVI", ".mkv", ".mov", ".webm"])
def test_written_video_takes_grey_frames_and_a_change_of_size(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    with VideoWriter(path, 29.970029) as writer:
        writer.write(np.full((48, 64, 3), 50, np.uint8))
        writer.write(np.full((96, 128), 200, np.uint8))
    frames = [record.frame for record in open_source(path)]
    assert [frame.shape for frame in frames] == [(48, 64, 3)] * 2
    assert [frame.mean() for frame in frames] == pytest.approx([50, 200], abs=5)
