"""`--table`, `--events`, `--set`, `olnt_ros.track` and `olnt merge`."""

import contextlib
import csv
import math
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pinhole import SIZE, Pinhole
from recordings import image_message, write_bag

import olnt_ros
from olnt_ros.errors import InputError
from olnt_ros.io.bags.bag import known_types
from olnt_ros.io.bags.writer import header
from olnt_ros.io.labels.boxes import read_labels
from olnt_ros.io.sources import open_source
from olnt_ros.io.tables.reader import read_floor_table
from olnt_ros.io.tables.writer import CsvWriter, append_rows
from olnt_ros.synthetic import texture

SETTINGS = {
    "floor_points": "0,0=0,7.5; 1,0=10,7.5; 1,1=10,0; 0,1=0,0",
    "lines": "door: 0.5,0 0.5,1",
    "zones": "=till: 0.6,0 1,0 1,1 0.6,1",
}
OPTIONS = [f"--set={name}={value}" for name, value in SETTINGS.items()]


def rows_of(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def as_text(rows):
    return [{key: "" if v is None else str(v) for key, v in row.items()} for row in rows]


def test_the_table_events_summary_and_video_tell_of_one_run(olnt, samples):
    arguments = "--detections", samples / "det.txt", "--table=t.csv", "--events=e.csv"
    done = olnt("track", samples / "frames", *arguments, *OPTIONS, "--video=v.avi")
    rows, boxes = rows_of("t.csv"), read_labels("tracks.txt")
    columns = "frame,time,id,class,state,confidence,x,y,w,h,vx,vy,floor_x,floor_y,speed"
    assert ",".join(rows[0]).startswith(columns)
    frame, time, x, y, w, h = np.array(
        [[r[k] for k in ("frame", "time", *"xywh")] for r in rows], float
    ).T
    assert time == pytest.approx((frame - 1) / 30, abs=1e-6)
    assert np.column_stack([x, y, w, h]) == pytest.approx(boxes.boxes, abs=0.011)
    last = rows[len(rows) // 2]
    assert float(last["floor_x"]) == pytest.approx(
        (float(last["x"]) + float(last["w"]) / 2) / 32, abs=0.01
    )
    assert np.median([float(row["speed"]) for row in rows if row["speed"]]) == pytest.approx(
        4, abs=0.1
    )

    events = rows_of("e.csv")
    assert [int(e["frame"]) for e in events] == sorted(int(e["frame"]) for e in events)
    assert sorted(e["direction"] for e in events if e["direction"]) == ["left", "right", "right"]
    assert {e["name"] for e in events if e["dwell"]} == {"'=till"}
    assert "door: 1 left, 2 right\n=till: 3 entered" in done.err
    drawn = list(open_source("v.avi"))[-1].frame
    assert (drawn[20:60, 160].mean(axis=0) > 128).tolist() == [False, True, True]

    table = olnt_ros.track(str(samples / "frames"), detections=samples / "det.txt", **SETTINGS)
    assert as_text(table) == rows
    assert as_text(table.events) == [e | {"name": e["name"].lstrip("'")} for e in events]
    assert table.counts["door"] == {"left": 1, "right": 2}


def test_set_wins_over_the_file_and_unknown_cells_are_empty(olnt, samples):
    given = "--config", samples / "params.yaml", "--detections", samples / "det.txt"
    olnt("track", samples / "frames", *given, "--set", "max_objects=1", "--table", "t.csv")
    rows = rows_of("t.csv")
    assert len({row["frame"] for row in rows}) == len(rows)
    assert {row["floor_x"] + row["speed"] + row["class"] for row in rows} == {""}
    olnt("detect", samples / "frames", "--set", "ignore_polygons=0,0 1,0 1,1 0,1")
    assert Path("detections.txt").read_text() == ""


def test_the_library_refuses_bad_input_before_any_row_is_asked_for(samples):
    with pytest.raises(InputError, match="did you mean 'zones'"):
        olnt_ros.track(samples / "video.mp4", zone="a: 0,0 1,0 1,1")
    first = next(olnt_ros.track(samples / "video.mp4", boxes=[(10, 20, 30, 40)]))
    assert [first[key] for key in ("frame", "time", "x", "class")] == [1, 0, 10, None]


@pytest.mark.parametrize("calibration", ["bag", "file"])
def test_a_lens_is_undistorted_and_a_bag_keeps_its_times(olnt, calibration):
    camera, types, stamp = Pinhole(distortion=-0.22), known_types().types, 1_700_000_000 * 10**9
    info, place = camera.info(), camera.place(0.65, 0.2)
    messages = [("/eye/image_raw", stamp, image_message(texture(*SIZE), stamp))]
    options = [f"--set=floor_points={camera.floor_points()}", "--table=t.csv"]
    if calibration == "bag":
        roi = types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
        fields = vars(info) | {"roi": roi, "d": np.array(info.d), "r": np.eye(3).ravel()}
        kind = types["sensor_msgs/msg/CameraInfo"]
        message = kind(header(stamp, "eye"), binning_x=0, binning_y=0, **fields)
        messages.append(("/eye/camera_info", stamp, message))
    else:
        names = {"camera_matrix": info.k, "distortion_coefficients": info.d}
        tree = {key: {"data": list(map(float, v))} for key, v in names.items()}
        tree |= {"image_width": 640, "image_height": 480}
        Path("ost.yaml").write_text(
            yaml.dump(tree | {"projection_matrix": {"data": info.p.tolist()}})
        )
        options.append("--camera-info=ost.yaml")
    box = ",".join(map(str, camera.box(*place)))
    olnt("track", write_bag(Path("bag"), messages), "--box", box, *options)
    (row,) = rows_of("t.csv")
    assert math.dist(place, (float(row["floor_x"]), float(row["floor_y"]))) < 0.01
    assert float(row["time"]) == 1_700_000_000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "lines"], "give NAME=VALUE"),
        (["--set", "sensitivty=2"], "did you mean 'sensitivity'"),
        (["--set", "max_objects=many"], "give a whole number"),
        (["--set", "lines=a: 0,0 1,1", "--set", "lines=b: 0,1 1,0"], "lines twice"),
        (["--set", "floor_points=0,0=0,0; 0.5,0=1,0; 1,0=2,0; 0,1=0,1"], "collinear"),
        (["--events", "e.csv"], "needs lines or zones"),
        (["--table", "tracks.txt"], "another output"),
        (["--camera-info", "t.csv", "--table", "x.csv"], "not a calibration"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(olnt, samples, arguments, message):
    Path("t.csv").write_text("earlier")
    assert message in olnt("track", samples / "frames", "--table=t.csv", *arguments, status=2).err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"t.csv": "earlier"}


@given(st.text("=+-@ \t\r\n;,\"'a1é", max_size=8))
def test_no_text_becomes_a_formula_whichever_separator_a_spreadsheet_expects(tmp_path, text):
    with CsvWriter(tmp_path / "t.csv", ["class", "x"]) as writer:
        writer.write([(text, 1.5)])
    for separator in ",;\t":
        with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
        assert not any(cell.strip().startswith(tuple("=+-@")) for cell in cells)
    (row,) = rows_of(tmp_path / "t.csv")
    assert row["class"].replace("'", "") == text.replace("'", "").replace("\r", "\n")


def write_table(name, fps, start, end, offset=0.0):
    """A walker at 1 m/s, as a camera that sees it between these times reports it."""
    lines = ["frame,time,id,class,floor_x,floor_y"]
    for frame in range(round(start * fps), round(end * fps)):
        lines.append(f"{frame + 1},{offset + frame / fps:.6f},7,person,{frame / fps:.3f},2.0")
    Path(name).write_text("\n".join(lines) + "\n")


@pytest.mark.parametrize("offset", [0, 1.7e9])
def test_merged_rows_go_on_at_the_first_tables_rate_where_it_has_none(olnt, offset):
    write_table("a.csv", 10, 3, 6, offset)
    write_table("b.csv", 25, 0, 4, offset)
    write_table("c.csv", 4, 5, 9, offset)
    Path("empty.csv").write_text("frame,time,id,floor_x,floor_y\n")
    assert olnt("merge", "a.csv", "b.csv", "c.csv", "empty.csv").err.startswith("1 object from 4")
    rows = rows_of("site.csv")
    assert ",".join(rows[0]).startswith("frame,time,id,floor_x,floor_y,speed,cameras")
    assert [int(row["frame"]) for row in rows] == list(range(4, 91))
    for row in rows:
        time = (int(row["frame"]) - 1) / 10
        found = float(row["time"]) - offset, float(row["floor_x"]), float(row["speed"])
        assert found == pytest.approx((time, time, 1), abs=0.05)
    assert [(r["id"], r["cameras"], r["class"]) for r in rows][30] == ("1", "2", "person")
    assert rows[-1]["tracks"] == "c:7"


def test_merging_uses_no_later_row(olnt):
    write_table("a.csv", 10, 0, 6)
    write_table("b.csv", 7, 1, 6)
    olnt("merge", "a.csv", "b.csv", "--out=whole.csv")
    write_table("b.csv", 7, 1, 3)
    olnt("merge", "a.csv", "b.csv")
    assert rows_of("site.csv")[:25] == rows_of("whole.csv")[:25]


def test_a_long_time_with_nobody_costs_nothing(olnt):
    write_table("a.csv", 30, 0, 1)
    write_table("b.csv", 30, 200_000, 200_001)
    assert olnt("merge", "a.csv", "b.csv").err.startswith("2 objects")


def test_a_table_that_a_spreadsheet_saved_gives_the_same(olnt):
    write_table("a.csv", 10, 0, 2)
    olnt("merge", "a.csv", "--out=clean.csv")
    head, *rows = Path("a.csv").read_text().replace(",", ";").replace(".", ",").splitlines()
    lines = ["\ufeffDoor camera;;", head.title(), *reversed(rows), ";;;;;"]
    Path("a.csv").write_bytes("\r\n".join(lines).encode())
    olnt("merge", "a.csv")
    assert rows_of("site.csv") == rows_of("clean.csv")


HEAD = "frame,time,id,floor_x,floor_y\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,1,20,20,5,5,1,-1,-1,-1\n", "give a file of `olnt track --table`"),
        ("frame,time,id,x,y\n1,0,1,2,2\n", "no column floor_x, floor_y"),
        (HEAD + "1,0,1,,\n", "track with floor_points"),
        (HEAD + "1,0,1,2,2\n2,0.1,1,2,x\n", "line 3: 'x' is not a number"),
        (HEAD + "1,0,1,2,2\n2,0.1,1,2\n", "line 3: 4 cells"),
        (HEAD + "1,0,1,2,2\n1,0,1,3,3\n", "line 3: its id is in this frame twice"),
        (HEAD + "1,5,1,2,2\n2,4,1,3,3\n", "line 3: time does not go on"),
        (HEAD + "0,0,1,2,2\n", "line 2: the frame must be"),
        (HEAD + "1,1700000000,1,2,2\n", "on one clock"),
    ],
)
def test_an_unusable_table_is_refused_with_the_cause(olnt, text, message):
    write_table("a.csv", 10, 0, 1)
    Path("b.csv").write_text(text)
    assert message in olnt("merge", "a.csv", "b.csv", status=2).err
    assert not Path("site.csv").exists()


def test_merge_overwrites_no_input_and_takes_each_table_once(olnt):
    write_table("a.csv", 10, 0, 1)
    assert "overwrite an input" in olnt("merge", "a.csv", "--out=a.csv", status=2).err
    assert "twice" in olnt("merge", "a.csv", "./a.csv", status=2).err


CELLS = st.sampled_from(["1", "2", "0.5", "-1", "", "nan", "inf", "1e400", "x", '"', '"1,5"'])


@given(st.lists(st.lists(CELLS, min_size=7, max_size=8).map(",".join), max_size=4))
def test_any_table_is_read_or_refused(tmp_path, lines):
    path = tmp_path / "t.csv"
    path.write_text("\n".join([HEAD.strip() + ",sigma_x,correlation", *lines]))
    with contextlib.suppress(InputError):
        table = read_floor_table(path)
        tracks = [track for index in range(len(table.times)) for track in table.tracks(index)]
        assert np.isfinite([(track.x, track.y, *track.covariance) for track in tracks]).all()
        assert (np.diff(table.times) > 0).all()


def test_a_log_goes_on_after_a_power_cut_and_spoils_no_other_file(tmp_path):
    log = tmp_path / "log.csv"
    append_rows(log, ["a", "b"], [(1, "=x")])
    log.write_text(log.read_text() + "2,")
    append_rows(log, ["a", "b"], [(3, None)])
    with pytest.raises(InputError, match="holds something else"):
        append_rows(log, ["c"], [(4,)])
    assert log.read_text() == "a,b\n1,'=x\n2,\n3,\n"
