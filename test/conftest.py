import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parents[1]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("OLNT_EXAMPLES", "50")),
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def missing():
    """Call with what a test lacks: it is skipped on a user's machine, and fails in CI."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def data(missing):
    """The folder of labelled video and camera bags."""
    folder = Path(os.environ.get("OLNT_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not (folder / "single").is_dir():
        missing(f"no labelled video in {folder}: set OLNT_DATA to its folder")
    return folder.resolve()


@pytest.fixture
def olnt(monkeypatch, capsys, caplog, tmp_path):
    """Runs the command in this process, in `tmp_path`, and checks its exit status."""
    from olnt_ros.cli.main import main

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["olnt", *map(str, arguments)])
        caplog.clear()
        with mock.patch("signal.signal"), pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        assert stop.value.code == status, err
        assert status == 0 or len(err.splitlines()) == 1
        return SimpleNamespace(out=out, err=err, warnings=caplog.text)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "unraisablehook", sys.unraisablehook)
    with mock.patch.dict(os.environ):
        yield run


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """One rendered scene as a video, a folder of images and a bag, with its labels."""
    from recordings import write_samples

    return write_samples(tmp_path_factory.mktemp("samples"))


@pytest.fixture
def start(tmp_path):
    """Starts the command as a process, in `tmp_path`."""
    processes = []

    def launch(*arguments, flags=(), **environment):
        path = os.pathsep.join([str(ROOT), os.environ.get("PYTHONPATH", "")])
        process = subprocess.Popen(
            [sys.executable, *flags, "-m", "olnt_ros.cli", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": path} | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        limit = threading.Timer(300, process.kill)  # only a failing test waits this long
        limit.start()
        processes.append((process, limit))
        return process

    yield launch
    for process, limit in processes:
        limit.cancel()
        process.kill()
        process.communicate()


@pytest.fixture(scope="session")
def need(missing):
    """Call with the programs that a test runs."""

    def check(*programs):
        for program in programs:
            if not shutil.which(program):
                missing(f"this test runs {program}, which is not on the PATH")

    return check


@pytest.fixture
def mjpeg():
    from cameras import MjpegCamera, swaying_object

    camera = MjpegCamera(swaying_object())
    yield camera
    camera.close()


@pytest.fixture
def rtsp(need, tmp_path_factory):
    from cameras import RtspCamera, swaying_object

    need("mediamtx", "ffmpeg")
    camera = RtspCamera(swaying_object(), tmp_path_factory.mktemp("rtsp"))
    yield camera
    camera.close()


@pytest.fixture(scope="session")
def webcam(need, tmp_path_factory):
    """The environment in which a process finds webcam 63."""
    need("cc")
    library = tmp_path_factory.mktemp("webcam") / "webcam.so"
    source = ROOT / "test" / "webcam.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    return {"LD_PRELOAD": str(library)}
