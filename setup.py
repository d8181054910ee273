"""The library and the `olnt` command, without ROS. colcon builds from CMakeLists.txt instead."""

from pathlib import Path
from runpy import run_path

from setuptools import find_packages, setup

EVAL = ["trackeval>=1.0"]

setup(
    name="olnt_ros",
    version=run_path(str(Path(__file__).parent / "olnt_ros" / "version.py"))["VERSION"],
    description="Find moving objects in a camera stream and follow each one, on a CPU",
    license="Apache-2.0",
    packages=find_packages(include=["olnt_ros", "olnt_ros.*"]),
    package_data={"olnt_ros.evaluation": ["report.html"]},
    python_requires=">=3.10",
    install_requires=[
        "backports.zstd; python_version < '3.14'",
        "click>=8.0",
        "jinja2>=3.0",
        "matplotlib>=3.5",
        "numba>=0.57,!=0.58.0",  # 0.58.0 accepts NumPy 1.21, then refuses to start with it
        "numpy>=1.21",
        "opencv-python-headless>=4.5",
        "pillow>=9.0",
        "pyyaml>=5.4",
        "rosbags>=0.11.9",
        "scipy>=1.8",
        "threadpoolctl>=3.0",
        "tqdm>=4.57",
    ],
    extras_require={
        "eval": EVAL,
        "test": [*EVAL, "hypothesis", "import-linter", "mypy", "pytest", "ruff", "types-PyYAML"],
    },
    entry_points={"console_scripts": ["olnt = olnt_ros.cli.main:main"]},
)
