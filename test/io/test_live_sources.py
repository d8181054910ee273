"""Addresses and times of live cameras. test/cli/test_live.py runs against real servers."""

import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from olnt_ros.errors import InputError
from olnt_ros.io.live.address import live_address
from olnt_ros.io.live.timing import FrameTimes
from olnt_ros.io.sources import open_source


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("0", "camera 0"),
        ("/dev/video2", "/dev/video2"),
        ("RTSP://admin:p@ss@camera.invalid:554/h264", "rtsp://camera.invalid:554"),
        ("http://[::1]:81/stream?user=a&pwd=b", "http://[::1]:81"),
        ("rtsp://camera.invalid/user=a_password=b.sdp", "rtsp://camera.invalid"),
        ("rtsp://admin:12/34@camera.invalid/", "the rtsp stream"),
    ],
)
def test_an_address_is_named_by_its_host_alone(text, name):
    assert live_address(text).name == name


def test_a_folder_called_0_is_no_webcam(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "0").mkdir()
    assert live_address("0") is None


PLACES = [
    "rtsp://admin:{}@camera.invalid/stream",
    "http://camera.invalid/video?pwd={}",
    "ftp://admin:{}@camera.invalid/",
    "rtsp:/admin:{}@camera.invalid/stream",
    "admin:{}@camera.invalid/stream",
]


@given(st.sampled_from(PLACES), st.text("@:/?#%[] $1", max_size=3), st.text("@:/?# 1", max_size=3))
def test_no_piece_of_a_password_is_shown(place, first, second):
    try:  # this connects to nothing, until frames are asked for
        shown = open_source(place.format(f"QQ{first}QQ{second}QQ")).path
    except InputError as error:
        shown = str(error)
    assert "QQ" not in shown


def test_a_password_from_the_environment_may_hold_any_character(monkeypatch):
    address = "rtsp://a:${PASS}@camera.invalid/"
    monkeypatch.setenv("PASS", "a/b#c@")
    assert live_address(address).target == "rtsp://a:a%2Fb%23c%40@camera.invalid/"
    monkeypatch.delenv("PASS")
    with pytest.raises(InputError, match="is not set"):
        live_address(address)


@pytest.mark.parametrize("drift", [-1e-3, 0, 1e-3])
def test_a_cameras_own_times_remove_the_networks_jitter(drift):
    times, taken = FrameTimes(use_own=True), time.monotonic() + np.arange(50_000) / 25
    arrivals = np.maximum.accumulate(taken + np.random.default_rng(0).exponential(0.03, len(taken)))
    stamps = np.array(list(map(times.stamp, arrivals, (taken - taken[0]) * (1 + drift))))
    assert np.diff(stamps)[100:].std() < np.diff(arrivals).std() / 10
    assert np.ptp((stamps - taken)[100:]) < 0.05


@given(st.lists(st.tuples(st.floats(0, 5), st.floats(-1e6, 1e6)), min_size=2, max_size=20))
def test_stamps_rise_and_stay_near_the_arrivals_whatever_the_camera_says(steps):
    times, now = FrameTimes(use_own=True), time.time()
    waits, own = np.array(steps).T
    stamps = np.array(list(map(times.stamp, time.monotonic() + waits.cumsum(), own)))
    assert np.diff(stamps).min() > 0
    assert np.abs(stamps - now - waits.cumsum()).max() < 2
