"""What each installed program does first, before any slow import."""

import gc
import os
import signal
import sys
from importlib import import_module
from pathlib import Path

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def start() -> None:
    """Run the program that this process is named after."""
    name = Path(sys.argv[0]).name
    if name != "olnt":
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: os._exit(0))  # nothing is open yet
    # Our matrices are small, and BLAS's idle threads would spin on cores that the robot needs.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    try:
        gc.disable()  # imports leave no garbage, and looking for it takes a fifth of their time
        program = import_module("olnt_ros.cli.main" if name == "olnt" else f"olnt_ros.nodes.{name}")
        gc.freeze()
        gc.enable()
        program.main()
    except ModuleNotFoundError as error:
        sys.exit(
            f"{name}: {sys.executable} has no module {error.name!r}: "
            'follow "With ROS 2" in the docs/install.md of olnt_ros'
        )
