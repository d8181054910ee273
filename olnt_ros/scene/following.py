"""Carries a group of neighbouring objects into a frame, each through its own tracker."""

from collections.abc import Sequence
from dataclasses import replace

from olnt_ros.boxes import Box
from olnt_ros.clock import blend_rate
from olnt_ros.maps import Owner, PlacedMap
from olnt_ros.scene import look
from olnt_ros.scene.history import Moment
from olnt_ros.scene.pairs import between, clusters
from olnt_ros.scene.sharing import Claimant, Share, share_pixels
from olnt_ros.scene.target import Target
from olnt_ros.trackers import State

LEAST_MOVING = 0.2  # the share of an object that must be foreground for that to place it
LEAST_EXPOSED = 0.3
CLEAR_MOVING = 0.6
CLEAR = 0.75
TRACKER_WEIGHT = 0.3
LEAST_LIKENESS = 0.7
TRACKER_SIZE = 0.5
TRACKER_DOUBT = 1.0


def neighbourhoods(targets: Sequence[Target], moment: Moment) -> list[list[Target]]:
    """Groups that cannot affect each other in this frame."""
    regions = [_claimant(target, moment).region for target in targets]
    return [[targets[index] for index in group] for group in clusters(regions)]


def follow_group(group: Sequence[Target], moment: Moment) -> None:
    """Give each object its `sighting`, if it is in sight."""
    for target in group:
        if target.chosen:
            _follow_chosen(target, moment)
    if not all(target.chosen for target in group):
        _follow_together(group, moment)
    for target in group:
        moment.boxes[target.key] = target.place


def _follow_chosen(target: Target, moment: Moment) -> None:
    """A chosen object is its tracker's alone: that searches for it and says if it is in sight."""
    assert target.tracker is not None
    estimate = target.tracker.locate(moment.frame, moment.stamp)
    if estimate.visible:
        target.see(estimate.box)
    target.lost = estimate.state is State.LOST


def _follow_together(group: Sequence[Target], moment: Moment) -> None:
    group = [target for target in group if not (target.chosen and target.unseen)]
    if len(group) == 1 and moment.foreground is None:
        shares = [Share(group[0].box, 1.0, 1.0, 1.0, None)]
    else:
        claimants = [_claimant(target, moment) for target in group]
        shares = share_pixels(claimants, moment.frame, moment.foreground)
    for target, share in zip(group, shares):
        if target.chosen:
            continue
        target.moving, target.alone, target.mask = share.moving, share.alone, share.mask
        target.exposed = share.won / max(share.moving, 1e-3)
        target.clear = target.exposed > CLEAR and (share.moving > CLEAR_MOVING or not target.number)
        if moment.foreground is not None and share.moving >= LEAST_MOVING:
            _follow_on_foreground(target, share.box, moment)
        else:
            _follow_by_appearance(target, moment)


def _claimant(target: Target, moment: Moment) -> Claimant:
    free = moment.foreground is not None and not target.chosen
    return Claimant(target.look.cells, target.box, target.motion.spread if free else 0.0)


def _follow_on_foreground(target: Target, fitted: Box, moment: Moment) -> None:
    if target.tracker:
        estimate = target.tracker.locate(moment.frame, moment.stamp, target.mask, fitted)
        if estimate.visible and estimate.box.overlap(fitted) > 0.5:
            fitted = between(fitted, estimate.box, TRACKER_WEIGHT, 0)
    share = target.exposed * target.moving
    if target.exposed >= LEAST_EXPOSED:
        target.sighting, target.doubt = fitted, 1 / max(share, 0.25)
        target.confidence = min(0.5 + 0.6 * share, 1.0)
    else:
        target.motion.observe(fitted, 6.0)


def _follow_by_appearance(target: Target, moment: Moment) -> None:
    """No foreground is known, or none is left: the object has stopped, or it is hidden."""
    if moment.foreground is not None:
        target.exposed, target.clear = 1.0, False
        if target.mask is not None:
            others = target.mask.values == Owner.OTHERS
            target.mask = PlacedMap(target.mask.values * others, target.mask.region)
    if target.tracker is None:
        return
    estimate = target.tracker.locate(moment.frame, moment.stamp, target.mask, target.box)
    if not estimate.visible or target.exposed < LEAST_EXPOSED:
        return
    if target.likeness(moment.frame, estimate.box, target.mask) >= LEAST_LIKENESS:
        target.sighting = between(target.box, estimate.box, 1, TRACKER_SIZE * target.clear)
        target.doubt, target.confidence = TRACKER_DOUBT / target.exposed, estimate.confidence


def settle(target: Target, moment: Moment) -> None:
    """Weigh the frame's sighting against the prediction."""
    if target.sighting is not None:
        target.see(target.sighting, target.doubt)
        target.move(target.motion.box)
        target.sighting = None
    moment.boxes[target.key] = target.box


def learn(target: Target, moment: Moment) -> None:
    if target.age == 0:
        return
    frame = moment.frame
    if target.tracker and (target.chosen or (target.clear and not target.unseen)):
        target.tracker.learn(frame, target.mask)
    if target.clear and not target.unseen:
        rate = max(blend_rate(moment.dt, look.MEMORY), 1 / (target.size_samples + 1))
        agreement = target.look.learn(frame, target.box, target.mask, rate)
        if not target.undetected:
            target.usual_agreement += rate * (agreement - target.usual_agreement)


def catch_up(target: Target, moments: Sequence[Moment]) -> None:
    """Follow one object through frames that the others have been through already."""
    for past in moments:
        moment = replace(past, frame=past.full_frame())
        target.predict(moment.dt)
        follow_group([target], moment)
        settle(target, moment)
        learn(target, moment)


def resume(target: Target, box: Box, moments: Sequence[Moment], jumped: bool = False) -> None:
    """Take up an object at `box` in `moments[0]`, and follow it from there to the present."""
    then, age, undetected = moments[0], target.age, target.undetected
    located = len(moments) == 1 and not jumped
    if target.tracker and not located:
        target.tracker.locate(then.full_frame(), then.stamp, None, box)
    target.motion.box = then.boxes.get(target.key, target.motion.box)
    target.see(box, 0.5 if jumped else 2.0)
    target.move(box if jumped else target.motion.box)
    target.sighting, target.clear = None, target.clear and not jumped
    target.confidence = max(target.confidence, 0.5)
    then.boxes[target.key] = target.box
    catch_up(target, moments[1:])
    target.age, target.undetected = age, undetected
