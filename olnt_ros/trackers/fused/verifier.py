"""Says how likely it is that a match is the chosen object."""

import math
from typing import NamedTuple

import cv2

from olnt_ros.clock import blend_rate
from olnt_ros.frames import Floats, Frame
from olnt_ros.trackers.fused.appearance import Appearance
from olnt_ros.trackers.fused.confidence import ContinuityCues, IdentityCues, probability
from olnt_ros.trackers.fused.locator import Match
from olnt_ros.trackers.fused.parameters import Parameters
from olnt_ros.trackers.fused.pose import Pose
from olnt_ros.trackers.fused.rivals import Rival, Rivals, travel_cost
from olnt_ros.trackers.identity import Identity, signature

USUAL_TIME, SURROUNDINGS_TIME = 1.0, 0.4  # seconds over which each is averaged
MARGIN = 0.15  # of similarity: a rival counts against a match from this far behind it


class Readings(NamedTuple):
    """Of one match; or their usual values, which are learned only while the tracker is sure."""

    correlation: float
    colour: float
    peak: float
    similarity: float  # to the gallery
    stillness: float  # near 1 if the surroundings of the box look as they lately did


class Candidate(NamedTuple):
    match: Match
    signature: Floats
    surroundings: Floats | None
    readings: Readings
    quality: float  # as a continuation of the track, in about log-odds
    continuity_cues: ContinuityCues
    identity_cues: IdentityCues
    continuity: float  # the probability that it is the same thing as the last match
    identity: float  # and that it is the object, judged by itself
    stranger: Rival | None  # one that explains it better than the object does


class Verifier:
    def __init__(self, frame: Frame, pose: Pose, colour: float, parameters: Parameters) -> None:
        """`colour` is the posterior's response in the first view, which later ones never reach."""
        self._parameters = parameters
        self.identity = Identity(signature(frame, pose.box))
        self.rivals = Rivals(parameters.distance_fade)
        self.usual = Readings(0.6, 0.8 * colour, 0.5, 0.85, 0.5)
        self.last_seen, self.hidden = pose, 0.0  # where it was last visible, and seconds since
        self._surroundings: Floats | None = None
        self._left, self._views, self._dt = False, 0, 1 / 30

    def advance(self, frame: Frame, dt: float, camera_shift: complex) -> None:
        self._dt, self._image_size = dt, (frame.shape[1], frame.shape[0])
        self.rivals.advance(dt, camera_shift)
        if camera_shift:
            self.last_seen = self.last_seen.shifted(camera_shift).bounded(*self._image_size)

    def rescale(self, sx: float, sy: float) -> None:
        self.last_seen = self.last_seen.rescaled(sx, sy)
        self.rivals = Rivals(self._parameters.distance_fade)

    def quality(self, match: Match, distance: float) -> float:
        """`distance` is from the prediction, in object sizes."""
        p, usual = self._parameters, self.usual
        return (
            p.by_correlation * match.correlation
            - p.by_usual_correlation * usual.correlation
            + p.by_colour * (min(match.colour / max(usual.colour, 0.15), 1.2) - 1)
            + p.by_peak * match.peak
            + p.by_lead * match.lead
            - p.by_distance * math.log1p(min(distance, 3.0))
        )

    def judge(
        self,
        frame: Frame,
        match: Match,
        distance: float,
        trusted: Appearance,
        fresh: bool,
    ) -> Candidate:
        """A `fresh` match continues no track: it comes from the search, or after coasting."""
        p, pose, usual = self._parameters, match.pose, self.usual
        view = signature(frame, pose.box)
        similarities = (self.identity.gallery.views @ view).tolist()
        similarity, surroundings, stillness = max(similarities), None, 0.0
        if not fresh:
            surroundings = _surroundings(match)
            if self._surroundings is not None:
                stillness = float(surroundings @ self._surroundings)
        away = self.last_seen.distance(pose.centre) if self.hidden else distance
        travel = travel_cost(away, self.hidden, p.distance_fade)
        rival_fit, stranger = self.rivals.likeliest_stranger(pose, view)
        rival_lead = rival_fit - (similarity - travel)
        quality, fit = self.quality(match, distance), trusted.template.correlation(*match.view)
        continuity = ContinuityCues(
            constant=1.0,
            quality=min(max(quality, -4.0), 2.0),
            peak=match.peak,
            lead=match.lead,
            unfamiliar=max(usual.similarity - similarity, 0.0),
            misfit=max(math.log((1.05 - fit) / (1.05 - usual.correlation)) - 1, 0.0),
            outside=max(pose.outside(*self._image_size) - 0.1, 0.0),
            resized=min(abs(math.log(pose.size / trusted.pose.size)), 1.0),
            stalled=max(stillness - usual.stillness, 0.0),
        )
        identity = IdentityCues(
            constant=1.0,
            fresh=float(fresh),
            lead=match.lead,
            colour=match.colour,
            first_view=similarities[0],
            unfamiliar=continuity.unfamiliar,
            misfit=continuity.misfit,
            stranger=max(self.identity.strangers.similarity(view) - similarity + MARGIN, 0.0),
            neighbour=max(rival_lead + MARGIN, 0.0),
            ambiguity=max(self.rivals.best_elsewhere(pose) - similarity + MARGIN, 0.0),
            distance=10 * travel,
            left=float(self._left),
            stalled=continuity.stalled,
            background=stillness * (1 - similarities[0]),
        )
        readings = Readings(match.correlation, match.colour, match.peak, similarity, stillness)
        # Between two things that cannot be told apart, the answer is lost.
        stranger = stranger if rival_lead > 0 else None
        chances = (
            0.0 if stranger and distance > 0.5 else probability(p.continuity, continuity),
            0.0 if stranger else probability(p.identity, identity),
        )
        return Candidate(
            match, view, surroundings, readings, quality, continuity, identity, *chances, stranger
        )

    def follow(self, candidate: Candidate) -> None:
        """Note what lies around the box, to tell later whether it moves against its background."""
        now, before = candidate.surroundings, self._surroundings
        if now is not None and before is not None:
            cv2.accumulateWeighted(now, before, blend_rate(self._dt, SURROUNDINGS_TIME))
        else:
            self._surroundings = now

    def report(self, pose: Pose, visible: bool, dt: float) -> None:
        if visible:
            self.last_seen, self.hidden = pose, 0.0
            self._left = pose._replace(w=1.3 * pose.w).outside(*self._image_size) > 0.05
        else:
            self.hidden += dt

    def learn(self, candidate: Candidate) -> None:
        """From a match that is surely the object."""
        self._views += 1
        rate = max(blend_rate(self._dt, USUAL_TIME), 1 / self._views)
        pairs = zip(self.usual, candidate.readings)
        self.usual = Readings(*(usual + rate * (now - usual) for usual, now in pairs))
        # The track's continuity vouches for the view, even after a sudden change of light.
        self.identity.learn(candidate.signature, least=0.0)

    def exclude(self, frame: Frame, other: Pose, own: Pose) -> None:
        """What is at `other` while the object is surely at `own` is not the object."""
        if other.box.overlap(own.box) < 0.1:
            view = signature(frame, other.box)
            self.identity.strangers.add(view)
            self.rivals.add_stranger(other, view)

    def reject(self, candidate: Candidate) -> None:
        """Keep a stranger's place up to date, or remember a rival to the next candidates."""
        pose, stranger = candidate.match.pose, candidate.stranger
        if stranger and pose.distance(stranger.point) < 1:
            stranger.point, stranger.age = pose.centre, 0.0
        else:
            self.rivals.add_candidate(pose, candidate.signature, candidate.readings.similarity)


def _surroundings(match: Match) -> Floats:
    """The fine detail of the window around the match, as a unit vector."""
    brightness = cv2.getRectSubPix(match.window.features[0], (32, 32), match.cell)
    detail = cv2.subtract(brightness, cv2.blur(brightness, (7, 7))).reshape(-1)
    unit: Floats = detail * (1 / (cv2.norm(detail) + 1e-6))
    return unit
