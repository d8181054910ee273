import contextlib
import json
import shutil
import sqlite3
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from recordings import boxes_message, compressed_message, image_message, write_bag, write_ros1_bag
from rosbags import rosbag2

from olnt_ros.boxes import Box, Detection
from olnt_ros.errors import InputError
from olnt_ros.io.bags.bag import DETECTIONS_TYPE, Bag, known_types
from olnt_ros.io.bags.files import zstd
from olnt_ros.io.bags.writer import BagWriter
from olnt_ros.io.messages import MAX_DETECTIONS, read_detection, read_detections
from olnt_ros.io.sources import open_source
from olnt_ros.scene import Track
from olnt_ros.synthetic import texture

STEP = 10**8
STAMPS = [1_700_000_000_123_456_789 + STEP * index for index in range(12)]
FRAMES = [texture(32, 24, seed=index) for index in range(12)]
BOX = Box(1.5, 2.0, 8.0, 9.25)


def camera(topic="/cam", make=image_message, stamps=STAMPS, **changes):
    pairs = zip(FRAMES, stamps, STAMPS)
    return [(topic, time + 5, make(frame, stamp, **changes)) for frame, stamp, time in pairs]


def assert_whole(path, count=12):
    source = open_source(path)
    records = list(source)
    assert [record.nanoseconds for record in records] == STAMPS[:count]
    assert np.array_equal([record.frame for record in records], FRAMES[:count])
    assert (source.length, records[0].frame_id) == (count, "eye")
    assert source.fps == 10 or count == 1


@pytest.mark.parametrize("compression", [None, "FILE", "MESSAGE"])
@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_ros2_bags_by_their_folder_or_any_file(tmp_path, storage, compression):
    bag = write_bag(tmp_path / "my bäg", camera(), storage, compression)
    for path in (bag, *bag.iterdir()):
        assert_whole(path)


def test_mcap_with_compressed_chunks_of_compressed_images(tmp_path):
    assert_whole(write_bag(tmp_path / "bag", camera(make=compressed_message), "MCAP", "STORAGE"))


def test_a_path_that_means_something_in_a_uri(tmp_path):
    (tmp_path / "run #2, 50%25?").mkdir()
    bag = write_bag(tmp_path / "bag", camera(), "SQLITE3")
    assert_whole(bag.rename(tmp_path / "run #2, 50%25?" / "bag"))


@pytest.mark.parametrize("compression", [None, "BZ2", "LZ4"])
def test_ros1_bags(tmp_path, compression):
    assert_whole(write_ros1_bag(tmp_path / "old.bag", camera(), compression))


def test_a_humble_bag_holds_no_definitions(tmp_path):
    labels = [("/boxes", STAMPS[0], boxes_message([("", BOX)], STAMPS[0]))]
    bag = write_bag(tmp_path / "bag", camera() + labels, "SQLITE3")
    with contextlib.closing(sqlite3.connect(bag / "bag.db3")) as database:
        database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version=3")
    assert_whole(bag)
    assert next(iter(open_source(bag, detections_topic="boxes"))).detections == [Detection(BOX)]


@pytest.mark.parametrize("compression", [None, "MESSAGE"])
def test_metadata_that_gives_another_qos_than_the_storage(tmp_path, compression):
    metadata = write_bag(tmp_path / "bag", camera(), "SQLITE3", compression) / "metadata.yaml"
    never = {"sec": 0, "nsec": 0}
    qos = dict.fromkeys(("history", "depth", "reliability", "durability", "liveliness"), 1)
    qos |= dict.fromkeys(("deadline", "lifespan", "liveliness_lease_duration"), never)
    text = json.dumps(json.dumps([qos | {"avoid_ros_namespace_conventions": False}]))
    metadata.write_text(metadata.read_text().replace("profiles: ''", f"profiles: {text}"))
    assert "lifespan" in metadata.read_text()
    assert_whole(metadata)


@pytest.fixture
def split(tmp_path):
    folder = tmp_path / "split"
    folder.mkdir()
    names = [f"split_{index}.mcap" for index in range(12)]
    for name, message in zip(names, camera()):
        shutil.copy(write_bag(tmp_path / name, [message]) / f"{name}.mcap", folder / name)
    metadata = yaml.safe_load((write_bag(tmp_path / "all", camera()) / "metadata.yaml").read_text())
    metadata["rosbag2_bagfile_information"]["relative_file_paths"] = names
    (folder / "metadata.yaml").write_text(yaml.safe_dump(metadata))
    return folder


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])


def test_a_split_bag(split):
    assert_whole(split)
    assert_whole(split / "split_3.mcap")


def test_a_split_bag_that_was_cut_off_gives_its_whole_parts(split, caplog):
    (split / "metadata.yaml").unlink()
    (split / "split_11.mcap").write_bytes(b"")
    assert_whole(split, 11)
    assert "split_11.mcap is damaged, or its recording was cut off" in caplog.text


def test_a_part_that_is_missing_in_the_middle_is_named(split):
    (split / "split_4.mcap").unlink()
    with pytest.raises(InputError, match=r"split_4\.mcap: No such file"):
        open_source(split)


def test_a_bag_that_was_cut_off_while_its_parts_were_compressed(split):
    (split / "metadata.yaml").write_text("")
    for index in range(11):
        part = split / f"split_{index}.mcap"
        part.with_suffix(".mcap.zstd").write_bytes(zstd.compress(part.read_bytes()))
        if index < 10:
            part.unlink()
    cut(split / "split_10.mcap.zstd")
    assert_whole(split)


@pytest.mark.parametrize("compression", [None, "MESSAGE"])
def test_sqlite_that_was_never_closed_needs_no_metadata(tmp_path, compression):
    bag = write_bag(tmp_path / "bag", camera(), "SQLITE3", compression)
    (bag / "metadata.yaml").unlink()
    assert_whole(bag)


@pytest.fixture(scope="module", params=[None, "STORAGE"])
def chunked(request, tmp_path_factory):
    """An MCAP file with a chunk for each frame, and where the chunks end."""
    padded = camera(data=bytes(1 << 20))
    for frame, (_, _, message) in zip(FRAMES, padded):
        message.data = np.r_[frame.ravel(), message.data]
    bag = write_bag(tmp_path_factory.mktemp("chunked") / "bag", padded, "MCAP", request.param)
    with rosbag2.Reader(bag / "bag.mcap") as reader:
        ends = [chunk.chunk_start_offset + chunk.chunk_length for chunk in reader.storage.chunks]
    assert len(ends) == 12
    return (bag / "bag.mcap").read_bytes(), ends


@given(st.integers(0, 11), st.integers(0, 300))
def test_mcap_gives_every_frame_before_its_cut(tmp_path, caplog, chunked, last, beyond):
    data, ends = chunked
    (tmp_path / "cut_0.mcap").write_bytes(data[: ends[last] + beyond])
    caplog.clear()
    assert_whole(tmp_path, last + 1)
    assert f"cut off: reading the {last + 1} messages" in caplog.text


def test_mcap_that_ends_in_zeros_after_a_power_cut(tmp_path, chunked):
    data, ends = chunked
    (tmp_path / "cut.mcap").write_bytes(data[: ends[4]] + bytes(5000))
    assert_whole(tmp_path / "cut.mcap", 5)


@given(st.floats(0, 1, exclude_max=True))
def test_a_database_gives_the_frames_before_its_cut(tmp_path_factory, caplog, share):
    messages = camera()
    for _, _, message in messages:
        message.data = np.r_[message.data, np.zeros(50_000, np.uint8)]
    file = write_bag(tmp_path_factory.mktemp("cut") / "b", messages, "SQLITE3") / "b.db3"
    size = int(file.stat().st_size * (0.4 + 0.5 * share))
    file = file.rename(file.with_name("take #2.db3"))
    file.write_bytes(file.read_bytes()[:size])
    caplog.clear()
    frames = [record.frame for record in open_source(file)]
    assert size // 53_000 - 3 <= len(frames) < 12
    assert np.array_equal(frames, FRAMES[: len(frames)])
    assert "was cut off" in caplog.text


def test_messages_that_are_still_in_the_journal_are_read(tmp_path):
    whole = write_bag(tmp_path / "whole", camera(), "SQLITE3") / "whole.db3"
    bag = write_bag(tmp_path / "bag", camera()[:5], "SQLITE3")
    with contextlib.closing(sqlite3.connect(bag / "bag.db3")) as recorder:
        recorder.executescript(
            f"PRAGMA journal_mode = WAL; ATTACH '{whole}' AS whole;"
            "INSERT INTO messages SELECT * FROM whole.messages WHERE id > 5"
        )
        copy = shutil.copytree(bag, tmp_path / "copy", ignore=shutil.ignore_patterns("*.yaml"))
    assert_whole(copy)


@pytest.mark.parametrize(
    ("storage", "repair"), [("MCAP", "mcap recover '{}' -o"), ("SQLITE3", "sqlite3 '{}' '.clone")]
)
def test_a_file_with_nothing_whole_names_its_repair(tmp_path, storage, repair):
    file = next(write_bag(tmp_path / "my bag", camera(), storage).glob("my*"))
    file.write_bytes(file.read_bytes()[:2000])
    with pytest.raises(InputError, match=f"cut off.*`{repair.format(file)}"):
        open_source(file.parent)


def test_a_truncated_ros1_bag_names_its_repair(tmp_path):
    cut(write_ros1_bag(tmp_path / "run.bag.active", camera()))
    with pytest.raises(InputError, match=r"cut off.*`rosbag reindex /.*/run\.bag\.active`"):
        open_source(tmp_path / "run.bag.active")


def test_bags_whose_names_hold_dots_are_not_joined(tmp_path):
    for name in ("2024.01.05.bag", "2024.01.06.bag"):
        write_ros1_bag(tmp_path / name, camera())
    with pytest.raises(InputError, match="several recordings"):
        open_source(tmp_path)


@given(st.integers(0, 900), st.text(":-[]{}\n \t'!&*1", max_size=4))
def test_any_slip_in_the_metadata_gives_frames_or_a_refusal(tmp_path_factory, place, slip):
    metadata = write_bag(tmp_path_factory.mktemp("slip") / "b", camera()) / "metadata.yaml"
    text = metadata.read_text()
    metadata.write_text(text[:place] + slip + text[place:])
    with contextlib.suppress(InputError):
        assert len(list(open_source(metadata))) == 12


@given(st.sampled_from(["mcap", "db3", "bag"]), st.integers(-3000, 5000), st.binary(max_size=4))
def test_any_damage_gives_frames_or_a_refusal(tmp_path_factory, kind, place, noise):
    folder = tmp_path_factory.mktemp("damaged")
    if kind == "bag":
        file = write_ros1_bag(folder / "b.bag", camera()[:3])
    else:
        file = write_bag(folder / "b", camera()[:3], "MCAP" if kind == "mcap" else "SQLITE3")
        file /= f"b.{kind}"
    data = bytearray(file.read_bytes())
    for offset, value in enumerate(noise):
        data[place + offset] = value
    file.write_bytes(data)
    with contextlib.suppress(InputError):
        assert 0 < len(list(open_source(file))) <= 3


def test_the_only_camera_is_chosen_past_depth_copies_and_our_own_images(tmp_path):
    depth = camera("/aligned", encoding="16UC1", step=64)
    others = camera("/cam/compressed", compressed_message) + camera("/annotated") + depth
    bag = write_bag(tmp_path / "bag", camera() + others)
    assert open_source(bag).topic == "/cam"
    assert open_source(bag, "aligned").topic == "/aligned"


def test_several_cameras_are_listed(tmp_path):
    bag = write_bag(
        tmp_path / "bag", camera("/left") + camera("/right/compressed", compressed_message)
    )
    for topic in (None, "/middle"):
        with pytest.raises(InputError, match=r"--topic.*/left, /right/compressed"):
            open_source(bag, topic)
    assert open_source(bag, "/right").topic == "/right/compressed"


def test_a_bad_frame_is_skipped_and_counted(tmp_path, caplog):
    messages = camera()
    for index in (0, 5):
        messages[index][2].data = messages[index][2].data[:10]
    numbers = [record.number for record in open_source(write_bag(tmp_path / "bag", messages))]
    assert numbers == [2, 3, 4, 5, *range(7, 13)]
    assert "frame 1 of /cam" in caplog.text
    assert "skipped 2 of 12 frames" in caplog.text


@pytest.mark.parametrize("stamp", [0, 7 * 10**9])
def test_zero_or_stuck_stamps_take_their_rate_from_the_recording(tmp_path, caplog, stamp):
    found = ("/d", STAMPS[4] + 9, boxes_message([("", BOX)], stamp))
    bag = write_bag(tmp_path / "bag", [*camera(stamps=[stamp] * 12), found])
    source = open_source(bag, detections_topic="/d")
    assert source.fps == 10
    assert {record.stamp for record in source} == {0}
    assert [record.number for record in source if record.detections] == [5]
    assert caplog.text.count("are stuck at 7.000 s") == bool(stamp)


@pytest.mark.parametrize("error", [0, STEP // 3, -STEP // 3])
def test_late_detections_go_to_the_frame_of_their_stamp(tmp_path, error):
    sent = {2: [("", BOX)], 3: [], 8: [("", BOX), ("", BOX)]}
    late = [
        ("/d", STAMPS[i] + 7 * STEP, boxes_message(b, STAMPS[i] + error)) for i, b in sent.items()
    ]
    source = open_source(write_bag(tmp_path / "bag", camera() + late), detections_topic="/d")
    wanted = [[Detection(BOX)] * len(sent[i]) if i in sent else None for i in range(12)]
    assert [record.detections for record in source] == wanted


def test_detections_of_another_clock_are_refused(tmp_path):
    bag = write_bag(tmp_path / "bag", [*camera(), ("/d", STAMPS[0], boxes_message([], 5))])
    with pytest.raises(InputError, match="has a frame's stamp"):
        list(open_source(bag, detections_topic="/d"))


def test_too_many_detections_are_refused():
    with pytest.raises(InputError, match=f"limit is {MAX_DETECTIONS}"):
        read_detections(SimpleNamespace(detections=[None] * (MAX_DETECTIONS + 1)))


def test_a_ros1_detection_under_its_likeliest_class():
    bbox = SimpleNamespace(center=SimpleNamespace(x=10, y=20), size_x=4, size_y=6)
    results = [SimpleNamespace(id=3, score=0.2), SimpleNamespace(id=7, score=0.6)]
    found = read_detection(SimpleNamespace(bbox=bbox, results=results))
    assert found == Detection(Box(8, 17, 4, 6), 0.6, "7")


def test_written_tracks_have_upstreams_type_and_the_frames_header(tmp_path):
    tracks = [Track("dog", 1, BOX, 0.75, angle=0.5, label="é"), Track("2", 2, BOX, placed=False)]
    for _ in range(2):  # the second run replaces the first
        with BagWriter(tmp_path / "out") as writer:
            writer.write(STAMPS[0], "eye", tracks, STAMPS[1])
    (entry,) = Bag(tmp_path / "out").read("/tracks")
    (item,) = entry.message.detections
    assert (entry.time, entry.logged, item.header.frame_id) == (STAMPS[0], STAMPS[1], "eye")
    assert (item.id, item.bbox.center.theta) == ("dog", -0.5)
    assert read_detection(item) == Detection(BOX, 0.75, "é")
    assert known_types().hash_rihs01(DETECTIONS_TYPE) == (
        "RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968"
    )


@pytest.mark.parametrize("name", ["take #2", "why?/out", "a%20b"])
def test_a_path_that_rosbags_would_misread_is_not_written(tmp_path, name):
    with pytest.raises(InputError, match="choose another"):
        BagWriter(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_recording_is_never_replaced(tmp_path):
    bag = write_bag(tmp_path / "bag", camera(), "SQLITE3")
    with pytest.raises(InputError, match="did not write"):
        BagWriter(bag)


@pytest.mark.parametrize(
    ("name", "suffix"),
    [
        ("ros1-ctu-raw/raw.bag", ""),
        ("ros2-converted-ctu-raw-mcap", ""),
        ("ros1-ctu-compressed", "/compressed"),
        ("ros2-converted-ctu-compressed-db3", "/compressed"),
    ],
)
def test_a_real_robots_cameras_look_the_same_in_every_form(data, name, suffix):
    topics = [f"/spot/camera/{side}/image" for side in ("frontleft", "hand_color", "hand_mono")]
    with pytest.raises(InputError, match=f"one of {', '.join(t + suffix for t in topics)}$"):
        open_source(data / "bags" / name)
    for topic in topics:
        (record,) = open_source(data / "bags" / name, topic)
        (raw,) = open_source(data / "bags/ros1-ctu-raw", topic)
        assert record.nanoseconds == raw.nanoseconds
        assert cv2.absdiff(cv2.blur(record.frame, (9, 9)), cv2.blur(raw.frame, (9, 9))).mean() < 2


def test_a_realsense_bag_gives_its_colour_camera(data):
    (record,) = open_source(data / "bags/ros1-realsense-depth-color")
    assert record.frame.shape == (480, 640, 3)


def test_a_bag_without_images_says_what_it_holds(data):
    with pytest.raises(InputError, match="no Image topic: it holds /rosout, /topic"):
        open_source(data / "bags/ros2-talker-noimages-mcap")
