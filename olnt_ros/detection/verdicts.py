"""Which blobs are mobile objects, and what the reference image may learn from the others."""

from typing import NamedTuple

import numpy as np

from olnt_ros.detection.history import Facts
from olnt_ros.detection.reference import ABSORB, BACKGROUND, KEEP, RESTLESS
from olnt_ros.detection.regions import Flags, Integers
from olnt_ros.frames import Frame
from olnt_ros.settings.detector import DetectorSettings

_SMALL = 0.015  # of the image's diagonal
_RESTLESS_SECONDS = 1.0


class Verdicts(NamedTuple):
    """One value for each blob."""

    lessons: Frame
    real: Flags
    """It may be an object, or a piece of one."""
    mobile: Flags
    """It is evidence enough of an object by itself."""


def judge(facts: Facts, areas: Integers, diagonal: float, settings: DetectorSettings) -> Verdicts:
    stayed = ~facts.travelled
    large = areas >= (_SMALL * diagonal) ** 2
    faint = (facts.strength < np.where(stayed, 2.0, 1.5)) | (areas < 3)
    # A stopped object has its outline in the frame; a ghost has it in the reference image.
    ghost = (facts.outline < 0.45) & (facts.still > 0.6)
    # The paper merges still blobs into the background; one that came here is spared.
    unproven = stayed | (facts.guessed > 0.5) | (facts.outline < 0.55)
    settled = (unproven & (facts.idle > 0.8)) | (facts.covered_for > settings.absorb_after)
    # The paper's persistent change: leaves, water or a screen keep changing and get nowhere.
    restless = ((stayed & (facts.age > _RESTLESS_SECONDS)) | ~large) & (facts.guessed < 0.1)

    lessons = np.full(len(areas), KEEP, np.uint8)
    lessons[restless & (facts.still < 0.9)] = RESTLESS
    lessons[faint & stayed] = BACKGROUND
    lessons[ghost | settled] = ABSORB
    real = ~(ghost | faint) & (facts.outline > 0.33)
    plain_to_see = facts.strength > np.where(large, 3.0, 6.0)
    big_enough = areas >= (settings.min_size * diagonal) ** 2
    return Verdicts(lessons, real, real & big_enough & (facts.travelled | plain_to_see))
