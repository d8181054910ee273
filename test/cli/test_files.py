"""Files as people have them: field cases D9 and I1 to I5, and --start and --end."""

import json
import resource
import sqlite3
import subprocess
import sys
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from mcap.writer import Writer
from PIL import Image
from recordings import IMAGE, boxes_message, image_message, write_bag
from rosbags.typesys import Stores, get_typestore

from olnt_ros.errors import InputError
from olnt_ros.io.bags.bag import DETECTIONS_TYPE, known_types
from olnt_ros.io.bags.writer import header
from olnt_ros.io.labels.boxes import read_labels
from olnt_ros.io.labels.detections import DetectionFile
from olnt_ros.io.records import nominal_stamp
from olnt_ros.io.sources import open_source
from olnt_ros.synthetic import texture

PICTURES = [texture(32, 24, seed=index) for index in range(6)]
VAN = np.array([(10 + 7 * index, 100, 70, 44) for index in range(30)], float)  # in 320x240


def saved(rows, title=""):
    Path("det.txt").write_text(title + "".join(",".join(map(str, row)) + "\n" for row in rows))
    return "det.txt"


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("ending", [[0.9], [0.9, -1, -1, -1]])
def test_corners_that_leave_the_image_as_sizes_are_read_as_corners(ending):
    path = saved([n, -1, x, y, x + w, y + h, *ending] for n, (x, y, w, h) in enumerate(VAN, 1))
    assert DetectionFile(path, (320, 240)).labels.boxes[:, 2:].tolist() == [[70, 44]] * 30
    for size in ((1920, 1080), None):
        with pytest.raises(InputError, match=r"may hold corners or sizes.*x1,y1,x2,y2"):
            read_labels(path, size)


def test_a_large_object_near_the_top_left_is_no_pair_of_corners():
    rows = [[n, -1, 10 + n, 20, 100, 230, 1, -1, -1, -1] for n in range(1, 30)]
    assert read_labels(saved(rows), (320, 240)).boxes[0].tolist() == [10, 19, 100, 230]
    named = saved((row[:7] for row in rows), "frame,id,x,y,w,h,score\n")
    assert read_labels(named, (320, 240)).boxes[0].tolist() == [10, 19, 100, 230]


def test_the_vans_corners(olnt, data):
    olnt("track", data / "field/van.mp4", "--detections", data / "field/van-corners.txt")
    tracks = read_labels("tracks.txt")
    assert np.median(tracks.boxes[:, 2:], axis=0) == pytest.approx([70, 44], abs=2)
    assert set(tracks.ids) == {1}


@pytest.mark.parametrize(
    ("title", "row"),
    [
        ("frame,id,x1,y1,x2,y2,score", "3,-1,11,21,41,61,0.5"),
        ("xmin,ymin,xmax,ymax,confidence,frame", "11,21,41,61,0.5,3"),
        ("Frame;Width;Height;Top;Left;Bottom;Right;Conf", "3;640;480;21;11;61;41;0,5"),
        ("frame,id,x1,y1,x2,y2,score,class", "3,-1,11,21,41,61,0.5,"),
        ("frame,x1,y1,x2,y2,score\n,px,px,px,px,", "3,11,21,41,61,0.5"),
        ("frame,cx,cy,w,h,score", "3,26,41,30,40,0.5"),
        ("# frame x_center y_center width height conf", "3 26 41 30 40 0.5"),
    ],
)
def test_a_header_names_corners_or_centres(title, row):
    Path("det.csv").write_text(f"{title}\n{row}\n")
    ((box, score, _),) = DetectionFile("det.csv", (640, 480)).at(3)
    assert (box, score) == ((10, 20, 30, 40), 0.5)


def yolo_folder(samples, name, ending=""):
    """The samples' detections. Like YOLO, it writes no file for an empty frame."""
    labels, folder = read_labels(samples / "det.txt"), Path("predict/labels")
    folder.mkdir(parents=True)
    for frame, (x, y, w, h) in zip(labels.frames, labels.boxes.tolist()):
        with (folder / name(frame)).open("a") as file:
            print(0, (x + w / 2) / 320, (y + h / 2) / 240, w / 320, h / 240, ending, file=file)
    return folder


@pytest.mark.parametrize(
    ("source", "name", "ending"),
    [
        ("video.mp4", lambda n: f"video_{n}.txt", "1.0"),
        ("video.mp4", lambda n: f"frame_{n - 1:06}.txt", ""),
        ("frames", lambda n: f"{n}.txt", "7"),
    ],
    ids=["Ultralytics", "from 0", "as the images, with ids"],
)
def test_a_yolo_folder_gives_the_clean_files_tracks(olnt, samples, source, name, ending):
    folder = yolo_folder(samples, name, ending)
    (folder / name(1)).touch()
    (folder / "classes.txt").write_text("cart\n")
    olnt("track", samples / source, "--detections", samples / "det.txt", "--out=clean.txt")
    olnt("track", samples / source, "--detections", "predict", "--table=table.csv")
    found, clean = read_labels("tracks.txt"), read_labels("clean.txt")
    assert found.ids.tolist() == clean.ids.tolist()
    assert np.abs(found.boxes - clean.boxes).max() < 0.1
    assert ",cart," in Path("table.csv").read_text()


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a_1.txt": "0 120 80 30 40"}, "a_1.txt, line 1: .*shares of the image"),
        ({"a_1.txt": "0 .1 .1 .2 .1 .2 .2 .1 .2"}, "9 numbers: give boxes"),
        ({"a_1.txt": "0.5 0.5 0.1 0.1 0"}, "the class must come first"),
        ({"a_1.txt": "", "b_1.txt": ""}, "two series"),
        ({"notes.txt": ""}, "holds no YOLO files"),
    ],
)
def test_a_bad_yolo_folder_names_the_cause(files, cause):
    for name, text in files.items():
        Path(name).write_text(text)
    with pytest.raises(InputError, match=cause):
        DetectionFile(".", (320, 240))


def save_stack(path, pictures=PICTURES, **options):
    first, *rest = (Image.fromarray(p[..., ::-1] if p.ndim == 3 else p) for p in pictures)
    first.save(path, save_all=True, append_images=rest, **options)
    return path


@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
def test_every_page_of_a_tiff_is_a_frame(compression):
    source = open_source(save_stack("stack.TIF", compression=compression), fps=5)
    assert np.array_equal([record.frame for record in source], PICTURES)
    assert (source.length, [record.stamp for record in source][:2]) == (6, [1, 1.2])


def test_a_folder_of_16_bit_stacks_is_one_recording():
    Path("run").mkdir()
    grey = [picture[..., 0] + np.uint16(3000) for picture in PICTURES]
    for name, part in {"p1.tif": grey[:3], "p2.tif": grey[3:4], "p10.tif": grey[4:]}.items():
        save_stack(f"run/{name}", part)
    records = list(open_source("run", start=2))
    assert [record.number for record in records] == [2, 3, 4, 5, 6]
    for record, pixels in zip(records, grey[1:]):
        assert np.corrcoef(record.frame.ravel(), pixels.ravel())[0, 1] > 0.99


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_stack_that_was_cut_off_says_so(caplog):
    path = Path(save_stack("stack.tif"))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    assert len(list(open_source(path))) == 3
    assert "page 4 of stack.tif: it is cut off" in caplog.text


@pytest.mark.parametrize(
    ("description", "cause"),
    [("images=6\nchannels=2", "several channels"), ("images=900", "900 images in 6 TIFF pages")],
)
def test_a_stack_whose_pages_are_not_its_frames_is_refused(description, cause):
    with pytest.raises(InputError, match=cause):
        open_source(save_stack("stack.tif", description=f"ImageJ=1.54\n{description}\n"))


def test_every_picture_of_a_gif_is_a_frame_at_its_own_time():
    records = list(open_source(save_stack("clip.gif", duration=200, loop=0)))
    assert [record.stamp for record in records] == pytest.approx(1 + np.arange(6) / 5)
    assert all(cv2.absdiff(r.frame, p).mean() < 5 for r, p in zip(records, PICTURES))


@pytest.mark.parametrize("indexed", [True, False])
def test_mcap_with_the_ros_1_profile(indexed, caplog):
    store = get_typestore(Stores.ROS1_NOETIC)
    with Path("old.mcap").open("wb") as file:
        writer = Writer(file, use_chunking=indexed)
        writer.start("ros1")
        text = store.generate_msgdef(IMAGE)[0].encode()
        channel = writer.register_channel(
            "/cam", "ros1", writer.register_schema("sensor_msgs/Image", "ros1msg", text)
        )
        for number, picture in enumerate(PICTURES, 1):
            message = image_message(picture, stamp := nominal_stamp(number, 10))
            message.header = store.types["std_msgs/msg/Header"](0, message.header.stamp, "eye")
            writer.add_message(channel, stamp, bytes(store.serialize_ros1(message, IMAGE)), stamp)
        writer.finish()
    assert np.array_equal([record.frame for record in open_source("old.mcap")], PICTURES)
    assert not caplog.text


def test_a_real_ros_1_mcap_and_a_foxy_bag(olnt, data):
    assert len(list(open_source(data / "field/ros1.mcap"))) == 40
    done = olnt("track", data / "field/foxy-bag", "--detections", "/detections")
    assert done.err.splitlines()[-1].startswith("1 track in 40 frames")
    assert not done.warnings


def test_foxys_detections_are_read_and_an_unknown_layout_is_named():
    store, stamp = known_types(foxy=True), nominal_stamp(1, 10)
    make, head = (lambda name, *fields: store.types[name](*fields)), header(stamp, "eye")
    box = make("vision_msgs/msg/BoundingBox2D", make("geometry_msgs/msg/Pose2D", 9, 9, 0), 6, 8)
    image = image_message(PICTURES[0], stamp)
    item = make("vision_msgs/msg/Detection2D", head, [], box, image, False, "")
    old = bytes(store.serialize_cdr(make(DETECTIONS_TYPE, head, [item]), DETECTIONS_TYPE))
    messages = [("/cam", stamp, image), ("/d", stamp, boxes_message([], stamp))]
    database = sqlite3.connect(write_bag(Path("bag"), messages, "SQLITE3") / "bag.db3")
    database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version=3")

    def detections(data):
        with database:
            database.execute("UPDATE messages SET data = ? WHERE id = 2", [data])
        return [record.detections for record in open_source("bag", detections_topic="/d")]

    assert detections(old)[0][0].box == (6, 5, 6, 8)
    with pytest.raises(InputError, match="another layout"):
        detections(old[:-40])
    database.close()


@pytest.mark.parametrize("name", ["out.mp4", "out.avi", "out.webm"])
def test_a_video_with_odd_sides_keeps_its_last_row_and_column(olnt, name):
    picture = np.zeros((75, 101, 3), np.uint8)
    picture[-1], picture[:, -1] = 255, 255
    olnt("detect", save_stack("odd.tif", [picture] * 3), "--video", name)
    frame = next(iter(open_source(name))).frame
    assert frame.shape == (76, 102, 3)
    assert min(frame[74].mean(), frame[:, 100].mean()) > 200 > 50 > frame[:72, :98].max()


def test_mp4_is_what_browsers_play_and_keeps_its_colours(olnt):
    picture = np.full((720, 1280, 3), (40, 50, 200), np.uint8)
    olnt("detect", save_stack("red.tif", [picture] * 3), "--video=out.mp4")
    with av.open("out.mp4") as file:
        codec = file.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
    assert cv2.absdiff(next(iter(open_source("out.mp4"))).frame, picture).max() <= 4


def test_ten_thousand_ids_are_scored_in_4_gb():
    pytest.importorskip("trackeval")
    path = saved((n // 10 + 1, n + 1, 50 * (n % 10) + 30, 30, 20, 20) for n in range(5000))
    done = subprocess.run(
        [sys.executable, "-m", "olnt_ros.cli", "eval", path, path, "--json"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9, 4 * 10**9)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert [json.loads(done.stdout)[name] for name in ("hota", "idf1")] == [100, 100]


@pytest.mark.parametrize("name", ["video.mp4", "frames", "my_bag"])
def test_start_and_end_choose_frames_that_keep_their_numbers_and_times(samples, name):
    whole, part = list(open_source(samples / name)), open_source(samples / name, start=31, end=40)
    assert [record[1:4] for record in part] == [record[1:4] for record in whole[30:40]]
    assert np.array_equal(next(iter(part)).frame, whole[30].frame)
    assert (part.expected, open_source(samples / name, start=81, end=999).expected) == (10, 10)


@pytest.mark.parametrize("detections", ["det.txt", "/detections"])
def test_detections_stay_with_their_frames_in_a_part(olnt, samples, detections):
    part = ["--detections", samples / detections, "--start=31", "--end=60"]
    assert not olnt("track", samples / "my_bag", *part).warnings
    tracks, truth = read_labels("tracks.txt"), read_labels(samples / "gt.txt")
    assert 31 <= tracks.frames[0] < tracks.frames[-1] == 60
    assert np.abs(np.sort(tracks.boxes[-3:], 0) - np.sort(truth.boxes[truth.span(60)], 0)).max() < 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--start=0", "count from 1"),
        ("--start=9 --end=8", "9 or more"),
        ("--start=91", "ends before"),
    ],
)
def test_a_part_that_does_not_exist_is_refused(olnt, samples, options, cause):
    assert cause in olnt("track", samples / "video.mp4", *options.split(), status=2).err
