"""The kernels' cache (field case R8). Each start is a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

FILES = {
    "constants": "GAIN = 2\n",
    "unrelated": "def text():\n    return 'a'\n",
    "inner": """
from olnt_ros.jit import kernel
from toy.constants import GAIN

@kernel
def scale(x):
    return GAIN * x
""",
    "outer": """
from olnt_ros.jit import kernel
from toy import unrelated
from toy.inner import scale

@kernel
def answer(x):
    return scale(x) + 1
""",
}
START = "from toy.outer import answer; print(answer(10), bool(answer.stats.cache_hits))"
# Files can be made but not written, as on a full disk.
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)); "


@pytest.fixture
def toy(tmp_path):
    (tmp_path / "toy").mkdir()
    for name, text in FILES.items():
        (tmp_path / "toy" / f"{name}.py").write_text(text)
    return tmp_path / "toy"


def start(toy, first=""):
    """The answer, and whether it came from the cache."""
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
    environment.pop("NUMBA_CACHE_DIR", None)
    command = [sys.executable, "-B", "-c", first + START]
    return subprocess.check_output(command, cwd=toy.parent, env=environment, text=True).strip()


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_the_current_code_runs_and_only_what_changed_is_compiled(toy):
    assert start(toy) == "21 False"
    edit(toy / "unrelated.py", "'a'", "'b'")
    assert start(toy) == "21 True"
    edit(toy / "constants.py", "2", "3")
    assert start(toy) == "31 False"
    edit(toy / "inner.py", "GAIN * x", "GAIN * x * x")
    assert start(toy) == "301 False"


def test_damaged_files_and_a_full_disk_stop_no_start(toy):
    assert start(toy) == "21 False"
    (index,), (code,) = toy.rglob("outer.*.nbi"), toy.rglob("inner.*.nbc")
    index.write_bytes(b"")
    code.write_bytes(code.read_bytes()[:100])
    assert start(toy, FULL_DISK) == "21 False"
    assert start(toy) == "21 False"
    assert start(toy) == "21 True"
