"""Starting and stopping (field cases R1 and R2)."""

import os
import re
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from ros_harness import PROGRAMS
from ros_scene import Rig, image_at
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

import olnt_ros
from olnt_ros.io.sources import open_source

SIGNALS = [signal.SIGINT, signal.SIGTERM]


def catches_sigterm(program):
    """True from the first lines of our code on."""
    status = Path(f"/proc/{program.process.pid}/status").read_text()
    return int(status.partition("SigCgt:")[2].split()[0], 16) >> (signal.SIGTERM - 1) & 1


def shared_segments(program):
    """The large files in /dev/shm that it has made: their owner holds a lock beside each."""
    opened = []
    for descriptor in Path(f"/proc/{program.process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            opened.append(descriptor.readlink())
    locks = [str(path) for path in opened if re.fullmatch(r"fast\w+_[0-9a-f]{16}_el", path.name)]
    return [Path(lock.removesuffix("_el")) for lock in locks]


def test_a_read_only_install_with_no_home_compiles_before_its_first_frame(ros):
    install, compiled = ros.folder / "install", shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(olnt_ros.__file__).parent, install / "olnt_ros", ignore=compiled)
    for path in [install, *install.rglob("*")]:
        path.chmod(path.stat().st_mode & 0o555)
    environment = {
        **{k: v for k, v in os.environ.items() if not k.startswith(("NUMBA_", "XDG_", "ROS_LOG"))},
        "HOME": str(install),
        "PYTHONPATH": f"{install}:{os.environ['PYTHONPATH']}",
    }
    # Root writes anywhere, unless it gives up that right.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    detections = ros.listen(Detection2DArray, "detections")
    program = ros.start("detector", prefix=unprivileged, env=environment)
    camera = ros.publisher(Image, "image", readers=1)
    ros.ready("detector", "image", "detections")
    camera.publish(image_at(0))
    ros.wait(lambda: detections)
    assert "the first start compiles" in program.output
    assert not list(install.rglob("__pycache__"))


@pytest.mark.parametrize("number", SIGNALS)
def test_a_signal_during_the_imports_ends_it_quietly(ros, number):
    program = ros.start("tracker")
    ros.wait(lambda: catches_sigterm(program))
    assert program.stop(number) == 0


@pytest.mark.parametrize("number", SIGNALS)
def test_a_signal_does_not_wait_for_the_compiler(ros, number):
    cold = {**os.environ, "NUMBA_CACHE_DIR": str(ros.folder / "cache")}
    program = ros.start("detector_and_tracker", env=cold)
    ros.wait(lambda: "preparing" in program.output)
    segments = shared_segments(program)
    assert program.stop(number) == 0
    assert program.output.count("watching") < 2
    assert segments and not any(segment.exists() for segment in segments)


@pytest.mark.parametrize("number", SIGNALS)
def test_a_signal_among_frames_ends_it_quietly_and_it_leaves_the_graph(ros, number):
    rig = Rig(ros)
    rig.start_following()
    for index in range(1, 10):
        rig.camera.publish(image_at(index))
    segments = shared_segments(rig.program)
    assert rig.program.stop(number) == 0
    ros.wait(lambda: not rig.camera.get_subscription_count())
    assert segments and not any(segment.exists() for segment in segments)


@pytest.mark.parametrize("number", SIGNALS)
def test_the_files_of_an_interrupted_replay_stay_readable(ros, number):
    video, out = ros.folder / "annotated.mp4", ros.folder / "tracks.txt"
    images = ros.listen(Image, "image")
    ros.start("detector_and_tracker")
    camera = ros.start("camera", video=video, out=out, rate=0.1)
    ros.wait(lambda: len(images) >= 3)
    assert camera.stop(number) == 0
    assert 2 <= len(list(open_source(video))) < 150
    assert out.is_file()


def test_a_missing_package_names_the_recipe(ros):
    without_numba = "import runpy, sys; sys.modules['numba'] = None; runpy.run_path(sys.argv.pop())"
    program = ros.run(sys.executable, "-c", without_numba, PROGRAMS / "tracker")
    assert program.finish() == 1
    (line,) = program.output.splitlines()
    assert "no module 'numba'" in line
    assert "docs/install.md" in line
