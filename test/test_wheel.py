"""What pip installs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_build_holds_every_file_of_the_package_and_its_command_runs(tmp_path, samples):
    source, built = tmp_path / "source", tmp_path / "built"
    leave_out = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "olnt_ros", source / "olnt_ros", ignore=leave_out)
    for name in ("setup.py", "pyproject.toml"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "setup.py", "-q", "build_py", "-d", built], cwd=source, check=True
    )

    def files(folder):
        return {file.relative_to(folder) for file in folder.glob("olnt_ros/**/*.*")}

    assert files(built) == files(source)
    labels = samples / "groundtruth.txt"
    command = [sys.executable, "-m", "olnt_ros.cli", "eval", labels, labels, "--report=r.html"]
    subprocess.run(command, cwd=built, env=os.environ | {"PYTHONPATH": ""}, check=True)
    assert "AUC" in (built / "r.html").read_text()
