"""Everything that is tuned in the fused tracker. `benchmarks/run tune` fits it.

Times are seconds, and distances are object sizes. A rate is the weight of one new frame at 30
frames a second.
"""

from dataclasses import dataclass

from olnt_ros.trackers.fused.confidence import ContinuityCues, IdentityCues

# The weights of the confidence, in log-odds.
CONTINUITY = ContinuityCues(
    constant=2.03,
    quality=0.44,
    peak=6.33,
    lead=2.28,
    misfit=-3.0,
    outside=-7.84,
    neighbour=-2.75,
)
IDENTITY = IdentityCues(
    constant=-3.53,
    fresh=-1.33,
    peak=1.02,
    lead=2.31,
    colour=2.98,
    similarity=4.94,
    misfit=-3.0,
    stranger=-4.95,
    crowd=-2.71,
    ambiguity=-4.46,
    distance=-0.77,
    left=-0.75,
    background=-17.92,
)


@dataclass(frozen=True)
class Parameters:
    # The motion model: how far from its prediction the object may be.
    min_spread: float = 0.142
    spread_per_error: float = 2.86  # times the recent error of the predictions
    spread_per_second: float = 1.76  # while the object is unseen
    coasting_time: float = 0.49  # over which a hidden object is taken to slow down

    # The search window, and the choice of a place in it.
    object_cells: float = 10.7  # along a side of the object
    min_cell_pixels: float = 2.38  # a tiny object gets fewer cells, and so a wider window
    posterior_weight: float = 1.94  # of the posterior's response, beside the filter's
    jump_cost: float = 0.29  # for leaving the spread
    distance_cost: float = 0.174  # for each squared object size from the prediction
    distractor_peak: float = 0.853  # the share of the object's peak that makes a distractor

    # The appearance model.
    filter_support: float = 1.0  # relative to the object's sides
    filter_penalty: float = 0.402  # ADMM's μ, for each cell
    variance_weight: float = 1.89  # how much the filter avoids what keeps changing
    filter_rate: float = 0.0174
    train_after: float = 0.0917  # the share of new samples at which the filter is solved again
    template_support: float = 1.2
    template_rate: float = 0.0238
    anchor: float = 0.265  # the first view's weight beside each new one, against drift
    first_view_weight: float = 4.79  # in views: only the first one's box is certain

    # OLNT's posterior.
    core: float = 0.277  # the width of the bell that sums it over the object
    surround_weight: float = 0.645
    ring_gap: float = 1.26  # the background is learned from this many sides outwards
    colour_rate: float = 0.0332
    replay: float = 0.276  # how often the first view is learned again
    histogram_share: float = 0.317  # beside the network's

    # Alignment: the share of each Gauss–Newton step that is taken.
    shift_gain: float = 0.482
    scale_gain: float = 0.796
    aspect_gain: float = 0.256
    turn_gain: float = 0.558
    good_fit: float = 0.655  # the correlation at which a template is fully trusted
    first_view_share: float = 0.338  # of the step, where the first template fits well
    turn_return: float = 0.0158  # errors in the angle add up, so it eases back to upright

    # The fast path.
    fast_frames: int = 3  # in a row
    fast_slack: float = 0.0853  # how far the correlation may fall below that of the last full look
    fast_step: float = 0.0771  # the template's step is only right within about a cell

    # The quality of a match: the weight of each cue, and what each level allows.
    by_correlation: float = 8.12
    by_usual_correlation: float = 3.65
    by_colour: float = 1.99
    by_peak: float = 2.03
    by_lead: float = 5.61
    by_distance: float = 3.49
    follow_quality: float = -0.839  # below it the object is coasted
    good_quality: float = 2.01  # above it the camera is not checked, and the fast path opens
    full_pace_quality: float = 4.28  # a weaker match is learned more slowly

    # The confidence: how fast it follows the identity, and the level that each step takes.
    rise_time: float = 0.346
    fall_time: float = 2.6
    visible: float = 0.74  # to report the object as tracked
    sure: float = 0.78  # to learn its identity and stop searching
    suspect: float = 0.4  # an identity below it starts the search, however sure the track is
    switch: float = 0.104  # to follow a candidate from the search, which is not yet to report it
    near_miss: float = 0.0179  # to look at a candidate again, at a corrected size

    # The search.
    distance_fade: float = 1.94  # a second: how fast distance from the last place stops counting
    widening: float = 12.0  # of the searched region, each second
    place_say: float = 0.165  # beside the signature, when the object is compared with a stranger
    probation_time: float = 1.04  # at most, before the look of an object taken back is learned
    template_say: float = 0.432  # beside the signature, when candidates are compared
    search_interval: int = 2  # frames, while something doubtful is followed
    survey_time: float = 0.59  # between looks for strangers, while the object is held
    checkpoint_time: float = 0.592  # that a model must stay sure before the search relies on it

    continuity: ContinuityCues = CONTINUITY
    identity: IdentityCues = IDENTITY
