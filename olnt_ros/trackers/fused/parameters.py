"""Everything that is tuned in the fused tracker. `benchmarks/run tune` fits it.

Times are seconds, and distances are object sizes. A rate is the weight of one new frame at 30
frames a second.
"""

from dataclasses import dataclass

from olnt_ros.trackers.fused.confidence import ContinuityCues, IdentityCues

# The weights of the confidence, in log-odds.
CONTINUITY = ContinuityCues(
    constant=1.5,
    quality=0.35,
    peak=6.5,
    lead=3.0,
    misfit=-3.0,
    outside=-6.6,
    neighbour=-2.5,
)
IDENTITY = IdentityCues(
    constant=-4.2,
    fresh=-0.8,
    peak=1.6,
    lead=1.6,
    colour=5.2,
    similarity=4.9,
    misfit=-3.0,
    stranger=-5.5,
    crowd=-1.6,
    ambiguity=-3.5,
    distance=-1.2,
    left=-1.2,
    background=-16.0,
)


@dataclass(frozen=True)
class Parameters:
    # The motion model: how far from its prediction the object may be.
    min_spread: float = 0.155
    spread_per_error: float = 3.0  # times the recent error of the predictions
    spread_per_second: float = 2.0  # while the object is unseen
    coasting_time: float = 0.49  # over which a hidden object is taken to slow down

    # The search window, and the choice of a place in it.
    object_cells: float = 10.7  # along a side of the object
    min_cell_pixels: float = 2.4  # a tiny object gets fewer cells, and so a wider window
    posterior_weight: float = 2.0  # of the posterior's response, beside the filter's
    jump_cost: float = 0.29  # for leaving the spread
    distance_cost: float = 0.18  # for each squared object size from the prediction
    distractor_peak: float = 0.84  # the share of the object's peak that makes a distractor

    # The appearance model.
    filter_support: float = 1.0  # relative to the object's sides
    filter_penalty: float = 0.42  # ADMM's μ, for each cell
    variance_weight: float = 1.8  # how much the filter avoids what keeps changing
    filter_rate: float = 0.016
    train_after: float = 0.11  # the share of new samples at which the filter is solved again
    template_support: float = 1.2
    template_rate: float = 0.0225
    anchor: float = 0.3  # the first view's weight beside each new one, against drift
    first_view_weight: float = 4.7  # in views: only the first one's box is certain

    # OLNT's posterior.
    core: float = 0.28  # the width of the bell that sums it over the object
    surround_weight: float = 0.68
    ring_gap: float = 1.29  # the background is learned from this many sides outwards
    colour_rate: float = 0.0345
    replay: float = 0.28  # how often the first view is learned again
    histogram_share: float = 0.3  # beside the network's

    # Alignment: the share of each Gauss–Newton step that is taken.
    shift_gain: float = 0.48
    scale_gain: float = 0.8
    aspect_gain: float = 0.27
    turn_gain: float = 0.45
    good_fit: float = 0.67  # the correlation at which a template is fully trusted
    first_view_share: float = 0.37  # of the step, where the first template fits well
    turn_return: float = 0.02  # errors in the angle add up, so it eases back to upright

    # The fast path.
    fast_frames: int = 3  # in a row
    fast_slack: float = 0.1  # how far the correlation may fall below that of the last full look
    fast_step: float = 0.076  # the template's step is only right within about a cell

    # The quality of a match: the weight of each cue, and what each level allows.
    by_correlation: float = 8.1
    by_usual_correlation: float = 3.8
    by_colour: float = 1.9
    by_peak: float = 1.9
    by_lead: float = 5.3
    by_distance: float = 3.5
    follow_quality: float = -0.6  # below it the object is coasted
    good_quality: float = 2.0  # above it the camera is not checked, and the fast path opens
    full_pace_quality: float = 5.0  # a weaker match is learned more slowly

    # The confidence: how fast it follows the identity, and the level that each step takes.
    rise_time: float = 0.35
    fall_time: float = 2.5
    visible: float = 0.65  # to report the object as tracked
    sure: float = 0.75  # to learn its identity and stop searching
    suspect: float = 0.4  # an identity below it starts the search, however sure the track is
    switch: float = 0.15  # to follow a candidate from the search, which is not yet to report it
    near_miss: float = 0.02  # to look at a candidate again, at a corrected size

    # The search.
    distance_fade: float = 2.1  # a second: how fast distance from the last place stops counting
    widening: float = 12.0  # of the searched region, each second
    place_say: float = 0.16  # beside the signature, when the object is compared with a stranger
    probation_time: float = 1.0  # at most, before the look of an object taken back is learned
    template_say: float = 0.4  # beside the signature, when candidates are compared
    search_interval: int = 2  # frames, while something doubtful is followed
    survey_time: float = 0.6  # between looks for strangers, while the object is held
    checkpoint_time: float = 0.5  # that a model must stay sure before the search relies on it

    continuity: ContinuityCues = CONTINUITY
    identity: IdentityCues = IDENTITY
