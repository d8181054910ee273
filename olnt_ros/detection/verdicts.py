"""Which blobs are mobile objects, and what the reference image may learn from the others."""

from typing import NamedTuple

import numpy as np

from olnt_ros.detection.history import IDLE_SECONDS, Facts
from olnt_ros.detection.reference import ABSORB, BACKGROUND, KEEP, RESTLESS
from olnt_ros.detection.regions import Flags, Integers
from olnt_ros.frames import Frame
from olnt_ros.settings.detector import DetectorSettings

_SMALL = 0.015  # of the image's diagonal
_BRIEF_SECONDS = 0.25
_RESTLESS_SECONDS = 1.0
_GUESS_SECONDS = 15.0  # for which what was erased from the reference may stir in its place


class Verdicts(NamedTuple):
    """One value for each blob."""

    lessons: Frame
    real: Flags
    """It may be an object, or a piece of one."""
    mobile: Flags
    """It is evidence enough of an object by itself."""


def judge(facts: Facts, areas: Integers, diagonal: float, settings: DetectorSettings) -> Verdicts:
    stayed = ~facts.travelled
    sizes = np.sqrt(areas) / diagonal
    large = sizes >= _SMALL
    faint = (facts.strength < np.where(stayed, 2.0, 1.5)) | (areas < 3)
    # A stopped object has its outline in the frame; a ghost has it in the reference image.
    ghost = (facts.outline < np.where(large, 0.45, 0.55)) & (facts.still > 0.6)
    # The paper merges still blobs into the background; one that came here is spared.
    guessed = facts.guessed > 0.5
    unproven = stayed | guessed | (facts.outline < 0.55)
    overdue = guessed & (facts.covered_for > _GUESS_SECONDS)
    overdue |= facts.covered_for > settings.absorb_after
    settled = (unproven & (facts.idle > 0.8)) | overdue
    # The paper's persistent change: leaves, water or a screen keep changing and get nowhere.
    patience = np.where(facts.distinct & (facts.still > 0.3), IDLE_SECONDS, _RESTLESS_SECONDS)
    restless = stayed & (facts.confined_for > patience) & (facts.guessed < 0.1)

    lessons = np.full(len(areas), KEEP, np.uint8)
    lessons[restless & (facts.still < 0.9)] = RESTLESS
    lessons[faint & stayed] = BACKGROUND
    lessons[ghost | settled] = ABSORB
    real = ~(ghost | faint) & (facts.outline > 0.33)
    # The larger a blob, the less contrast it needs. Leaves and shadows shed specks.
    speck = (facts.noisy > 0.2) & ~large
    needed = np.interp(sizes, (_SMALL / 2, _SMALL, 0.1), (6.0, 3.0, 2.0)) * (1 + speck)
    plain_to_see = facts.strength > needed
    quiet = (facts.noisy < 0.5) & ~speck & (facts.age >= _BRIEF_SECONDS) & (areas >= 8)
    followed = facts.travelled & (quiet | (sizes >= 3 * _SMALL))
    big_enough = sizes >= settings.min_size
    return Verdicts(lessons, real, real & big_enough & (followed | plain_to_see))
