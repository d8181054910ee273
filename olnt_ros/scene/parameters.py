"""The numbers that were chosen on labelled video. `benchmarks/multi.py --variants` judges them.

Times are seconds. Lengths are in the object's own size, so one set serves any resolution.
Evidence is a natural logarithm of odds.
"""

from dataclasses import astuple, dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Parameters:
    # The motion model. Each drift is a standard deviation after one second.
    least_agility: float = 0.08  # the variance that velocity gains in a second; it adapts upwards
    position_drift: float = 0.043  # twice this for a blob, as with `growth_drift`
    scale_drift: float = 0.055  # of both sides together
    side_drift: float = 0.083  # of each by itself
    growth_drift: float = 0.1  # of the rate at which the scale changes
    approach_agility: float = 10.0  # what speed and growth together add to the agility
    coasting_memory: float = 4.8  # an unmeasured velocity fades, since objects turn and stop
    camera_error: float = 0.12  # the share of the camera's shift that an object may not follow

    # Pixel ownership.
    colour_tolerance: float = 22.0  # the BGR distance at which two colours agree by half
    template_memory: float = 0.83
    prior_weight: float = 0.06  # of the prediction, against the pixels
    placement_noise: float = 0.04
    detected_noise: float = 1.5  # a factor on that beside a detection,
    unbacked_noise: float = 3.3  # or this one with no foreground as well
    least_visible: float = 0.3  # the share of an object that must show
    least_likeness: float = 0.7  # of the usual agreement, with no foreground to back it

    # Association.
    match_evidence: float = 0.9  # for a box that lies where an object may be to within its size
    placement_drift: float = 0.18  # how far the pixels may carry an undetected object astray
    size_spread: float = 0.093
    size_slack: float = 0.06  # the variance that log size gains in a second undetected
    visible_weight: float = 3.0
    score_weight: float = 0.44
    identity_weight: float = 15.0
    identity_level: float = 0.71  # the similarity that says nothing either way
    absence_evidence: float = 1.0  # against a match for each second hidden, if the camera moves
    newcomer_bid: float = 1.6  # the most evidence that a tentative object can have for a detection

    # Existence.
    birth_evidence: float = 3.0
    confirmation: float = 1.5
    most_evidence: float = 11.0
    hit_rate: float = 0.3
    score_slope: float = 5.4  # the evidence lost for each unit of log odds below the usual score
    cover_evidence: float = 2.0  # against a new or weak box that lies in other tracks
    miss_evidence: float = 4.4
    supported_miss: float = 0.085  # the share of a miss that counts while the foreground shows it,
    covered_miss: float = 0.38  # or while other tracks cover it
    lost_evidence: float = 3.0  # against an object, at which it is no longer followed
    coasting: float = 0.12  # for which a hidden object keeps its place,
    covered_coasting: float = 0.67  # or while objects in sight cover it

    # Motion blobs.
    blob_noise: float = 0.08  # of each side,
    shared_noise: float = 1.6  # and a factor on that in a blob with others
    blob_drift: float = 0.17  # in place of `side_drift`
    usual_noise: float = 0.37  # of the scene's usual size, as a measurement
    growth_tolerance: float = 0.16  # how far a side may move out before it is doubted,
    shrink_tolerance: float = 0.075  # and in
    blob_hit: float = 1.7
    blob_miss: float = 1.1
    hidden_miss: float = 0.18  # in place of `covered_miss`
    blob_coasting: float = 2.0  # in place of `covered_coasting`
    least_travel: float = 0.15
    one_object: float = 1.4  # the most that one object fills, against its usual area
    piece: float = 0.36  # of a neighbour's filled area
    proven: float = 0.55  # the time alone after which a track counts as an object of its own

    @cached_property
    def record(self) -> Any:
        """The same values in a form that a kernel takes."""
        return np.array(astuple(self), [(field.name, float) for field in fields(self)])[()]
