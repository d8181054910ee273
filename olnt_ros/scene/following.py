"""Carries objects into a frame, each through its own tracker, and lets them learn from it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.clock import blend_rate
from olnt_ros.maps import Owner, PlacedMap
from olnt_ros.scene.history import Moment
from olnt_ros.scene.pairs import between, clusters
from olnt_ros.scene.sharing import Claimant, Share, share_pixels
from olnt_ros.scene.target import COVER, Target
from olnt_ros.trackers import State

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
MISSED_DOUBT = 3.0  # of a whole second of such views, which all err alike
TEACHING_PERIOD = 0.4  # s
GOING_PROOF = 0.5  # sizes
TURNED_RATE = 0.5
STANDING_TIME = 3.0  # s
LOOK_MEMORY = 0.7  # s


def follow(targets: Sequence[Target], moment: Moment) -> None:
    """Give each object its sighting, if it is in sight."""
    _follow_chosen([target for target in targets if target.chosen], moment)
    shares = _share_out([t for t in targets if not (t.chosen and t.unseen)], moment)
    questions = {t: box for t, share in shares if (box := _place(t, share, moment))}
    _locate(questions, moment)
    for target in questions:
        _weigh_answer(target, moment)
    for target in targets:
        moment.boxes[target.key] = target.box


def settle(target: Target, moment: Moment) -> None:
    """Weigh the frame's sighting against the prediction."""
    view = target.view
    if view.sighting is not None:
        if target.misses and target.cover > COVER and not target.from_motion:
            # The detector saw what overlaps it and missed it, so it is the one behind.
            _glimpse(target, view.sighting, MISSED_DOUBT * view.doubt / math.sqrt(moment.dt))
        else:
            target.see(view.sighting, view.doubt)
            target.move(target.motion.box)
    moment.boxes[target.key] = target.box


def learn(targets: Sequence[Target], moment: Moment) -> None:
    for target in targets:
        view = target.view
        fit = view.clear and not target.unseen
        if target.tracker and view.located and (target.chosen or fit):
            target.tracker.learn(moment.frame, view.mask)
            target.untaught = 0.0
        if fit and target.age:
            rate = max(
                blend_rate(moment.dt * target.pace, LOOK_MEMORY), 1 / (target.size_samples + 1)
            )
            rate = max(rate, TURNED_RATE * view.turned)
            target.look.learn(moment.frame, target.box, view.mask, rate)


def catch_up(target: Target, moments: Sequence[Moment]) -> None:
    """Follow one object through frames that the others have been through already."""
    for past in moments:
        moment = replace(past, frame=past.full_frame())
        target.predict(moment)
        follow([target], moment)
        settle(target, moment)
        learn([target], moment)


def resume(target: Target, box: Box, moments: Sequence[Moment], elsewhere: bool = False) -> None:
    """Take up an object at `box` in `moments[0]`, and follow it from there to the present."""
    then, age, undetected = moments[0], target.age, target.undetected
    if target.tracker and (elsewhere or len(moments) > 1):
        target.view.mask = None
        _locate({target: box}, replace(then, frame=then.full_frame()))
    target.motion.box = then.boxes.get(target.key, target.motion.box)
    target.see(box, 0.5 if elsewhere else 2.0)
    target.move(box if elsewhere else target.motion.box)
    if elsewhere:  # What shows may be only its first part.
        target.view.clear, target.size_samples = False, min(target.size_samples, 2)
    target.confidence = max(target.confidence, 0.5)
    then.boxes[target.key] = target.box
    catch_up(target, moments[1:])
    target.age, target.undetected = age, undetected


def _follow_chosen(targets: Sequence[Target], moment: Moment) -> None:
    """A chosen object is its tracker's alone: that searches for it and says if it is in sight."""
    _locate(dict.fromkeys(targets), moment)
    for target in targets:
        if target.estimate.visible:
            target.see(target.estimate.box)
        target.lost = target.estimate.state is State.LOST


def _share_out(targets: Sequence[Target], moment: Moment) -> list[tuple[Target, Share]]:
    """The pixels of each object that is not chosen. Only neighbours compete for them."""
    claimants = []
    for target in targets:
        target.view.judged = not target.chosen and _background_known(target, moment)
        spread = target.motion.spread if target.view.judged else 0.0
        claimants.append(Claimant(target.look.cells, target.box, spread))
    shares = []
    for indices in clusters([claimant.region for claimant in claimants]):
        group = [targets[index] for index in indices]
        if all(target.chosen for target in group):
            continue
        if len(group) == 1 and moment.foreground is None:
            parts = [Share(group[0].box, 1.0, 1.0, 1.0, None)]
        else:
            parts = share_pixels([claimants[i] for i in indices], moment.frame, moment.foreground)
        shares += [(target, share) for target, share in zip(group, parts) if not target.chosen]
    return shares


def _place(target: Target, share: Share, moment: Moment) -> Box | None:
    """Take what the pixels say. Returns where the tracker should look, if it is needed."""
    view = target.view
    view.moving, view.alone, view.mask = share.moving, share.alone, share.mask
    view.exposed = share.won / max(share.moving, 1e-3)
    whole = share.moving > CLEAR_MOVING or not target.number
    view.clear = whole and view.exposed > CLEAR_EXPOSED
    if view.judged and share.moving >= LEAST_MOVING:
        return _place_on_foreground(target, share, moment)
    if view.judged:
        if not _may_show_as_background(target, moment):
            return None
        assert share.mask is not None
        owners, region = share.mask
        view.mask = PlacedMap(owners * (owners == Owner.OTHERS), region)
        view.exposed, view.clear = 1.0, False
    return target.box if target.tracker and view.exposed >= LEAST_EXPOSED else None


def _background_known(target: Target, moment: Moment) -> bool:
    if moment.foreground is None or target.from_motion:
        return moment.foreground is not None
    return bool(np.count_nonzero(moment.foreground.resampled(target.box, 8, 8)) > KNOWN * 8 * 8)


def _may_show_as_background(target: Target, moment: Moment) -> bool:
    """A blob may vanish against ground of its colour, by standing, or if the detector is blind."""
    if not target.from_motion or moment.foreground is None:
        return True
    if target.proof > GOING_PROOF and target.going and not target.at_edge:
        return True
    return target.travel >= 1 and (
        target.standing > STANDING_TIME or not (moment.foreground.values == Owner.FOREGROUND).any()
    )


def _place_on_foreground(target: Target, share: Share, moment: Moment) -> Box | None:
    view, box = target.view, share.box
    if view.exposed < LEAST_EXPOSED:
        _glimpse(target, box, HIDDEN_DOUBT)
        return None
    contested = share.alone < 0.5 < share.moving and target.number
    if contested and target.likeness(moment.frame, box, view.mask) < STRANGE:
        return None  # It is out of sight, and has been drawn to another object's foreground.
    view.sighting, view.doubt = box, 1 / max(share.won, 0.25)
    target.confidence = min(0.5 + 0.6 * share.won, 1.0)
    due = view.clear and target.untaught >= TEACHING_PERIOD
    return box if target.tracker and (due or share.won < PLAIN) else None


def _weigh_answer(target: Target, moment: Moment) -> None:
    """The tracker refines a place on the foreground. Without one, the look must bear it out."""
    view, found = target.view, target.estimate
    if not found.visible:
        return
    if view.sighting:
        if found.box.overlap(view.sighting) > 0.5:
            view.sighting = between(view.sighting, found.box, TRACKER_WEIGHT, 0)
        return
    least = LEAST_LIKENESS - TRUST * found.confidence
    if target.likeness(moment.frame, found.box, view.mask) >= least:
        view.sighting = between(target.box, found.box, 1, TRACKER_SIZE_WEIGHT * view.clear)
        view.doubt, target.confidence = 1 / view.exposed, found.confidence


def _locate(expected: Mapping[Target, Box | None], moment: Moment) -> None:
    for target, box in expected.items():
        assert target.tracker is not None
        target.view.located = True
        target.tracker.locate(moment.frame, target.tracker_time(moment), target.view.mask, box)


def _glimpse(target: Target, box: Box, doubt: float) -> None:
    """Let a poor view steer a hidden object a little."""
    target.view.sighting = None
    target.motion.observe(between(target.motion.box, box, 1, 0), doubt)
