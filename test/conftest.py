import os
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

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
