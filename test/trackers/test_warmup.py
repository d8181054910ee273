import subprocess
import sys
from pathlib import Path

import pytest

# In a process of its own, where no other test has run the kernels.
SCRIPT = """
import sys
import numpy as np
from numba.core.dispatcher import Dispatcher
from olnt_ros import Box, create_tracker, synthetic
from olnt_ros.maps import PlacedMap
from olnt_ros.trackers.warmup import warm_up

def loaded():
    modules = [module for name, module in sys.modules.items() if name.startswith("olnt_ros")]
    kernels = [k for module in modules for k in vars(module).values() if isinstance(k, Dispatcher)]
    return {(kernel.__name__, types) for kernel in kernels for types in kernel.signatures}

warm_up(sys.argv[1])
before = loaded()
frames, boxes = zip(*synthetic.crossing_scene(60))
mask = PlacedMap(np.ones((24, 32), np.uint8), Box(0, 0, 640, 480))
for box in (boxes[20][0], boxes[20][0].grown(0.4)):
    tracker = create_tracker(sys.argv[1], frames[20], box, mask=mask)
    for frame in frames[21:] + frames[:20]:
        tracker.update(frame[..., 0])
    tracker.locate(frames[20], None, mask, box)
    tracker.correct(Box(100, 100, 40, 80))
    tracker.learn(frames[20], mask)
    tracker.map_around(frames[20], box)
    tracker.probability_map()
assert before and loaded() == before, loaded() - before
"""


@pytest.mark.parametrize("name", ["fused", "olnt", "validation"])
def test_no_kernel_is_left_for_later(name):
    command = [sys.executable, "-c", SCRIPT, name]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True)
