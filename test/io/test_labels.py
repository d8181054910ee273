"""Label and detection files as programs, spreadsheets and people save them."""

import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from olnt_ros.boxes import Box, Detection
from olnt_ros.errors import InputError
from olnt_ros.io.labels.boxes import check_ids, read_labels
from olnt_ros.io.labels.detections import DetectionFile
from olnt_ros.io.tracks import TrackWriter

CLEAN = "1,7,11,21.5,30,40,1,-1,-1,-1\n2,7,12,22.5,31,41,1,-1,-1,-1\n"
BOXES = [[10, 20.5, 30, 40], [11, 21.5, 31, 41]]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / "boxes.txt"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("1,-1,-1,-1", "95,3"),
        "0,1,2,3,4,5,6,7,8,9\n" + CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("\n", ",,\n,,,,\n\n"),
        CLEAN.replace("21.5", '"21,5"').replace("-1", "−1"),
        "\n".join(reversed(CLEAN.split())),
        "Étiquettes, caméra 1\n\n".encode("cp1252") + CLEAN.encode(),
        "# by hand\nframe,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n" + CLEAN + "# end",
        "frame,id,x,y,w,h,conf,x,y,z\n" + CLEAN,
        "Track ID;Frame;Width;Height;Left;Top\n7;1;30;40;11;21,5\n7;2;31;41;12;22,5",
        "label,file,frame,id,x,y,w,h\ncat,a.png,1,7,11,21.5,30,40\n,b.png,2,7,12,22.5,31,41",
        CLEAN.replace("-1,-1,-1", "a\tb"),
        "1.0,7.0,1.1e1,21.5,30,40\n2.0,7.0,12,22.5,31,41",
    ],
)
def test_mot_text_in_any_spelling(saved, text):
    labels = read_labels(saved(text))
    assert (labels.frames.tolist(), labels.ids.tolist()) == ([1, 2], [7, 7])
    assert labels.boxes.tolist() == BOXES


@pytest.mark.parametrize(
    "text",
    [
        "10,20.5,30,40\nnan,nan,nan,nan\n11,21.5,31,41\n",
        "10\t20.5\t30\t40\n0\t0\t0\t0\n11\t21.5\t31\t41",
        "10 20.5 30 40\nNaN\n11,21.5,31,41",
        "x,y,w,h\n10,20.5,30,40\n-1,-1,-1,-1\n11,21.5,31,41",
        "25,20.5,40,40,25,60.5,10,40\n0\n11,21.5,31,41",
        "10,20.5,30,40\n2\n11,21.5,42,21.5,42,62.5,11,62.5",
        "m10,20.5,30,40,5,100,7\nm0,0,0,0,0\nm11,21.5,31,41,9,80",
    ],
    ids=["nan", "zeros", "spaces", "header", "VOT polygon", "VOT result", "VOT mask"],
)
def test_one_object_with_an_absence(saved, text):
    labels = read_labels(saved(text))
    assert (labels.frames.tolist(), labels.length, labels.has_ids) == ([1, 3], 3, False)
    assert labels.boxes.tolist() == BOXES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "3,7,12,22", "line 3: 4 numbers, but line 1 has 10"),
        (CLEAN + "3,7,12,2x,31,41,1,-1,-1,-1", "line 3: '2x' is not a number"),
        (CLEAN + "3,7,12,,31,41,1,-1,-1,-1", "line 3: the box is incomplete"),
        (CLEAN + "\n3,7,12,22,-31,41,1,-1,-1,-1", "line 4: the box has a negative side"),
        (CLEAN + "0,7,12,22,31,41,1,-1,-1,-1", "line 3: frame 0"),
        (CLEAN + "1e12,7,12,22,31,41,1,-1,-1,-1", "line 3: the frame must be"),
        (CLEAN + "3,7.5,12,22,31,41,1,-1,-1,-1", "line 3: the id must be"),
        (CLEAN + CLEAN, "line 3: id 7 is in frame 1 twice"),
        (CLEAN.replace(",7,", ",-1,"), "line 1: the ids are missing"),
        ("1,10,20,30,40", "line 1: 5 numbers are no known layout"),
        ("x1,y1,x2,h\n10,20,40,60", "column x2 is only part of a box"),
        ("1O,20,30,40\n11,21,31,41", "line 1: '1O' is not a number"),
        ("1,1,0.1,0.2,0.05,0.3\n2,1,0.1,0.2,0.05,0.3", "line 1: .* shares of the image"),
        ("10,20,30,40\n#REF!,21,31,41", "line 2: '#REF!' is not a number"),
        ("hello", "no rows of numbers"),
        (CLEAN.encode("utf-16"), "line 1: .*UTF-8"),
        ("1," * 100_000, "line 1: this is not plain text"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_bad_file_names_the_line_and_the_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        check_ids(read_labels(saved(text)))


SIDES = st.integers(32, 60_000).map(lambda sixteenths: sixteenths / 16)


@given(st.lists(st.builds(Box, SIDES, SIDES, SIDES, SIDES), max_size=5))
def test_written_detections_come_back_exactly(tmp_path, boxes):
    detections = [Detection(box, 0.5) for box in boxes]
    with TrackWriter(tmp_path / "det.txt") as writer:
        writer.write_detections(4, detections)
    assert DetectionFile(tmp_path / "det.txt").at(4) == detections


CELLS = st.sampled_from(
    ["1", "2", "0", "-1", "3.5", "4,5", "", "nan", "inf", "1e400", "x", "w", '"']
)
LINES = st.builds(str.join, st.sampled_from([*",; \t"]), st.lists(CELLS, max_size=10))
HEADERS = st.permutations(["frame", "id", "x", "y", "w", "h", "score", "class"]).map(",".join)
ROWS = st.lists(st.just("2") | CELLS, min_size=7, max_size=9).map(",".join)
TABLES = st.tuples(HEADERS, st.just("2,2,2,2,2,2,2,2"), ROWS).map("\n".join)


@pytest.mark.filterwarnings("error")
@given(st.lists(LINES, max_size=4).map("\n".join) | st.binary(max_size=60) | TABLES)
def test_any_text_gives_sound_boxes_or_one_line(saved, text):
    with contextlib.suppress(InputError):
        labels = read_labels(saved(text))
        assert np.isfinite(labels.boxes).all()
        assert (labels.boxes[:, 2:] >= 0).all()
        assert ((labels.frames >= 1) & (labels.frames <= labels.length)).all()


@pytest.mark.parametrize(
    ("frames", "wanted"), [([1, 2, 3, 6], "dddeedeeeeeee"), ([1, 4, 7], "d--d--d----ee")]
)
def test_frames_that_a_detector_skipped_differ_from_empty_ones(saved, frames, wanted):
    file = DetectionFile(saved("".join(f"{frame},-1,5,5,9,9,-1\n" for frame in frames)))
    found = [file.at(number) for number in range(1, 14)]
    assert "".join("-" if item is None else "d" if item else "e" for item in found) == wanted
    assert found[0] == [Detection(Box(4, 4, 9, 9), 1.0)]


def test_a_frame_with_too_many_detections_is_refused(saved):
    with pytest.raises(InputError, match="line 2: frame 2 has 1001 detections"):
        DetectionFile(saved("1,-1,5,5,9,9,1\n" + "2,-1,5,5,9,9,1\n" * 1001))


@pytest.mark.parametrize(
    ("ending", "label"),
    [
        ("2,-1,-1", "2"),
        ("traffic light", "traffic light"),
        ("-1,-1,-1", ""),
        ("4.48,5.5,0", ""),
        ("3D printer", "3D printer"),
    ],
)
def test_the_eighth_column_is_a_class(saved, ending, label):
    file = DetectionFile(saved(f"1,-1,5,5,9,9,0.5,{ending}"))
    assert file.at(1) == [Detection(Box(4, 4, 9, 9), 0.5, label)]


def test_an_empty_row_among_one_objects_boxes_is_named(saved, caplog):
    assert read_labels(saved("10,20,30,40\n" * 2 + ",,,\n10,20,30,40")).length == 3
    assert "line 3: counted as no frame" in caplog.text


@pytest.mark.parametrize(
    ("text", "score"),
    [
        ("frame,x,y,w,h,score,class\n1,5,5,9,9,0.5,2", 0.5),
        ("frame,id,x,y,w,h,class\n1,-1,5,5,9,9,2", 1),
        ("class;conf;frame;x;y;w;h\n2;0,5;1;5;5;9;9\nNA;0,5;2;5;5;9;9", 0.5),
    ],
)
def test_a_header_may_leave_out_the_id_or_the_score(saved, text, score):
    assert DetectionFile(saved(text)).at(1) == [Detection(Box(4, 4, 9, 9), score, "2")]


@pytest.mark.parametrize("cell", ["1,200.00", "1.200,00", "1\xa0200", "1,200"])
def test_grouped_thousands(saved, cell):
    assert read_labels(saved(f"{cell};20.5;30;40")).boxes[0, 0] == 1200


def test_a_point_groups_thousands_only_beside_decimal_commas(saved):
    assert read_labels(saved("1.200;20,5;30;40")).boxes[0, 0] == 1200
    assert read_labels(saved("1.200;20.5;30;40")).boxes[0, 0] == 1.2


def test_a_class_name_that_is_not_utf_8_is_named(saved, caplog):
    read_labels(saved("1,-1,5,5,9,9,1,vélo".encode("cp1252")))
    assert "v\ufffdlo has lost a letter" in caplog.text
