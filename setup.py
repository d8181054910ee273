"""The library and the `olnt` command, without ROS. colcon builds from CMakeLists.txt instead."""

from pathlib import Path
from runpy import run_path

from setuptools import find_packages, setup

EVAL = ["trackeval>=1.0,<2"]

setup(
    name="olnt_ros",
    version=run_path(str(Path(__file__).parent / "olnt_ros" / "version.py"))["VERSION"],
    description="Find moving objects in a camera stream and follow each one, on a CPU",
    license="Apache-2.0",
    packages=find_packages(include=["olnt_ros", "olnt_ros.*"]),
    package_data={"olnt_ros.evaluation": ["report.html"]},
    python_requires=">=3.10",
    # An upper bound marks a library whose finer behaviour we rely on. Raise it once the tests pass.
    install_requires=[
        "av>=10,<20",
        "backports.zstd; python_version < '3.14'",
        "click>=8.0,<9",
        "jinja2>=3.0",
        "matplotlib>=3.5",
        "mcap>=1.2,<2",
        "numba>=0.57,!=0.58.0,<0.69",  # 0.58.0 accepts NumPy 1.21, then refuses to start with it
        "numpy>=1.21,<3",
        "opencv-python-headless>=4.5,<6",
        "pillow>=9.0",
        "pyyaml>=5.4",
        "rosbags>=0.11.9,<0.12",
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
