import json
import re
from pathlib import Path

import pytest
from recordings import FRAMES, boxes_message, write_bag

from olnt_ros.boxes import Box
from olnt_ros.io.records import nominal_stamp


def otb(frames):
    return "".join(f"{10 + frame},20,30,40\n" for frame in frames)


def mot(frames, id_=1):
    return "".join(f"{frame},{id_},{11 + frame},21,30,40,1,-1,-1,-1\n" for frame in frames)


def topic(name, frames, id_="a", late=0):
    stamps = {frame: nominal_stamp(frame, 30) + late for frame in frames}
    return [
        (name, stamp + 10**8, boxes_message([(id_, Box(10 + frame, 20, 30, 40))], stamp))
        for frame, stamp in stamps.items()
    ]


TEN = range(1, 11)


@pytest.fixture
def evaluate(olnt):
    """Each side is text, or the messages of a bag."""

    def run(tracks, truth, *options, status=0):
        for name, content in (("tracks", tracks), ("truth", truth)):
            if isinstance(content, str):
                Path(name).write_text(content)
            else:
                write_bag(Path(name), content)
        done = olnt("eval", "tracks", "truth", "--json", *options, status=status)
        return done.err if status else json.loads(done.out)

    return run


FORMS = {"otb": otb(TEN), "mot": mot(TEN), "bag": topic("/boxes", TEN)}


@pytest.mark.parametrize("truth", FORMS)
@pytest.mark.parametrize("tracks", FORMS)
def test_the_same_boxes_in_any_two_forms_agree_to_the_pixel(evaluate, tracks, truth):
    scores = evaluate(FORMS[tracks], FORMS[truth])
    assert (scores["frames"], scores["overlap"], scores["centre_error"]) == (10, 1, 0)
    assert scores["flagged"] is None
    left_out = truth != "otb" and "hota" not in scores  # without TrackEval
    assert ["pip install trackeval" in note for note in scores["notes"]] == [True] * left_out


def test_frames_without_a_line_are_flagged(evaluate):
    scores = evaluate(mot([1, 2, 3, 6]), otb([1, 2]) + "nan,nan,nan,nan\n" * 3 + otb([6]))
    assert (scores["flagged"], scores["held"]) == (pytest.approx(2 / 3), 1)
    assert scores["wrong"] == pytest.approx(1 / 6)


def test_ignored_frames_are_neither_present_nor_absent(evaluate):
    truth = mot([1, 2, 3, 8]) + "4,1,15,21,30,40,0,-1,-1,-1\n"
    scores = evaluate(mot([1, 2, 3, 4, 5, 8]), truth)
    assert (scores["flagged"], scores["held"]) == (pytest.approx(2 / 3), 1)
    assert scores["wrong"] == pytest.approx(1 / 7)


def test_keyframe_labels_leave_the_other_frames_unscored(evaluate):
    scores = evaluate(mot(TEN), mot([1, 4, 7]))
    assert (scores["frames"], scores["overlap"], scores["flagged"]) == (3, 1, None)
    assert "3 keyframes" in scores["notes"][0]


def test_tracks_that_end_early_are_scored_with_a_note(evaluate):
    scores = evaluate(mot(range(1, 6)), otb(TEN))
    assert scores["overlap"] == 0.5
    assert re.match("truth, line 6: .*tracks ends at frame 5", scores["notes"][0])


@pytest.mark.parametrize(
    ("tracks", "truth", "message"),
    [
        (mot(TEN), otb(range(1, 8)), "tracks, line 8: .*frame 10, but truth ends at frame 7"),
        (otb(range(1, 8)), otb(TEN), "truth, line 8: .*frame 10, but tracks ends at frame 7"),
        (mot(TEN) + mot([4], 2), otb(TEN), "tracks, line 11: a second track.*--id"),
        (otb(TEN), mot(TEN) + mot([4], 2), "truth, line 11: a second object"),
        (mot([1]), "11,20,41,60", "truth, line 1: this is two corners"),
        (mot([1]), "26,40,30,40", "truth, line 1: this is a centre"),
        (mot(TEN), "", "holds no boxes"),
        (topic("/t", TEN), topic("/l", TEN, late=10**11), "share no stamp"),
        (topic("/t", [1, 2, 3, 4, 6, 7]), otb(TEN), "skips frames at message 5.*--source"),
        (topic("/t", TEN), topic("/a", TEN) + topic("/b", TEN), "--truth-topic, one of /a, /b"),
        (mot(TEN), topic("/l", range(1, 8)), "line 10: ends at frame 10, but the recording has 7"),
        (otb(range(1, 8)), topic("/l", TEN), "line 7: ends at frame 7, but the recording has 10"),
        (topic("/t", range(1, 8)), otb(TEN), "line 10: ends at frame 10, but the recording has 7"),
    ],
    ids=range(13),
)
def test_sides_that_disagree_get_no_score(evaluate, tracks, truth, message):
    assert re.search(message, evaluate(tracks, truth, status=2))


def test_one_of_several_tracks(evaluate):
    assert evaluate(mot(TEN) + mot([1, 10], 2), otb(TEN), "--id", "2")["overlap"] == 0.2


def test_bags_pair_by_stamp_whatever_each_leaves_out(evaluate):
    scores = evaluate(topic("/t", [1, 2, 3, 5, 6, 7, 8]), topic("/l", [2, 4, 6, 8], late=10**6))
    assert (scores["frames"], scores["overlap"]) == (4, 0.75)
    assert "no message for 1 labelled frames" in scores["notes"][0]


def test_a_source_numbers_the_frames_of_a_topic_with_gaps(evaluate, samples):
    scores = evaluate(topic("/t", [1, 2, 3, 5, 10]), otb(TEN), "--source", samples / "video.mp4")
    assert scores["overlap"] == 0.5


def test_a_source_at_another_rate_is_noticed(evaluate, samples):
    scores = evaluate(topic("/t", TEN), mot(TEN), "--source", samples / "frames", "--fps", "35")
    assert "ms off the frames'" in scores["notes"][0]


def test_one_bag_holds_both_sides(olnt):
    write_bag(
        Path("bag"), topic("/cam/tracks", TEN) + topic("/detections", [1]) + topic("/gt", TEN)
    )
    assert re.search(r"Frames +10 .*Overlap +1\.000", olnt("eval", "bag", "bag").out, re.DOTALL)


def test_a_file_against_a_bags_labels_by_its_camera(olnt, samples):
    pytest.importorskip("trackeval")
    scores = json.loads(olnt("eval", samples / "gt.txt", samples / "my_bag", "--json").out)
    assert (scores["frames"], scores["hota"], scores["switches"]) == (FRAMES, 100, 0)


def test_the_report_shows_the_failure_on_the_video_beside_the_labels(olnt, samples):
    lines = (samples / "groundtruth.txt").read_text().splitlines()
    lines[39] = "200,200,20,20"
    Path("tracks.txt").write_text("\n".join(lines))
    olnt("eval", "tracks.txt", samples / "groundtruth.txt", "--report", "report.html")
    page = Path("report.html").read_text()
    assert "<b>Frame 40</b>, overlap 0.00" in page
    assert f"on frames of {samples / 'video.mp4'}" in page
    assert sorted(re.findall(r'src="([^;]*)', page)) == (
        ["data:image/jpeg"] * 6 + ["data:image/svg+xml"] * 3
    )


def test_ids_stay_text_in_the_report(evaluate):
    name = "<script>$x^$</script>{{7*7}}"
    evaluate(topic("/t", TEN, name), topic("/l", TEN, name), "--report", "report.html")
    page = Path("report.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;$x^$&lt;/script&gt;{{7*7}}" in page


def test_the_report_never_replaces_the_labels(evaluate):
    assert "overwrite an input" in evaluate(mot(TEN), otb(TEN), "--report", "truth", status=2)
    assert Path("truth").read_text() == otb(TEN)
