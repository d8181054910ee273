"""The tracker's outputs. Each is made only while somebody listens to it."""

from typing import Any

import vision_msgs.msg
from geometry_msgs.msg import Point, Vector3
from sensor_msgs.msg import Image
from vision_msgs.msg import (
    Detection2DArray,
    Detection3D,
    Detection3DArray,
    ObjectHypothesisWithPose,
)
from visualization_msgs.msg import MarkerArray

from olnt_ros.drawing import annotate
from olnt_ros.geometry.placing import Placement, Vector
from olnt_ros.io.messages import tracks_message, write_box
from olnt_ros.msg import TrackState, TrackStateArray
from olnt_ros.nodes.base import CameraNode
from olnt_ros.nodes.depth import DepthInputs
from olnt_ros.nodes.feed import Picture
from olnt_ros.nodes.markers import TrackMarkers
from olnt_ros.nodes.topics import image_message
from olnt_ros.scene import Scene, Track


class TrackOutputs:
    def __init__(self, node: CameraNode, depth: DepthInputs) -> None:
        self._depth = depth
        self._tracks = node.add_output("tracks", Detection2DArray, depth=30)
        self._states = node.add_output("track_states", TrackStateArray, depth=30)
        self._tracks_3d = node.add_output("tracks_3d", Detection3DArray, depth=30)
        self._annotated = node.add_output("annotated", Image, depth=2)
        self._map = node.add_output("probability_map", Image, depth=2)
        self._markers = node.add_output("markers", MarkerArray, depth=5)
        self._marker_maker = TrackMarkers()
        self._placed = [self._states, self._tracks_3d, self._markers]

    def need_depth(self) -> bool:
        depth = self._depth
        return bool(depth.images.connected and depth.info) and self._need_places()

    def publish(self, picture: Picture, scene: Scene) -> None:
        header, tracks = picture.header, scene.tracks
        if self._tracks.connected:
            self._tracks.publish(tracks_message(vision_msgs.msg, header, tracks))
        places = self._depth.place(picture, scene, tracks) if self._need_places() else {}
        if self._states.connected:
            states = [track_state(track, places.get(track.number)) for track in tracks]
            self._states.publish(TrackStateArray(header=header, tracks=states))
        if self._tracks_3d.connected:
            self._tracks_3d.publish(tracks_3d_message(header, tracks, places))
        if self._markers.connected:
            self._markers.publish(self._marker_maker.message(picture, tracks, places))
        if self._annotated.connected:
            self._annotated.publish(image_message(header, annotate(picture.frame, tracks)))
        if self._map.connected:
            self._map.publish(image_message(header, scene.probability_map()))

    def _need_places(self) -> bool:
        return any(output.connected for output in self._placed)


def track_state(track: Track, place: Placement | None) -> TrackState:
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
        if place.position:
            state.has_position, state.position = True, _xyz(Point, place.position)
        if place.velocity:
            state.has_velocity, state.velocity = True, _xyz(Vector3, place.velocity)
    return state


def tracks_3d_message(
    header: Any, tracks: list[Track], places: dict[int, Placement]
) -> Detection3DArray:
    message = Detection3DArray(header=header)
    for track in tracks:
        place = places.get(track.number)
        if place and place.position and place.size:
            result = ObjectHypothesisWithPose()
            result.hypothesis.class_id = track.label
            result.hypothesis.score = float(track.confidence)
            result.pose.pose.position = _xyz(Point, place.position)
            detection = Detection3D(header=header, id=track.id, results=[result])
            detection.bbox.center, detection.bbox.size = result.pose.pose, _xyz(Vector3, place.size)
            message.detections.append(detection)
    return message


def _xyz(kind: type, vector: Vector) -> Any:
    return kind(**dict(zip("xyz", vector)))
