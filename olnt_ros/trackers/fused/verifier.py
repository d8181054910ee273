"""Says how likely it is that a match is the chosen object."""

import math
from typing import NamedTuple

from olnt_ros.clock import blend_rate
from olnt_ros.frames import Floats, Frame
from olnt_ros.trackers.fused.appearance import Checkpoints
from olnt_ros.trackers.fused.confidence import ContinuityCues, IdentityCues, probability
from olnt_ros.trackers.fused.locator import Match
from olnt_ros.trackers.fused.parameters import Parameters
from olnt_ros.trackers.fused.pose import Pose
from olnt_ros.trackers.fused.rivals import Rival, Rivals, evidence, travel_cost
from olnt_ros.trackers.fused.surroundings import Surroundings
from olnt_ros.trackers.identity import Identity, signature

USUAL_TIME = 1.0  # seconds over which the usual readings are averaged
SAME_VIEW = 0.85  # the similarity of two recent views of one thing
MARGIN = 0.15  # of similarity: a rival counts against a match from this far behind it


class Readings(NamedTuple):
    """The usual values of a match. They are learned only while the tracker is sure."""

    correlation: float
    colour: float
    peak: float


class Candidate(NamedTuple):
    match: Match
    signature: Floats
    surroundings: Floats | None
    first_fit: float  # the correlation with the first template
    likeness: float  # by signature and template together, to compare candidates
    quality: float  # as a continuation of the track, in about log-odds
    continuity_cues: ContinuityCues
    identity_cues: IdentityCues
    continuity: float  # the probability that it is the same thing as the last match
    identity: float  # and that it is the object, judged by itself
    stranger: Rival | None  # one that explains it better than the object does


class Verifier:
    def __init__(
        self,
        frame: Frame,
        colour: float,
        checkpoints: Checkpoints,
        surroundings: Surroundings,
        parameters: Parameters,
    ) -> None:
        """`colour` is the posterior's response in the first view, which later ones never reach."""
        self._parameters, self._checkpoints = parameters, checkpoints
        self._surroundings = surroundings
        self.last_seen = checkpoints.first.pose  # where it was last visible
        self.hidden = 0.0  # seconds since then
        self._first_view = signature(frame, self.last_seen.box)
        self.identity = Identity(self._first_view)
        self.rivals = Rivals(parameters)
        self.usual = Readings(0.6, 0.8 * colour, 0.5)
        self.probation = 0.0  # seconds for which an object that was taken back must yet be seen
        self._left = False
        self._crowd, self._views, self._dt = 0.0, 0, 1 / 30

    def advance(self, frame: Frame, dt: float, camera_shift: complex) -> None:
        self._dt, self._image_size = dt, (frame.shape[1], frame.shape[0])
        self.rivals.advance(dt, camera_shift)
        if camera_shift:
            self.last_seen = self.last_seen.shifted(camera_shift).bounded(*self._image_size)

    def rescale(self, sx: float, sy: float) -> None:
        self.last_seen = self.last_seen.rescaled(sx, sy)
        self.rivals = Rivals(self._parameters)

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

    def judge(self, frame: Frame, match: Match, distance: float, fresh: bool) -> Candidate:
        """A `fresh` match continues no track: it comes from the search, or after coasting."""
        p, pose, checkpoints = self._parameters, match.pose, self._checkpoints
        view = signature(frame, pose.box)
        similarities = (self.identity.gallery.views @ view).tolist()
        similarity, fit = max(similarities), checkpoints.trusted.template.correlation(*match.view)
        first_fit = checkpoints.first.template.correlation(*match.view)
        likeness, quality = similarity + p.template_say * fit, self.quality(match, distance)
        detail = None if fresh else self._surroundings.detail(match)
        stillness = 0.0 if detail is None else self._surroundings.stillness(detail)
        away = self.last_seen.distance(pose.centre) if self.hidden else distance
        travel = travel_cost(away, self.hidden, p.distance_fade)
        rival_fit, stranger = self.rivals.likeliest_stranger(pose, view)
        rival_lead = rival_fit - (evidence(similarity) - p.place_say * travel)
        strangeness = evidence(self.identity.strangers.similarity(view))
        broken = fresh or self.probation > 0
        continuity = ContinuityCues(
            constant=1.0,
            quality=min(max(quality, -4.0), 2.0),
            peak=match.peak,
            lead=match.lead,
            misfit=max(math.log((1.05 - fit) / (1.05 - self.usual.correlation)) - 1, 0.0),
            outside=max(pose.outside(*self._image_size) - 0.1, 0.0),
            neighbour=max(rival_lead + MARGIN, 0.0),
        )
        identity = IdentityCues(
            constant=1.0,
            fresh=float(fresh),
            peak=match.peak,
            lead=match.lead,
            colour=match.colour,
            similarity=similarity,
            misfit=continuity.misfit,
            stranger=max(strangeness - evidence(similarity) + MARGIN, 0.0),
            crowd=max(self._crowd - 0.5, 0.0),
            ambiguity=max(self.rivals.best_elsewhere(pose) - likeness + MARGIN, 0.0),
            distance=travel * broken,
            left=float(self._left and broken),
            background=stillness * (1 - max(similarities[0], first_fit)),
        )
        # Between two things that cannot be told apart, the answer is lost.
        stranger = stranger if rival_lead > 0 else None
        chances = (
            0.0 if stranger and distance > 0.5 else probability(p.continuity, continuity),
            0.0 if stranger else probability(p.identity, identity),
        )
        readings = view, detail, first_fit, likeness, quality
        return Candidate(match, *readings, continuity, identity, *chances, stranger)

    def follow(self, candidate: Candidate) -> None:
        self._surroundings.add(candidate.surroundings, self._dt)
        if candidate.identity_cues.fresh:
            away = min(self.hidden + self._dt, self._parameters.probation_time)
            self.probation = max(self.probation, away)

    def report(self, pose: Pose, visible: bool, dt: float) -> None:
        if visible:
            self.last_seen, self.hidden = pose, 0.0
            self.probation = max(self.probation - dt, 0.0)
            if not self.probation:
                self._left = pose._replace(w=1.3 * pose.w).outside(*self._image_size) > 0.05
        else:
            self.hidden += dt

    def accept(self, pose: Pose) -> None:
        """Take the caller's word for where the object is."""
        self.last_seen, self.hidden, self.probation = pose, 0.0, 0.0

    def learn(self, candidate: Candidate) -> None:
        """From a match that is surely the object."""
        self._views += 1
        rate, match = max(blend_rate(self._dt, USUAL_TIME), 1 / self._views), candidate.match
        pairs = zip(self.usual, (match.correlation, match.colour, match.peak))
        self.usual = Readings(*(usual + rate * (now - usual) for usual, now in pairs))
        # The track's continuity vouches for the view, even after a sudden change of light.
        self.identity.learn(candidate.signature, least=0.0)

    def exclude(self, frame: Frame, other: Pose, own: Candidate) -> None:
        """What is at `other` while the object is surely `own` is not the object."""
        if other.box.overlap(own.match.pose.box) >= 0.1:
            return
        view = signature(frame, other.box)
        resemblance = float(self._first_view @ view)
        # If it is clearly more like the first view than `own` is, the track may just have slipped.
        if resemblance <= self._first_view @ own.signature + MARGIN / 3:
            self.identity.strangers.add(view)
            self.rivals.add_stranger(other, view)
            self._crowd = max(self._crowd, resemblance)

    def reject(self, candidate: Candidate) -> None:
        """Follow a stranger that it shows, or else remember it as a rival to later candidates."""
        pose, stranger = candidate.match.pose, candidate.stranger
        near = stranger and pose.distance(stranger.point) < 0.5
        if stranger and near and stranger.signature @ candidate.signature > SAME_VIEW:
            # Its look is kept. Learned from here, it would turn into an object that it uncovers.
            self.rivals.add_stranger(pose, stranger.signature)
        else:
            self.rivals.add_candidate(pose, candidate.signature, candidate.likeness)
