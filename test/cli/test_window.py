"""`--pick` and `--show`, on a virtual screen with a real mouse pointer and keyboard."""

import shlex
import subprocess
import time
from contextlib import suppress

import numpy as np
import pytest
from cameras import wait_for
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageGrab
from recordings import FRAMES

from olnt_ros.cli.picked import BOX, FLOOR, LINE, ZONE, PickedShapes, Shape
from olnt_ros.drawing import track_colour
from olnt_ros.errors import InputError
from olnt_ros.io.labels.boxes import read_labels
from olnt_ros.settings.overrides import parse_assignments
from olnt_ros.settings.site import SiteSettings

ZOOM = 2  # of a 320x240 picture


class Screen:
    """With no window manager, a window lies at the top left and has the keys under the pointer."""

    def __init__(self, display):
        self.display = display

    def do(self, commands):
        """A pause follows each step, as with a person."""
        for command in commands.split(";"):
            words = ["xdotool", *shlex.split(command)]
            subprocess.run(["env", f"DISPLAY={self.display}", *words], check=True)
            time.sleep(0.1)

    def click(self, x, y):
        self.do(f"mousemove {ZOOM * x} {ZOOM * y} click 1")

    def drag(self, x, y, to_x, to_y):
        self.do(f"mousemove {ZOOM * x} {ZOOM * y} mousedown 1")
        self.do(f"mousemove {ZOOM * to_x} {ZOOM * to_y} mouseup 1")

    def pixels(self):
        return np.asarray(ImageGrab.grab(xdisplay=self.display))[:480, :640, ::-1]

    def wait_for_picture(self):
        wait_for(lambda: 100 < self.pixels().mean() < 150)  # of the rendered ground
        self.do("mousemove 5 5")

    def shows(self, colour):
        return (self.pixels() == colour).all(axis=2).sum() > 100


@pytest.fixture
def screen(need, missing):
    need("Xvfb", "xdotool")
    try:
        import tkinter  # noqa: F401
    except ImportError:
        missing("this Python has no tkinter")
    options = "-displayfd 1 -screen 0 1280x1024x24 -nolisten tcp -noreset"
    with subprocess.Popen(["Xvfb", *options.split()], stdout=subprocess.PIPE, text=True) as server:
        yield Screen(":" + server.stdout.readline().strip())
        server.terminate()


def test_the_printed_options_repeat_what_was_picked(start, screen, samples, tmp_path):
    command = ["track", samples / "frames", "--start=40", "--end=60"]
    process = start(*command, "--pick", "--table=a.csv", "--events=e.csv", DISPLAY=screen.display)
    screen.wait_for_picture()
    screen.drag(10, 10, 60, 60)
    screen.do("key u")
    screen.drag(150, 100, 110, 50)  # from bottom right to top left
    screen.do("key l")
    screen.drag(160, 0, 160, 180)
    screen.do('type "bob\'s door"; key Return; key z')
    for corner in [(32, 24), (96, 24), (96, 120), (32, 24)]:
        screen.click(*corner)
    screen.do("key Return; key f")
    floor = {(32, 216): "0,0", (288, 216): "4,0", (288, 48): "4,3", (32, 48): "0 3"}
    for point, metres in floor.items():
        screen.click(*point)
        screen.do(f"type '{metres}'; key Return")
        screen.do("key Return")  # refused, until there are four
    err = process.communicate()[1]
    assert process.returncode == 0, err
    options = shlex.split(err.partition("replace --pick with: ")[2].splitlines()[0])
    assert options[1::2] == [
        "110,50,40,50",
        "lines=bob's door: 0.5,0 0.5,0.75",
        "zones=zone1: 0.1,0.1 0.3,0.1 0.3,0.5",
        "floor_points=0.1,0.9=0,0; 0.9,0.9=4,0; 0.9,0.2=4,3; 0.1,0.2=0,3",
    ]
    assert start(*command, *options, "--table=b.csv").wait() == 0
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()
    assert read_labels(tmp_path / "tracks.txt").frames[0] == 40


def test_leaving_the_picker_writes_nothing(start, screen, samples, tmp_path):
    process = start("track", samples / "frames", "--pick", DISPLAY=screen.display)
    screen.wait_for_picture()
    screen.do("key Escape")
    assert (process.wait(), list(tmp_path.iterdir())) == (130, [])


def test_a_live_camera_is_picked_on_and_shown_until_q(start, screen, mjpeg, tmp_path):
    process = start("track", mjpeg.address, "--pick", "--show", DISPLAY=screen.display)
    screen.wait_for_picture()
    first = screen.pixels()
    wait_for(lambda: (screen.pixels() != first).any())  # it plays until the first click
    screen.drag(58, 100, 102, 148)
    screen.do("key Return")
    wait_for(lambda: screen.shows(track_colour(1)))
    mjpeg.cut()
    screen.do("mousemove 9 9; key q")
    assert process.wait() == 0
    assert read_labels(tmp_path / "tracks.txt").frames[0] > 1


def test_a_shown_recording_pauses_and_gives_the_same_tracks(start, screen, samples, tmp_path):
    command = ["track", samples / "frames", "--box=9,9,40,40", "--fps=20"]
    process = start(*command, "--show", DISPLAY=screen.display)
    wait_for(lambda: screen.shows(track_colour(1)))
    screen.do("mousemove 5 5 key space")
    time.sleep(FRAMES / 20)
    assert process.poll() is None
    screen.do("key space")
    assert process.wait() == start(*command, "--out=unseen.txt").wait() == 0
    assert (tmp_path / "tracks.txt").read_text() == (tmp_path / "unseen.txt").read_text()


@pytest.mark.parametrize("option", ["--pick", "--show"])
def test_with_no_screen_one_line_says_so(start, samples, tmp_path, option):
    process = start("track", samples / "frames", option, DISPLAY="")
    (line,) = process.communicate()[1].splitlines()
    assert (process.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "need a screen" in line or "need Python's tkinter" in line


POINTS = st.tuples(st.floats(0, 1), st.floats(0, 1))
NAMES = st.text("ab ;:='$-", max_size=3).map(str.strip)
SHAPES = (
    st.builds(Shape, st.sampled_from([BOX, LINE]), st.tuples(POINTS, POINTS), NAMES)
    | st.builds(Shape, st.just(ZONE), st.lists(POINTS, min_size=3, max_size=5).map(tuple), NAMES)
    | st.builds(Shape, st.just(FLOOR), st.tuples(POINTS), NAMES)
)


@given(st.lists(SHAPES, max_size=6))
def test_whatever_the_picker_takes_the_command_takes(shapes):
    picked = PickedShapes(SiteSettings(lines="door: 0.5,0 0.5,1"))
    for shape in shapes:
        with suppress(InputError):
            picked.add(shape, (320, 240))
    words = shlex.split(picked.options((320, 240)))
    assigned = parse_assignments(v for name, v in zip(words[::2], words[1::2]) if name == "--set")
    again = PickedShapes(SiteSettings(lines="door: 0.5,0 0.5,1").changed(assigned))
    assert sorted(map(str, again.shapes)) == sorted(str(s) for s in picked.shapes if s.kind != BOX)
