"""The scene's part of the accuracy gate: each clip by itself, as a mean over variants."""

import numpy as np

from benchmarks.scene_clips import FROM_MOTION, WITH_DETECTIONS, Clip, scores
from olnt_ros.threads import limit_threads

VARIANTS = ("plain", "reversed", "half rate")


def scene_scores() -> dict[str, float]:
    limit_threads(1)
    result = {}
    for name in dict.fromkeys((*WITH_DETECTIONS, *FROM_MOTION)):
        clip = Clip.load(name)
        for kind, names, title in (
            ("all", WITH_DETECTIONS, "det.txt"),
            ("motion", FROM_MOTION, "motion"),
        ):
            if name in names:
                runs = [scores(clip.variant(variant), kind) for variant in VARIANTS]
                hota, mota = np.mean([(run.hota, run.mota) for run in runs], axis=0).tolist()
                result |= {
                    f"HOTA of {name} from {title}": hota,
                    f"MOTA of {name} from {title}": mota,
                }
    return result
