"""Carries objects into a frame, each through its own tracker, and lets them learn from it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.clock import blend_rate
from olnt_ros.maps import Owner, PlacedMap
from olnt_ros.scene.history import Moment
from olnt_ros.scene.pairs import between, clusters
from olnt_ros.scene.sharing import Claimant, Share, share_pixels
from olnt_ros.scene.target import COVER, Target
from olnt_ros.trackers import Estimate, State

# Shares of an object.
KNOWN = 0.9  # over a known background, for the foreground to say where it is
LEAST_MOVING = 0.2
LEAST_EXPOSED = 0.3
CLEAR_MOVING, CLEAR_EXPOSED = 0.6, 0.75
PLAIN = 0.4  # plainly its own, for its tracker to rest

LEAST_LIKENESS = 0.85  # for a tracker's word to count with no foreground to back it,
TRUST = 0.35  # less this times its confidence
STRANGE = 0.55  # a likeness
TRACKER_WEIGHT = 0.5  # against the foreground, on position
TRACKER_SIZE_WEIGHT = 0.5
HIDDEN_DOUBT = 6.0
TEACHING_PERIOD = 1.0  # s
TURNED_RATE = 0.5
STANDING_TIME = 3.0  # s
LOOK_MEMORY = 0.7  # s


def neighbourhoods(targets: Sequence[Target]) -> list[list[Target]]:
    """Groups that cannot affect each other in this frame."""
    regions = [Claimant(t.look.cells, t.box, t.motion.spread).region for t in targets]
    return [[targets[index] for index in group] for group in clusters(regions)]


def follow_group(group: Sequence[Target], moment: Moment) -> None:
    """Give each object its sighting, if it is in sight."""
    for target in group:
        if target.chosen:
            _follow_chosen(target, moment)
    if not all(target.chosen for target in group):
        _follow_together([t for t in group if not (t.chosen and t.unseen)], moment)
    for target in group:
        moment.boxes[target.key] = target.box


def settle(target: Target, moment: Moment) -> None:
    """Weigh the frame's sighting against the prediction."""
    view = target.view
    if view.sighting is not None:
        if target.misses and target.cover > COVER and not target.from_motion:
            # The detector saw what overlaps it and missed it, so it is the one behind.
            _glimpse(target, view.sighting, HIDDEN_DOUBT * view.doubt)
        else:
            target.see(view.sighting, view.doubt)
            target.move(target.motion.box)
    moment.boxes[target.key] = target.box


def learn(target: Target, moment: Moment) -> None:
    view = target.view
    fit = view.clear and not target.unseen
    if target.tracker and view.located and (target.chosen or fit):
        target.tracker.learn(moment.frame, view.mask)
        target.untaught = 0.0
    if fit and target.age:
        rate = max(blend_rate(moment.dt, LOOK_MEMORY), 1 / (target.size_samples + 1))
        target.look.learn(moment.frame, target.box, view.mask, max(rate, TURNED_RATE * view.turned))


def catch_up(target: Target, moments: Sequence[Moment]) -> None:
    """Follow one object through frames that the others have been through already."""
    for past in moments:
        moment = replace(past, frame=past.full_frame())
        target.predict(moment)
        follow_group([target], moment)
        settle(target, moment)
        learn(target, moment)


def resume(target: Target, box: Box, moments: Sequence[Moment], elsewhere: bool = False) -> None:
    """Take up an object at `box` in `moments[0]`, and follow it from there to the present."""
    then, age, undetected = moments[0], target.age, target.undetected
    if target.tracker and (elsewhere or len(moments) > 1):
        target.view.mask = None
        _locate(target, replace(then, frame=then.full_frame()), box)
    target.motion.box = then.boxes.get(target.key, target.motion.box)
    target.see(box, 0.5 if elsewhere else 2.0)
    target.move(box if elsewhere else target.motion.box)
    if elsewhere:  # What shows may be only its first part.
        target.view.clear, target.size_samples = False, min(target.size_samples, 2)
    target.confidence = max(target.confidence, 0.5)
    then.boxes[target.key] = target.box
    catch_up(target, moments[1:])
    target.age, target.undetected = age, undetected


def _follow_chosen(target: Target, moment: Moment) -> None:
    """A chosen object is its tracker's alone: that searches for it and says if it is in sight."""
    estimate = _locate(target, moment, None)
    if estimate.visible:
        target.see(estimate.box)
    target.lost = estimate.state is State.LOST


def _follow_together(group: Sequence[Target], moment: Moment) -> None:
    known = [not target.chosen and _background_known(target, moment) for target in group]
    if len(group) == 1 and moment.foreground is None:
        shares = [Share(group[0].box, 1.0, 1.0, 1.0, None)]
    else:
        claimants = [
            Claimant(target.look.cells, target.box, target.motion.spread if free else 0.0)
            for target, free in zip(group, known)
        ]
        shares = share_pixels(claimants, moment.frame, moment.foreground)
    for target, share, judged in zip(group, shares, known):
        if target.chosen:
            continue
        view = target.view
        view.moving, view.alone, view.mask = share.moving, share.alone, share.mask
        view.exposed = share.won / max(share.moving, 1e-3)
        whole = share.moving > CLEAR_MOVING or not target.number
        view.clear = whole and view.exposed > CLEAR_EXPOSED
        if not judged:
            _follow_by_appearance(target, moment)
        elif share.moving >= LEAST_MOVING:
            _follow_on_foreground(target, share, moment)
        elif _may_show_as_background(target, moment):
            assert share.mask is not None
            owners, region = share.mask
            view.mask = PlacedMap(owners * (owners == Owner.OTHERS), region)
            view.exposed, view.clear = 1.0, False
            _follow_by_appearance(target, moment)


def _background_known(target: Target, moment: Moment) -> bool:
    if moment.foreground is None or target.from_motion:
        return moment.foreground is not None
    return bool(np.count_nonzero(moment.foreground.resampled(target.box, 8, 8)) > KNOWN * 8 * 8)


def _may_show_as_background(target: Target, moment: Moment) -> bool:
    """A blob that vanishes is hidden, unless it stood until it faded or the detector is blind."""
    if not target.from_motion or moment.foreground is None:
        return True
    blind = not (moment.foreground.values == Owner.FOREGROUND).any()
    return target.travel >= 1 and (blind or target.standing > STANDING_TIME)


def _follow_on_foreground(target: Target, share: Share, moment: Moment) -> None:
    view, box = target.view, share.box
    if view.exposed < LEAST_EXPOSED:
        _glimpse(target, box, HIDDEN_DOUBT)
        return
    contested = share.alone < 0.5 < share.moving and target.number
    if contested and target.likeness(moment.frame, box, view.mask) < STRANGE:
        return  # It is out of sight, and has been drawn to another object's foreground.
    due = view.clear and target.untaught >= TEACHING_PERIOD
    if target.tracker and (due or share.won < PLAIN):
        estimate = _locate(target, moment, box)
        if estimate.visible and estimate.box.overlap(box) > 0.5:
            box = between(box, estimate.box, TRACKER_WEIGHT, 0)
    view.sighting, view.doubt = box, 1 / max(share.won, 0.25)
    target.confidence = min(0.5 + 0.6 * share.won, 1.0)


def _follow_by_appearance(target: Target, moment: Moment) -> None:
    view = target.view
    if target.tracker is None or view.exposed < LEAST_EXPOSED:
        return
    found = _locate(target, moment, target.box)
    least = LEAST_LIKENESS - TRUST * found.confidence
    if found.visible and target.likeness(moment.frame, found.box, view.mask) >= least:
        view.sighting = between(target.box, found.box, 1, TRACKER_SIZE_WEIGHT * view.clear)
        view.doubt, target.confidence = 1 / view.exposed, found.confidence


def _locate(target: Target, moment: Moment, expected: Box | None) -> Estimate:
    assert target.tracker is not None
    target.view.located = True
    stamp = target.tracker_time(moment)
    return target.tracker.locate(moment.frame, stamp, target.view.mask, expected)


def _glimpse(target: Target, box: Box, doubt: float) -> None:
    """Let a poor view steer a hidden object a little."""
    target.view.sighting = None
    target.motion.observe(between(target.motion.box, box, 1, 0), doubt)
