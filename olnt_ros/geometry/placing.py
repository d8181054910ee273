"""Where each track is: its bearing from the camera, and its place in metres."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.errors import InputError
from olnt_ros.geometry.depth import Depths, object_distance
from olnt_ros.geometry.lens import Doubles, Lens
from olnt_ros.geometry.measuring import Measurement, View, from_depth, from_floor, views
from olnt_ros.geometry.pose import (
    CAMERA_ITSELF,
    UNTURNED,
    Pose,
    Quaternion,
    bearing,
    heading,
    optical_heading,
)
from olnt_ros.geometry.trajectory import COAST, MEMORY, Trajectory
from olnt_ros.trackers import State

_FAR = 1e4  # metres; a point this far away stands for a direction


class Observation(NamedTuple):
    box: Box
    state: State = State.TRACKED
    depths: Depths | None = None


class Solid(NamedTuple):
    """An object in the fixed frame or, without one, in the optical frame. In metres."""

    position: Doubles
    covariance: Doubles
    velocity: Doubles | None
    heading: Quaternion  # upright, with x pointing away from the camera
    # The box around it.
    centre: Doubles
    orientation: Quaternion
    size: Doubles
    top: Doubles


class Placement(NamedTuple):
    """Vectors are along the optical axes (REP 103): x right, y down, z forward. None is unknown."""

    azimuth: float  # radians, positive to the left
    elevation: float  # radians, positive upwards
    position: Doubles | None = None
    velocity: Doubles | None = None  # relative to the frame of `solid`
    solid: Solid | None = None
    reason: str = ""  # why an object in sight has no position


class Placer:
    """Filters each track's position: in a `fixed` frame with z up, or else in the optical one."""

    def __init__(self, fixed: bool = False) -> None:
        self._fixed = fixed
        self._trajectories: dict[int, Trajectory] = {}
        self._last_seen: dict[int, Doubles] = {}
        self._time = math.inf

    def forget(self, number: int) -> None:
        """The track is now on another object."""
        self._trajectories.pop(number, None)

    def place(
        self,
        lens: Lens,
        image_size: tuple[int, int],
        objects: Mapping[int, Observation],
        time: float,
        camera: Pose | None = None,
        on_floor: bool = False,
    ) -> dict[int, Placement]:
        """By track number. A fixed frame needs the pose of the `camera`, or gives bearings only."""
        self._advance(objects, time)
        camera = camera if self._fixed else CAMERA_ITSELF
        boxes = [seen.box for seen in objects.values()]
        placements = {}
        for (number, seen), view in zip(objects.items(), views(lens, image_size, boxes)):
            ray = np.array([*view.bearing, 1])
            if seen.state is State.LOST:
                ray = self._towards_lost(number, ray, camera)
            if math.isnan(ray[0]):
                continue
            placement = Placement(*bearing(ray))
            if camera and seen.state is not State.LOST:
                # A stereo pair's second camera gives its positions in the first one's frame.
                eye = Pose(camera.rotation, camera.from_camera(lens.origin))
                try:
                    if self._follow(number, seen, view, eye, on_floor):
                        placement = self._in_metres(placement, number, camera, on_floor)
                except InputError as error:
                    placement = placement._replace(reason=str(error))
                solid = placement.solid
                self._last_seen[number] = solid.centre if solid else eye.from_camera(_FAR * ray)
            placements[number] = placement
        return placements

    def _advance(self, objects: Mapping[int, Observation], time: float) -> None:
        dt, self._time = max(time - self._time, 0.0), time
        for number, trajectory in self._trajectories.items():
            trajectory.predict(dt, number in objects and objects[number].state is State.TRACKED)
        self._trajectories = {
            number: trajectory
            for number, trajectory in self._trajectories.items()
            if number in objects and trajectory.unmeasured <= MEMORY
        }
        self._last_seen = {n: point for n, point in self._last_seen.items() if n in objects}

    def _towards_lost(self, number: int, ray: Doubles, camera: Pose | None) -> Doubles:
        """In a fixed frame the place stays true however the robot turns; else its box must do."""
        if camera and number in self._last_seen and (self._fixed or math.isnan(ray[0])):
            return camera.to_camera(self._last_seen[number])
        return ray

    def _follow(
        self, number: int, seen: Observation, view: View, eye: Pose, on_floor: bool
    ) -> bool:
        """Whether the object has a position now: a measured one, or a short prediction."""
        trajectory = self._trajectories.get(number)
        in_sight = seen.state is State.TRACKED
        if trajectory and seen.depths:
            nearest = trajectory.nearest(eye)
            view = view.flanked([z < nearest for z in seen.depths.beside])
        measurement = _measure(seen, view, eye, on_floor, trajectory) if in_sight else None
        if measurement and trajectory:
            trajectory.update(measurement, view, eye)
        elif measurement:
            self._trajectories[number] = Trajectory(measurement, view, eye)
        elif not (trajectory and trajectory.settled and trajectory.unmeasured <= COAST):
            if in_sight:
                raise InputError("something at another distance is in its box")
            return False
        return True

    def _in_metres(
        self, placement: Placement, number: int, camera: Pose, on_floor: bool
    ) -> Placement:
        trajectory = self._trajectories[number]
        position, (width, height) = trajectory.filter.position.copy(), trajectory.size
        velocity = trajectory.filter.velocity.copy() if trajectory.settled else None
        extent = trajectory.extent
        if self._fixed:
            if abs(camera.rotation[2, 0]) > abs(camera.rotation[2, 1]):  # it lies on its side
                width, height = height, width
            facing = orientation = heading(position - camera.translation)
            size, half = np.array([extent, width, height]), np.array([0, 0, height / 2])
        else:
            # The filter would lag behind each turn of the camera.
            position = position if trajectory.unmeasured else trajectory.measured
            facing, orientation = optical_heading(position), UNTURNED
            size, half = np.array([width, height, extent]), np.array([0, -height / 2, 0])
        centre = position + half if on_floor else position
        solid = Solid(
            position,
            trajectory.covariance,
            velocity,
            facing,
            centre,
            orientation,
            size,
            centre + half,
        )
        return placement._replace(
            position=camera.to_camera(position),
            velocity=None if velocity is None else velocity @ camera.rotation,
            solid=solid,
        )


def _measure(
    seen: Observation, view: View, eye: Pose, on_floor: bool, known: Trajectory | None
) -> Measurement | None:
    """None if what is seen cannot be the object; an InputError if nothing can be measured."""
    if not (view.span(0) > 0 and view.span(1) > 0):
        raise InputError("its box is beyond the calibrated view")
    size = known.size if known else (0.0, 0.0)
    ranges = known.ranges(view, eye) if known else [(0.0, math.inf)]
    if on_floor:
        foot = from_floor(view, eye, size)
        return foot if any(low <= foot.position[2] <= high for low, high in ranges) else None
    if seen.depths is None:
        raise InputError("no depth")
    distances = (object_distance(seen.depths.own, *interval) for interval in ranges)
    distance = next(filter(None, distances), None)
    return from_depth(view, distance, size) if distance else None
