"""Metres, counts, dwell times and ids across cameras, on the labelled rig."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import click
import cv2
import numpy as np

from benchmarks.floor import HIT, floor_scores, floor_truth, rig_folder
from benchmarks.sequences import data_folder
from benchmarks.tables import figure, print_table
from olnt_ros.boxes import Box
from olnt_ros.detection import MotionDetector
from olnt_ros.io.labels.boxes import read_labels
from olnt_ros.io.sources import open_source
from olnt_ros.scene import Scene, Track
from olnt_ros.settings.site import SiteSettings, parse_floor_points, parse_zones
from olnt_ros.site.measurement import FloorMeasurement
from olnt_ros.site.merger import Merger
from olnt_ros.site.site import Site
from olnt_ros.threads import limit_threads

WIDTH, HEIGHT = 768, 576
VARIANTS = ("plain", "mirrored", "reversed")
LINES = (200, 430, 600)  # pixels
MORE_LINES = tuple(range(100, 720, 40))
LABELS_DEAD_BAND = 10  # pixels
ZONES = (
    "middle: 0.4,0.35 0.7,0.35 0.7,0.6 0.4,0.6; left: 0,0.3 0.4,0.3 0.4,1 0,1; "
    "right: 0.7,0.3 1,0.3 1,0.8 0.7,0.8; near: 0,0.6 1,0.6 1,1 0,1"
)
CUTS = (250, 384, 520)  # pixels
OVERLAP = 96  # pixels; 2 m on the road

Rows = list[tuple[int, int, float, float]]  # frame, id, x, y


@dataclass
class Camera:
    """Its tracks in each frame, turned back so that the labels apply to every variant."""

    settings: SiteSettings
    frames: list[tuple[int, float, list[Track]]] = field(default_factory=list)
    measured: list[list[FloorMeasurement]] = field(default_factory=list)
    seconds: Counter[str] = field(default_factory=Counter)


def film(view: int, variant: str, left: int = 0, right: int = WIDTH) -> Camera:
    """Track these columns of a view from motion."""
    videos = {1: data_folder() / "multi/PETS09-S2L1/video.mp4", 6: rig_folder() / "view6.mp4"}
    records = list(open_source(videos[view]))
    shown = records[::-1] if variant == "reversed" else records
    settings = SiteSettings(
        floor_points=_floor_points(view, left, right),
        lines=_lines(LINES),
        zones=ZONES.partition(";")[0],
    )
    camera, size = Camera(settings), (right - left, HEIGHT)
    detector, scene, site = MotionDetector(), Scene(), Site(settings)
    for (_, stamp, *_), record in zip(records, shown):
        frame = record.frame[:, left:right]
        frame = np.ascontiguousarray(frame[:, ::-1] if variant == "mirrored" else frame)
        motion = detector.detect(frame, stamp)
        start = time.process_time()
        tracks = scene.update(frame, stamp, motion.detections, motion.foreground)
        camera.seconds["scene"] += time.process_time() - start
        if variant == "mirrored":
            tracks = [replace(t, box=Box(size[0] - t.box.x - t.box.w, *t.box[1:])) for t in tracks]
        start = time.process_time()
        places = site.update(tracks, size, stamp).places
        camera.seconds["site"] += time.process_time() - start
        camera.frames.append((record.number, stamp, tracks))
        camera.measured.append(
            [FloorMeasurement(str(n), *p[:2], p[2:5]) for n, p in places.items()]
        )
    return camera


def _floor_points(view: int, left: int, right: int) -> str:
    text = (rig_folder() / f"view{view}.floor.txt").read_text()
    if (left, right) == (0, WIDTH):
        return text
    homography = cv2.findHomography(*map(np.array, zip(*parse_floor_points(text))))[0]
    shares = np.array([(u, v) for u in (0.1, 0.9) for v in (0.3, 0.55, 0.9)])
    whole = shares * ((right - left) / WIDTH, 1) + (left / WIDTH, 0)
    places = cv2.perspectiveTransform(whole[None], homography)[0]
    return ";".join("{},{}={},{}".format(*row) for row in np.hstack([shares, places]))


def _lines(columns: tuple[int, ...]) -> str:
    return ";".join(f"{x}: {x / WIDTH},0 {x / WIDTH},1" for x in columns)


def alone(*cameras: Camera) -> Rows:
    return [
        (number, int(track.id) * len(cameras) + index, track.x, track.y)
        for index, camera in enumerate(cameras)
        for (number, _, _), tracks in zip(camera.frames, camera.measured)
        for track in tracks
    ]


def merged(*cameras: Camera) -> Rows:
    merger, rows = Merger(), []
    for index, (number, stamp, _) in enumerate(cameras[0].frames):
        for name, camera in enumerate(cameras):
            merger.add(str(name), stamp, camera.measured[index])
        rows += [(number, track.id, track.x, track.y) for track in merger.merge(stamp)]
    return rows


def labelled_paths() -> dict[int, list[tuple[int, Box]]]:
    labels, paths = read_labels(data_folder() / "multi/PETS09-S2L1/gt.txt"), defaultdict(list)
    for person, frame, box in zip(labels.ids, labels.frames, labels.boxes.tolist()):
        paths[person].append((frame, Box(*box)))
    return paths


def counted(camera: Camera, columns: tuple[int, ...]) -> tuple[list[int], list[float]]:
    """The crossings of each line, and the seconds in each zone."""
    site = Site(SiteSettings(lines=_lines(columns), zones=ZONES))
    for _, stamp, tracks in camera.frames:
        site.update(tracks, (WIDTH, HEIGHT), stamp)
    site.finish()
    lines, zones = site.counts[: len(columns)], site.counts[len(columns) :]
    return [sum(line.totals.values()) for line in lines], [zone.dwell for zone in zones]


def true_crossings(column: int) -> int:
    offsets = ([box.centre[0] - column for _, box in path] for path in labelled_paths().values())
    sides = ([x > 0 for x in path if abs(x) > LABELS_DEAD_BAND] for path in offsets)
    return sum(int(np.count_nonzero(np.diff(path))) for path in sides)


def true_dwells(period: float) -> Iterator[float]:
    boxes = [box for path in labelled_paths().values() for _, box in path]
    feet = [(min(box.centre[0], WIDTH - 1), min(box.y + box.h, HEIGHT - 1)) for box in boxes]
    for corners in parse_zones(ZONES).values():
        outline = np.multiply(corners, (WIDTH, HEIGHT)).astype(np.float32)
        yield period * sum(cv2.pointPolygonTest(outline, foot, False) >= 0 for foot in feet)


def handovers(rows: Rows, cut: int) -> list[bool]:
    """For each passage from one side of the overlap to the other, whether the id stayed."""
    found, places, kept = defaultdict(list), {(f, n): p for f, n, *p in floor_truth()}, []
    for frame, id_, *place in rows:
        found[frame].append((id_, place))
    for person, path in labelled_paths().items():
        last = None
        for frame, box in path:
            near = [(math.dist(place, places[frame, person]), id_) for id_, place in found[frame]]
            offset = box.centre[0] - cut
            if abs(offset) > (OVERLAP + box.w) / 2 and near and min(near)[0] <= HIT:
                if last and last[0] != (offset > 0):
                    kept.append(last[1] == min(near)[1])
                last = offset > 0, min(near)[1]
    return kept


def measure(variant: str) -> dict[str, str]:
    one, six, results = film(1, variant), film(6, variant), {}
    for name, rows in {
        "View 1": alone(one),
        "View 6": alone(six),
        "Both, unmerged": alone(one, six),
        "Both, merged": merged(one, six),
    }.items():
        results[f"{name}: floor IDF1, median error"] = "{:.1f}, {:.2f} m".format(
            *floor_scores(rows)
        )

    for columns in LINES, MORE_LINES:
        (counts, dwells), truth = counted(one, columns), list(map(true_crossings, columns))
        wrong = f"{np.abs(np.subtract(counts, truth)).sum() / sum(truth):.1%} wrong"
        if columns is LINES:
            results[f"Crossings of three lines: {truth}"] = f"{counts}: {wrong}"
        else:
            results[f"Crossings of {len(columns)} other lines: {sum(truth)} in all"] = wrong
    truth = true_dwells(one.frames[1][1] - one.frames[0][1])
    results["Time in four zones"] = ", ".join(f"{a / b - 1:+.1%}" for a, b in zip(dwells, truth))

    for cut in CUTS:
        halves = film(1, variant, right=cut + OVERLAP // 2), film(1, variant, cut - OVERLAP // 2)
        kept = handovers(merged(*halves), cut)
        results[f"View 1 cut at x = {cut}: ids kept"] = f"{sum(kept)} of {len(kept)}"
    microseconds = figure(1e6 * one.seconds["site"] / len(one.frames), 0)
    share = one.seconds["site"] / one.seconds["scene"]
    results["Floor, three lines and a zone"] = f"{microseconds} µs, {share:.1%} of the scene"
    return results


@click.command()
@click.argument("variants", nargs=-1, type=click.Choice(VARIANTS))
def main(variants: tuple[str, ...]) -> None:
    """Score PETS09-S2L1 from motion, in these VARIANTS or all."""
    limit_threads(1)
    columns = {variant: measure(variant) for variant in variants or VARIANTS}
    names = next(iter(columns.values()))
    rows = [[name, *(column[name] for column in columns.values())] for name in names]
    print_table("A site", ["", *map(str.capitalize, columns)], rows)


if __name__ == "__main__":
    main()
