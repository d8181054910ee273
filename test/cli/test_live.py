"""The command on webcams and network cameras."""

import csv
import signal
import time
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pytest
from cameras import BOX, PASSWORD, free_port, wait_for

import olnt_ros
from olnt_ros.io.bags.bag import Bag
from olnt_ros.io.labels.boxes import read_labels
from olnt_ros.io.sources import open_source
from olnt_ros.io.video_writer import VideoWriter

# All that OpenCV and FFmpeg can be made to say.
TALKATIVE = {
    "OPENCV_LOG_LEVEL": "VERBOSE",
    "OPENCV_VIDEOIO_DEBUG": "1",
    "OPENCV_FFMPEG_DEBUG": "1",
    "OPENCV_FFMPEG_LOGLEVEL": "56",
}


def wait_for_rows(process, path, more):
    """The file's text, once it has gained this many lines."""

    def text():
        assert process.poll() is None, process.communicate()
        return path.read_text() if path.exists() else ""

    wanted = text().count("\n") + more
    wait_for(lambda: text().count("\n") >= wanted)
    return text()


@pytest.mark.parametrize("kind", ["mjpeg", "rtsp"])
def test_a_cut_of_three_seconds_loses_no_rows_and_the_track_goes_on(start, request, tmp_path, kind):
    camera, table = request.getfixturevalue(kind), tmp_path / "table.csv"
    outputs = ["--table=table.csv", "--video=v.mp4", "--out-bag=bag"]
    process = start("track", camera.address, "--box", BOX, *outputs, **TALKATIVE)
    before = wait_for_rows(process, table, 20)
    camera.cut()
    time.sleep(3)
    camera.restore()
    wait_for_rows(process, table, 40)
    process.send_signal(signal.SIGINT)
    said = "".join(process.communicate())

    assert process.returncode == 0, said
    assert (said.count("lost "), said.count(" is back"), "1 track in" in said) == (1, 1, True)
    assert table.read_text().startswith(before)
    rows = list(csv.DictReader(table.read_text().splitlines()))
    times = np.array([float(row["time"]) for row in rows])
    assert np.diff(times).min() > 0
    assert np.diff(times[1:]).max() > 2.5
    assert abs(times[-1] - time.time()) < 60
    assert {(row["id"], row["state"]) for row in rows[-10:]} == {("1", "tracked")}
    assert all(abs(float(row["x"]) - 60) < 12 for row in rows[-10:])
    shown = [record.stamp for record in open_source(tmp_path / "v.mp4")]
    assert len(shown) == len(list(Bag(tmp_path / "bag").read("/tracks"))) >= len(rows)
    assert shown[-1] - shown[0] == pytest.approx(times[-1] - times[0], abs=0.5)
    written = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert PASSWORD.encode() not in written + said.encode()


def test_a_killed_run_leaves_its_rows_events_and_video(start, mjpeg, tmp_path):
    (tmp_path / "tracks.txt").write_text("yesterday")
    zone = ["--set", "zones=all: 0,0 1,0 1,1 0,1", "--events=events.csv"]
    process = start("track", mjpeg.address, "--box", BOX, "--video=v.mp4", *zone)
    wait_for_rows(process, tmp_path / "tracks.txt", 60)
    process.kill()
    process.wait()
    assert (tmp_path / "tracks.earlier.txt").read_text() == "yesterday"
    assert len(read_labels(tmp_path / "tracks.txt").frames) >= 60
    assert ",enter,all," in (tmp_path / "events.csv").read_text()
    assert len(list(open_source(tmp_path / "v.mp4"))) >= 10


def test_a_silent_camera_is_given_up_and_a_stop_does_not_wait_for_it(start, mjpeg, tmp_path):
    process = start("track", mjpeg.address, "--box", BOX)
    wait_for_rows(process, tmp_path / "tracks.txt", 5)
    mjpeg.fault = "silent"
    assert any("lost http://127.0.0.1" in line for line in process.stderr)
    process.terminate()
    assert process.wait() == 0


def test_the_newest_frame_wins(mjpeg):
    records = iter(open_source(mjpeg.address))
    first = next(records)
    time.sleep(1)
    second = next(records)
    records.close()
    assert second.number - first.number > 5
    assert second.stamp - first.stamp > 0.5


def test_the_library_follows_a_camera_whose_password_is_in_the_environment(mjpeg, monkeypatch):
    monkeypatch.setenv("SECRET", PASSWORD)
    address = mjpeg.address.replace(PASSWORD, "${SECRET}")
    rows = list(islice(olnt_ros.track(address, boxes=[(60, 100, 40, 48)]), 5))
    assert [row["id"] for row in rows] == [1] * 5


@pytest.mark.parametrize("name", ["63", "/dev/video63"])
def test_a_webcam(start, webcam, tmp_path, name):
    process = start("detect", name, **webcam)
    wait_for_rows(process, tmp_path / "detections.txt", 60)
    process.terminate()
    assert process.wait() == 0
    boxes = read_labels(tmp_path / "detections.txt").boxes
    assert np.median(boxes[-20:, 1:], axis=0) == pytest.approx([100, 40, 40], abs=4)


def test_an_end_stops_a_live_run(olnt, mjpeg):
    olnt("track", mjpeg.address, "--box", BOX, "--start=3", "--end=40")
    frames = read_labels("tracks.txt").frames
    assert 3 <= frames.min() <= frames.max() <= 40


def refusal(start, *arguments, **environment):
    process = start(*arguments, **environment)
    out, err = process.communicate()
    assert (process.returncode, out, len(err.splitlines())) == (2, "", 1), err
    assert "hunter" not in err
    return err


@pytest.mark.parametrize(
    ("kind", "old", "new", "cause"),
    [
        ("mjpeg", "secret", "", "refused the user name or password"),
        ("rtsp", "secret", "", "refused the user name or password"),
        ("mjpeg", "/video", f"/none?pwd={PASSWORD}", "no stream at that path"),
        ("mjpeg", "/video", "/file.avi", "is a recording"),
    ],
)
def test_a_camera_that_refuses_is_explained(start, request, tmp_path, kind, old, new, cause):
    camera = request.getfixturevalue(kind)
    with VideoWriter(tmp_path / "file.avi", 30) as video:
        for _ in range(20):
            video.write(np.zeros((48, 64, 3), np.uint8))
    camera.file = (tmp_path / "file.avi").read_bytes()
    if cv2.__version__.startswith("4.5") and kind == "mjpeg" and "recording" not in cause:
        cause = "check the address, the user name and the password"  # it logs no HTTP status
    assert cause in refusal(start, "track", camera.address.replace(old, new))
    assert not (tmp_path / "tracks.txt").exists()


def test_a_camera_that_is_not_there_or_never_answers_gets_one_line(start, mjpeg):
    nobody = f"rtsp://admin:{PASSWORD}@127.0.0.1:{free_port()}/video"
    assert "nothing listens there" in refusal(start, "track", nobody)
    mjpeg.fault = "silent"
    assert "no video came" in refusal(start, "track", mjpeg.address)
    assert "plugged in" in refusal(start, "track", "/dev/video-unplugged")


@pytest.mark.parametrize(
    "arguments",
    [
        "track {} --fps 10",
        "track {} --detections det.txt",
        "track video.mp4 {}",
        "track video.mp4 --config {}",
        "track video.mp4 --tracker={}",
        "eval {} gt.txt",
        "merge {}",
        "{}",
    ],
)
def test_an_address_in_the_wrong_place_is_not_repeated(olnt, mjpeg, arguments):
    assert PASSWORD not in olnt(*arguments.format(mjpeg.address).split(), status=2).err
    assert not list(Path().iterdir())
