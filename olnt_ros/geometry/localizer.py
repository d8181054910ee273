"""Where each track is: its bearing from the camera, and its place in metres."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.errors import InputError
from olnt_ros.geometry.depth import Depths, object_distance
from olnt_ros.geometry.lens import Doubles, Lens
from olnt_ros.geometry.measuring import (
    BoxRays,
    PositionMeasurement,
    box_rays,
    from_depth,
    from_floor,
)
from olnt_ros.geometry.pose import (
    CAMERA_ITSELF,
    NO_ROTATION,
    CameraPose,
    Quaternion,
    bearing,
    heading,
    optical_heading,
)
from olnt_ros.geometry.position_filter import COAST, MEMORY, PositionFilter
from olnt_ros.trackers import State

_FAR = 1e4  # metres; a point this far away stands for a direction


class TrackedBox(NamedTuple):
    box: Box
    state: State = State.TRACKED
    depths: Depths | None = None


class Object3D(NamedTuple):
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


class Location(NamedTuple):
    """Vectors are along the optical axes (REP 103): x right, y down, z forward. None is unknown."""

    azimuth: float  # radians, positive to the left
    elevation: float  # radians, positive upwards
    position: Doubles | None = None
    velocity: Doubles | None = None  # relative to the frame of `object_3d`
    object_3d: Object3D | None = None
    reason: str = ""  # why an object in sight has no position


class Localizer:
    """Filters each track's position: in a `fixed` frame with z up, or else in the optical one."""

    def __init__(self, fixed: bool = False) -> None:
        self._fixed = fixed
        self._filters: dict[int, PositionFilter] = {}
        self._last_seen: dict[int, Doubles] = {}
        self._time = math.inf

    def forget(self, number: int) -> None:
        """The track is now on another object."""
        self._filters.pop(number, None)

    def locate(
        self,
        lens: Lens,
        image_size: tuple[int, int],
        objects: Mapping[int, TrackedBox],
        time: float,
        camera: CameraPose | None = None,
        on_floor: bool = False,
    ) -> dict[int, Location]:
        """By track number. A fixed frame needs the pose of the `camera`, or gives bearings only."""
        self._advance(objects, time)
        camera = camera if self._fixed else CAMERA_ITSELF
        boxes = [seen.box for seen in objects.values()]
        locations = {}
        for (number, seen), rays in zip(objects.items(), box_rays(lens, image_size, boxes)):
            ray = np.array([*rays.bearing, 1])
            if seen.state is State.LOST:
                ray = self._towards_lost(number, ray, camera)
            if math.isnan(ray[0]):
                continue
            location = Location(*bearing(ray))
            if camera and seen.state is not State.LOST:
                # A stereo pair's second camera gives its positions in the first one's frame.
                eye = CameraPose(camera.rotation, camera.from_camera(lens.origin))
                try:
                    if self._follow(number, seen, rays, eye, on_floor):
                        location = self._in_metres(location, number, camera, on_floor)
                except InputError as error:
                    location = location._replace(reason=str(error))
                object_3d = location.object_3d
                self._last_seen[number] = (
                    object_3d.centre if object_3d else eye.from_camera(_FAR * ray)
                )
            locations[number] = location
        return locations

    def _advance(self, objects: Mapping[int, TrackedBox], time: float) -> None:
        dt, self._time = max(time - self._time, 0.0), time
        for number, known in self._filters.items():
            known.predict(dt, number in objects and objects[number].state is State.TRACKED)
        self._filters = {
            number: known
            for number, known in self._filters.items()
            if number in objects and known.unmeasured <= MEMORY
        }
        self._last_seen = {n: point for n, point in self._last_seen.items() if n in objects}

    def _towards_lost(self, number: int, ray: Doubles, camera: CameraPose | None) -> Doubles:
        """In a fixed frame the place stays true however the robot turns; else its box must do."""
        if camera and number in self._last_seen and (self._fixed or math.isnan(ray[0])):
            return camera.to_camera(self._last_seen[number])
        return ray

    def _follow(
        self, number: int, seen: TrackedBox, rays: BoxRays, eye: CameraPose, on_floor: bool
    ) -> bool:
        """Whether the object has a position now: a measured one, or a short prediction."""
        known = self._filters.get(number)
        in_sight = seen.state is State.TRACKED
        if known and seen.depths:
            nearest = known.nearest(eye)
            rays = rays.flanked([z < nearest for z in seen.depths.beside])
        measurement = _measure(seen, rays, eye, on_floor, known) if in_sight else None
        if measurement and known:
            known.update(measurement, rays, eye)
        elif measurement:
            self._filters[number] = PositionFilter(measurement, rays, eye)
        elif not (known and known.settled and known.unmeasured <= COAST):
            if in_sight:
                raise InputError("something at another distance is in its box")
            return False
        return True

    def _in_metres(
        self, location: Location, number: int, camera: CameraPose, on_floor: bool
    ) -> Location:
        known = self._filters[number]
        position, (width, height) = known.motion.position.copy(), known.size
        velocity = known.motion.velocity.copy() if known.settled else None
        extent = known.extent
        if self._fixed:
            if abs(camera.rotation[2, 0]) > abs(camera.rotation[2, 1]):  # it lies on its side
                width, height = height, width
            facing = orientation = heading(position - camera.translation)
            size, half = np.array([extent, width, height]), np.array([0, 0, height / 2])
        else:
            # The filter would lag behind each turn of the camera.
            position = position if known.unmeasured else known.measured
            facing, orientation = optical_heading(position), NO_ROTATION
            size, half = np.array([width, height, extent]), np.array([0, -height / 2, 0])
        centre = position + half if on_floor else position
        object_3d = Object3D(
            position,
            known.covariance,
            velocity,
            facing,
            centre,
            orientation,
            size,
            centre + half,
        )
        return location._replace(
            position=camera.to_camera(position),
            velocity=None if velocity is None else velocity @ camera.rotation,
            object_3d=object_3d,
        )


def _measure(
    seen: TrackedBox, rays: BoxRays, eye: CameraPose, on_floor: bool, known: PositionFilter | None
) -> PositionMeasurement | None:
    """None if what is seen cannot be the object; an InputError if nothing can be measured."""
    if not (rays.span(0) > 0 and rays.span(1) > 0):
        raise InputError("its box is beyond the calibrated view")
    size = known.size if known else (0.0, 0.0)
    ranges = known.ranges(rays, eye) if known else [(0.0, math.inf)]
    if on_floor:
        foot = from_floor(rays, eye, size)
        return foot if any(low <= foot.position[2] <= high for low, high in ranges) else None
    if seen.depths is None:
        raise InputError("no depth")
    distances = (object_distance(seen.depths.own, *interval) for interval in ranges)
    distance = next(filter(None, distances), None)
    return from_depth(rays, distance, size) if distance else None
