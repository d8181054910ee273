"""The tracker's outputs. Each is made only while somebody listens to it."""

import vision_msgs.msg
from geometry_msgs.msg import PoseStamped, TwistStamped
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2DArray, Detection3DArray
from visualization_msgs.msg import MarkerArray

from olnt_ros.drawing import annotate
from olnt_ros.geometry.localizer import Location, Object3D
from olnt_ros.io.messages import tracks_message, write_box
from olnt_ros.msg import TrackState, TrackStateArray
from olnt_ros.nodes.support.base import CameraNode
from olnt_ros.nodes.support.feed import Picture
from olnt_ros.nodes.support.topics import image_message
from olnt_ros.nodes.tracking.positions import Positions
from olnt_ros.nodes.tracking.site_outputs import SiteOutputs
from olnt_ros.nodes.tracking.spatial import detection_3d, set_pose, set_xyz, transform
from olnt_ros.nodes.viz.markers import TrackMarkers
from olnt_ros.scene import Scene, Track

Objects3D = list[tuple[Track, Object3D]]


class TrackOutputs:
    def __init__(self, node: CameraNode, positions: Positions) -> None:
        self._positions = positions
        self._frame_prefix = node.get_fully_qualified_name().lstrip("/")
        self._tracks = node.add_output("tracks", Detection2DArray, depth=30)
        self._states = node.add_output("track_states", TrackStateArray, depth=30)
        self._tracks_3d = node.add_output("tracks_3d", Detection3DArray, depth=30)
        self._pose = node.add_output("target_pose", PoseStamped)
        self._velocity = node.add_output("target_velocity", TwistStamped)
        self._annotated = node.add_output("annotated", Image, depth=2)
        self._map = node.add_output("probability_map", Image, depth=2)
        self._markers = node.add_output("markers", MarkerArray, depth=5)
        self.site = SiteOutputs(node, self._tracks_3d, positions.calibration)
        self._marker_maker = TrackMarkers()
        self._placed = [self._states, self._pose, self._velocity, self._markers]

    def need_places(self) -> bool:
        wanted = any(output.connected for output in self._placed) or self._need_tracks_3d()
        return bool(self._positions.frame) or wanted

    def _need_tracks_3d(self) -> bool:
        return not self.site.has_floor and self._tracks_3d.connected

    def publish(self, picture: Picture, scene: Scene, target: str | None) -> None:
        header, tracks = picture.header, scene.tracks
        if self._tracks.connected:
            self._tracks.publish(tracks_message(vision_msgs.msg, header, tracks))
        self.site.publish(picture, tracks)
        if self.need_places():
            self._publish_places(picture, scene, tracks, target)
        if self._annotated.connected:
            annotated = annotate(picture.frame, tracks, self.site.counts)
            self._annotated.publish(image_message(header, annotated))
        if self._map.connected:
            self._map.publish(image_message(header, scene.probability_map()))

    def _publish_places(
        self, picture: Picture, scene: Scene, tracks: list[Track], target: str | None
    ) -> None:
        places = self._positions.locate(picture, scene, tracks)
        header = self._positions.header(picture)
        objects = [(t, p.object_3d) for t in tracks if (p := places.get(t.number)) and p.object_3d]
        for track, found in objects:
            if track.id == target:
                self._publish_target(header, found)
        self._broadcast(header, objects)
        if self._states.connected:
            states = [track_state(track, places.get(track.number)) for track in tracks]
            self._states.publish(TrackStateArray(header=picture.header, tracks=states))
        if self._need_tracks_3d():
            self._tracks_3d.publish(tracks_3d_message(header, objects))
        if self._markers.connected:
            self._markers.publish(self._marker_maker.message(picture, tracks, header, objects))

    def _publish_target(self, header: Header, found: Object3D) -> None:
        if self._pose.connected:
            message = PoseStamped(header=header)
            set_pose(message.pose, found.position, found.heading)
            self._pose.publish(message)
        if self._velocity.connected and found.velocity is not None:
            message = TwistStamped(header=header)
            set_xyz(message.twist.linear, found.velocity)
            self._velocity.publish(message)

    def _broadcast(self, header: Header, objects: Objects3D) -> None:
        """TF never forgets a frame, so numbered tracks get none.

        The prefix keeps cameras apart, and keeps a track named `base_link` out of the robot's tree.
        """
        if self._positions.frame and self._positions.transforms:
            named = [(t.id, found) for t, found in objects if t.id != str(t.number)]
            frames = [transform(header, f"{self._frame_prefix}/{n}", found) for n, found in named]
            if frames:
                self._positions.transforms.broadcast(frames)


def track_state(track: Track, place: Location | None) -> TrackState:
    state = TrackState(
        id=track.id,
        class_id=track.label,
        state=getattr(TrackState, track.state.name),
        confidence=float(track.confidence),
        velocity_x=float(track.velocity[0]),
        velocity_y=float(track.velocity[1]),
        age=float(track.age),
        unseen=float(track.unseen),
    )
    write_box(state.box, track.box, track.angle)
    if place:
        state.has_bearing, state.azimuth, state.elevation = True, place.azimuth, place.elevation
        if place.position is not None:
            state.has_position = True
            set_xyz(state.position, place.position)
        if place.velocity is not None:
            state.has_velocity = True
            set_xyz(state.velocity, place.velocity)
    return state


def tracks_3d_message(header: Header, objects: Objects3D) -> Detection3DArray:
    detections = [
        detection_3d(
            header,
            t.id,
            t.label,
            t.confidence,
            o.position,
            o.covariance,
            o.centre,
            o.size,
            o.orientation,
        )
        for t, o in objects
    ]
    return Detection3DArray(header=header, detections=detections)
