"""The state of every object. Nothing else writes to it: the other steps return values."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.frames import Floats, Frame
from olnt_ros.jit import kernel
from olnt_ros.scene import existence, kalman, ownership
from olnt_ros.scene.camera_motion import CameraStep
from olnt_ros.scene.history import Moment
from olnt_ros.scene.ownership import RING, KernelFrame
from olnt_ros.scene.parameters import Parameters
from olnt_ros.scene.profile import Profile
from olnt_ros.scene.report import Report
from olnt_ros.scene.tables import (
    PLACEMENT,
    STATE,
    VX,
    VY,
    Indices,
    Numbers,
    Row,
    Rows,
    Stage,
    covered,
    size_of,
)

FIRST_SPEED = 2.0  # sizes/s: the spread of an unknown velocity,
FIRST_CROSSING = 0.25  # or this many image diagonals a second, if that is more
BRISK, MOST_PACE = 1.5, 5.0  # sizes/s, and a factor
CLEAR = 0.7  # the share of an object that must show for its template to learn
BULK_RATE = 0.3
SILENT = 2.5  # s without a report, after which a chosen object is its tracker's alone again

_log = logging.getLogger("olnt_ros.scene")


@dataclass
class Estimator:
    states: Rows = field(default_factory=lambda: np.zeros(0, STATE))
    profiles: list[Profile] = field(default_factory=list)
    silence: float = np.inf  # seconds since the last report

    def predict(self, dt: float, camera: CameraStep, p: Parameters) -> None:
        self._keep([not profile.dropped for profile in self.profiles])
        self.states["chosen"] = [profile.chosen for profile in self.profiles]
        self.silence += dt
        if camera.gain != 1:
            self.states["template"][:, :3] *= camera.gain
        _predict(self.states, dt, *camera[:2], camera.cut, self.silence, p.record)

    def update(
        self,
        placements: Rows,
        report: Report,
        matches: Indices,
        dt: float,
        picture: KernelFrame,
        p: Parameters,
    ) -> None:
        """Weigh each object's measurements into its filter, and learn its template."""
        rates = np.zeros(len(self.states))
        _update(self.states, placements, report.rows, matches, dt, picture.view, p.record, rates)
        self._learn(rates, picture, p)

    def manage(
        self,
        placements: Rows,
        report: Report,
        matches: Indices,
        dt: float,
        picture: KernelFrame,
        forget_after: float,
        p: Parameters,
    ) -> None:
        """Revise each object's existence and stage, and remove those that have ended."""
        states, moment, before = self.states, report.moment, self.states["stage"].tolist()
        source = report.given, moment.blobs, self.silence, report.reliability
        _weigh(states, placements, report.rows, matches, dt, *source, picture.view, p.record)
        self.silence = 0.0 if report.given else self.silence
        still = moment.camera.still
        _advance(states, self.silence, still, picture.view, float(forget_after), p.record)
        after = states["stage"].tolist()
        if _log.isEnabledFor(logging.DEBUG):
            for profile, state, old, new in zip(self.profiles, states, before, after):
                if old != new and {old, new} != {Stage.TRACKED, Stage.OCCLUDED}:
                    _log_stage(profile, state)
        self._keep([stage != Stage.ENDED for stage in after])

    def start(
        self,
        profiles: Sequence[Profile],
        detections: Rows,
        from_motion: bool,
        picture: KernelFrame,
        p: Parameters,
    ) -> None:
        """A new object for each detection."""
        first = len(self.states)
        states = np.zeros(first + len(profiles), STATE)
        states[:first].view(np.uint8)[:] = self.states.view(np.uint8)
        states["chosen"][first:] = [profile.chosen for profile in profiles]
        self.states, self.profiles = states, [*self.profiles, *profiles]
        _start(states, detections, from_motion, picture.view, p.record)
        self._learn((np.arange(len(states)) >= first).astype(float), picture, p)
        if _log.isEnabledFor(logging.DEBUG):
            for profile, state in zip(profiles, states[first:]):
                _log_stage(profile, state)

    def drop(self, profile: Profile) -> None:
        """It stays dropped even if a replay restores it."""
        profile.dropped = True
        self._keep([other is not profile for other in self.profiles])

    def rescale(self, now: Moment, sx: float, sy: float) -> None:
        """For frames of another size."""
        factors = np.array([sx, sy, 1, 1, sx, sy, 1])
        self.states["mean"] *= factors
        self.states["mean"][:, 2:4] += np.log([sx, sy])
        self.states["covariance"] *= np.outer(factors, factors)
        self.states["origin"] *= sx, sy, sx, sy
        self.states["detected_sides"] *= sx, sy
        self.states["bulk"] *= sx * sy
        self.states["box"] *= sx, sy, sx, sy
        for profile, state in zip(self.profiles, self.states):
            if not state["tracker_only"]:
                profile.key_view, profile.tracker = (now, Box(*state["box"].tolist())), None

    def copy(self) -> "Estimator":
        # NumPy copies plain bytes many times faster than rows.
        states = self.states.view(np.uint8).copy().view(STATE)
        return Estimator(states, list(self.profiles), self.silence)

    def find(self, track_id: str) -> int | None:
        ids = [profile.id if profile.number else None for profile in self.profiles]
        return ids.index(track_id) if track_id in ids else None

    @property
    def boxes_in_sight(self) -> Numbers:
        boxes: Numbers = self.states["box"][self.states["stage"] < Stage.LOST.value]
        return boxes

    def _keep(self, wanted: Sequence[bool]) -> None:
        if not all(wanted):
            rows = self.states.view(np.uint8).reshape(len(wanted), -1)
            self.states = rows[np.array(wanted)].reshape(-1).view(STATE)
            self.profiles = [profile for profile, kept in zip(self.profiles, wanted) if kept]

    def _learn(self, rates: Numbers, picture: KernelFrame, p: Parameters) -> None:
        places = np.zeros(len(rates), PLACEMENT)
        places["box"] = self.states["box"]
        _learn(self.states, places, rates, *picture, p.record, ownership.new_window())


def _log_stage(profile: Profile, state: Row) -> None:
    if not state["age"]:
        reason = "it was chosen" if profile.chosen else "no object explains its detection"
    elif state["departed"]:
        reason = "it has left the view"
    elif state["existence"] < 0:
        reason = "the detector does not bear it out"
    elif state["unseen"]:
        reason = f"it has been unseen for {state['unseen']:.1f} s"
    else:
        reason = "it is detected"
    name, stage = profile.id if profile.number else "an object", Stage(state["stage"]).name.lower()
    _log.debug("%s at %s is %s: %s", name, state["box"].round(), stage, reason)


@kernel
def _start(states: Rows, detections: Rows, from_motion: bool, view: Numbers, p: Parameters) -> None:
    first, crossing = len(states) - len(detections), FIRST_CROSSING * np.hypot(view[2], view[3])
    for j in range(len(detections)):
        state, box = states[first + j], detections[j].box
        kalman.start(state, box, max(FIRST_SPEED * size_of(box), crossing), p)
        state.from_motion, state.cover = from_motion, _cover(states, first + j)
        state.pace = state.quality = 1.0
        state.agreement = ownership.FIRST_AGREEMENT
        state.existence = existence.at_birth(state, detections[j], p)
        if state.chosen:
            state.existence, state.undetected, state.tracker_only = p.most_evidence, np.inf, True
        if state.existence >= p.confirmation:
            state.stage, state.placed = Stage.TRACKED.value, True


@kernel
def _predict(
    states: Rows,
    dt: float,
    turn: complex,
    shift: complex,
    cut: bool,
    silence: float,
    p: Parameters,
) -> None:
    for state in states:
        state.speed = np.hypot(state.mean[VX], state.mean[VY]) / size_of(state.box)
        state.pace = min(max(state.speed / BRISK, 1.0), MOST_PACE)
        # The faster a blob goes, the faster perspective and its limbs can change its outline.
        drift = (
            p.blob_drift * (1 + min(state.speed / 2, 5.0)) if state.from_motion else p.side_drift
        )
        kalman.carry(state, turn, shift, dt, p)
        kalman.predict(state, dt, drift, p)
        state.age += dt
        state.unseen += dt
        state.undetected += dt
        state.tracker_only = state.chosen and (state.undetected == np.inf or silence > SILENT)
        if cut and not state.tracker_only:
            state.departed, state.existence = True, min(state.existence, 0.0)
            state.stage = Stage.ENDED.value if state.stage == Stage.TENTATIVE else Stage.LOST.value


@kernel
def _update(
    states: Rows,
    placements: Rows,
    detections: Rows,
    matches: Indices,
    dt: float,
    view: Numbers,
    p: Parameters,
    rates: Numbers,
) -> None:
    """Also gives the rate at which each template is to learn this frame."""
    for i in range(len(states)):
        state, placement, detected = states[i], placements[i], matches[i] >= 0
        surprise, rigid = 0.0, placement.seen
        if detected:
            rigid &= _prepare(state, detections[matches[i]], view)
        if rigid:
            surprise = _take_placement(state, placement, detected, dt, p)
        if detected:
            surprise = max(surprise, _take_detection(state, detections[matches[i]], dt, p))
        elif not placement.seen or (
            state.existence < 0 and not (state.tracker_only or placement.recognised)
        ):
            continue
        kalman.adapt_agility(state, surprise, p)
        state.travel = max(state.travel, kalman.distance_from_origin(state))
        state.quality = 1.0 if detected else min(0.5 + 0.5 * placement.visible, 1.0)
        state.unseen, state.departed = 0.0, False
        free = placement.alone > 0.5 or state.cover < 1 - CLEAR or state.views < 3
        if placement.visible > CLEAR * max(placement.moving, 0.8) or (detected and free):
            rates[i] = max(1 - np.exp(-dt * state.pace / p.template_memory), 1 / (state.views + 1))


@kernel
def _prepare(state: Row, detection: Row, view: Numbers) -> bool:
    """Make room in the filter for a detection. False if the object's old box no longer applies."""
    if detection.reshaped or state.undetected == np.inf:
        kalman.forget_box(state)
        if detection.bulk:  # It has turned.
            kalman.forget_heading(state)
        state.views = state.divided = 0.0
        return False
    noise = max(detection.noise[0], detection.noise[1])
    kalman.allow_jolt(state, detection.box, noise, 1.0 if detection.owner >= 0 else 2.0)
    return not kalman.allow_clipping(state, detection.box, view)


@kernel
def _take_placement(state: Row, placement: Row, detected: bool, dt: float, p: Parameters) -> float:
    noise = placement.noise
    if detected:  # A placement errs alike from frame to frame, and must not outvote the detections.
        noise *= p.detected_noise if placement.backed else p.unbacked_noise
        noise *= np.sqrt(max(existence.REPORT_MEMORY / dt, 1.0))
    if state.stage == Stage.LOST:  # Its tracker has found it again.
        kalman.forget_box(state)
    elif placement.sized or (state.from_motion and placement.backed and placement.visible > 0.5):
        kalman.allow_jolt(state, placement.box, noise, 1.0)
    surprise = kalman.observe_centre(state, placement.box, noise)
    if placement.sized:
        kalman.observe_size(state, placement.box[2:], noise)
    return surprise


@kernel
def _take_detection(state: Row, detection: Row, dt: float, p: Parameters) -> float:
    surprise = kalman.observe_sides(state, detection.box, detection.noise)
    kalman.observe_size(state, detection.usual, p.usual_noise * np.sqrt(0.15 / dt))
    if state.stage == Stage.LOST:
        state.views = min(state.views, 2.0)
    state.undetected, state.tracker_only = 0.0, False
    state.detected_sides[0], state.detected_sides[1] = detection.box[2], detection.box[3]
    if detection.bulk:
        state.bulk += (detection.bulk - state.bulk) * (BULK_RATE if state.bulk else 1.0)
    state.solitary += dt * state.pace * (detection.lone and not detection.division)
    state.divided = max(state.divided + dt * (detection.division or -2.0), 0.0)
    return surprise


@kernel
def _learn(
    states: Rows,
    places: Rows,
    rates: Numbers,
    pixels: Frame,
    foreground: Frame,
    view: Numbers,
    p: Parameters,
    window: Floats,
) -> None:
    for i in range(len(states)):
        state, border = states[i], int(RING)  # A literal would compile the kernels twice.
        if rates[i] > 0:
            ownership.sample(pixels, foreground, view, places[i].box, border, border, window)
            ownership.add_rivals(states, places, i, places[i].box, border, border, p, window)
            first = state.views == 0
            agreement, state.density = ownership.blend(state.template, window, rates[i], first, p)
            if not first:
                state.agreement += rates[i] * (max(agreement, 0.1) - state.agreement)
            state.views += 1


@kernel
def _cover(states: Rows, index: int) -> float:
    total = 0.0
    for j in range(len(states)):
        other = states[j]
        if j != index and other.unseen == 0 and other.stage != Stage.TENTATIVE:
            total += covered(states[index].box, other.box)
    return min(total, 1.0)


@kernel
def _weigh(
    states: Rows,
    placements: Rows,
    detections: Rows,
    matches: Indices,
    dt: float,
    reported: bool,
    blobs: bool,
    silence: float,
    reliability: float,
    view: Numbers,
    p: Parameters,
) -> None:
    for i in range(len(states)):
        state = states[i]
        state.cover = _cover(states, i)
        if state.tracker_only:
            continue
        if not reported:
            state.existence = existence.after_silence(state, dt, p)
        elif matches[i] < 0:
            missed = existence.after_miss(state, placements[i], silence, reliability, view, p)
            state.existence = missed
        elif blobs and not state.chosen:
            state.existence = existence.after_blob(state, detections[matches[i]], silence, p)
        else:
            state.existence = existence.after_hit(state, detections[matches[i]], silence, p)


@kernel
def _advance(
    states: Rows, silence: float, still: bool, view: Numbers, forget_after: float, p: Parameters
) -> None:
    for state in states:
        # A camera that moves may turn back to what has left its view.
        if state.unseen > 0 and state.stage < Stage.LOST and still and not state.tracker_only:
            state.departed = existence.is_leaving(state, view)
        state.stage = existence.next_stage(state, silence, view, forget_after, p)
        coasting = state.stage == Stage.OCCLUDED and existence.keeps_place(state, silence, p)
        state.placed = state.stage == Stage.TRACKED or coasting
