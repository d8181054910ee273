"""What only a real process shows: signals (field case R2), standard streams and imports."""

import signal
import time
from pathlib import Path
from xml.etree import ElementTree

import cv2
import pytest

from olnt_ros.io.bags.bag import Bag
from olnt_ros.io.labels.boxes import read_labels
from olnt_ros.io.sources import open_source

ROOT = Path(__file__).parents[2]


def test_help_imports_nothing_heavy(start):
    out, imports = start("track", "--help", flags=["-X", "importtime"]).communicate()
    assert "--box X,Y,W,H" in out
    assert not {"numpy", "numba", "cv2", "rosbags"} & set(imports.split())


def test_the_version_is_package_xmls(start):
    version = ElementTree.parse(ROOT / "package.xml").findtext("version")
    assert start("--version").communicate()[0].split()[-1] == version


@pytest.mark.skipif(cv2.__version__.startswith("4.5"), reason="its FFmpeg cannot be silenced")
def test_a_decoder_adds_no_lines_to_ours(start, samples, tmp_path):
    (tmp_path / "cut.mp4").write_bytes((samples / "video.mp4").read_bytes()[:20_000])
    process = start("track", "cut.mp4")
    (line,) = process.communicate()[1].splitlines()
    assert (process.returncode, "cut off" in line) == (2, True)


def test_tracks_can_go_to_standard_output(start, samples):
    out, _ = start("track", samples / "video.mp4", "--box=9,9,40,40", "--out=-").communicate()
    assert out.startswith("1,1,10.00,10.00,40.00,40.00,")
    assert all(line.endswith(",-1,-1,-1") for line in out.splitlines())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_in_mid_run_leaves_readable_files(start, samples, tmp_path, number):
    (tmp_path / "long").mkdir()
    for index in range(20_000):
        (tmp_path / "long" / f"{index}.png").symlink_to(samples / "frames" / "40.png")
    (tmp_path / "tracks.txt").write_text("earlier")
    if signal.getsignal(number) == signal.SIG_IGN and number == signal.SIGHUP:
        pytest.skip("under nohup, the command ignores SIGHUP too")
    process = start("track", "long", "--box=9,9,40,40", "--video=v.mp4", "--out-bag=bag")
    while not any(draft.stat().st_size for draft in tmp_path.glob(".olnt-*/tracks.txt")):
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(number)
    err = process.communicate()[1]
    assert (process.returncode, "Traceback" in err) == (128 + number, False)
    assert (tmp_path / "tracks.txt").read_text() == "earlier"
    frames = read_labels(tmp_path / "tracks.partial.txt").length
    assert 0 < frames < 20_000
    assert len(list(open_source(tmp_path / "v.mp4"))) == frames
    assert len(list(Bag(tmp_path / "bag").read("/tracks"))) == frames
    assert not list(tmp_path.glob(".olnt-*"))


def test_a_signal_while_compiling_leaves_nothing(start, samples, tmp_path, tmp_path_factory):
    cold = str(tmp_path_factory.mktemp("numba"))
    process = start("track", samples / "video.mp4", "--out-bag=bag", NUMBA_CACHE_DIR=cold)
    assert "compiling" in process.stderr.readline()
    process.terminate()
    assert process.communicate()[1].strip() == "olnt: interrupted"
    assert not list(tmp_path.iterdir())
