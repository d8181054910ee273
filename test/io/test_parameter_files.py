import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings import PARAMETERS

from olnt_ros.errors import InputError
from olnt_ros.settings.files import read_settings


@pytest.fixture
def read(tmp_path):
    def run(text):
        path = tmp_path / "params.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_settings(path)

    return run


@pytest.mark.parametrize(
    "text",
    [
        PARAMETERS,
        "\ufeff# réglages\r\n" + PARAMETERS.replace("\n", "\r\n"),
        PARAMETERS.replace("/**/", ""),
        PARAMETERS.replace("/**/", "/robot/front/"),
        PARAMETERS.replace("1.5", "15e-1").replace("20", "20.0"),
        PARAMETERS + "    use_sim_time: true\n/**/selector:\n  ros__parameters:\n    rate: 1",
        "/**:\n  ros__parameters: {sensitivity: 1.5, max_objects: 20, another_nodes: 1}",
        "robot:\n" + "".join(f"  {line}\n" for line in PARAMETERS.replace("/**/", "").splitlines()),
    ],
)
def test_the_forms_that_ros_reads(read, text, caplog):
    detector, tracker = read(text)
    assert (detector.sensitivity, tracker.max_objects) == (1.5, 20)
    assert not caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PARAMETERS.replace("max_objects", "max_object"), "did you mean 'max_objects'"),
        (PARAMETERS.replace("1.5", "1,5"), "sensitivity is '1,5': give a number"),
        (PARAMETERS.replace("20", "-3"), "max_objects is -3"),
        (PARAMETERS.replace("    max", "\tmax"), "line 6 is not YAML"),
        (PARAMETERS + "    max_objects: 30", "line 7 repeats max_objects"),
        (PARAMETERS.replace("ros__", "ros_"), "out of place"),
        ("sensitivity: 1.5", "out of place"),
        ("trakcer:\n  ros__parameters: {seed: 1}", "/trakcer is not one of our nodes"),
        (
            "/a/tracker: {ros__parameters: {}}\n/b/tracker: {ros__parameters: {}}",
            "different cameras",
        ),
        ("a: &a [1]\nb: [*a, *a]", "aliases"),
        (PARAMETERS.replace("20", "!!bool 2"), "a value is not YAML"),
        (PARAMETERS.replace("1.5", "9" * 400), "sensitivity is 999"),
        (PARAMETERS + "    classes: 0", "classes is 0: give text, in quotes"),
        ("[" * 1000, "not YAML"),
        ("#" * 2**21, "over 1 MB"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_bad_file_is_refused_with_the_cause(read, text, message):
    with pytest.raises(InputError, match=f"params.yaml: .*{message}"):
        read(text)


def test_a_misspelt_node_beside_a_good_one_is_named(read, caplog):
    read(PARAMETERS.replace("tracker", "trakcer"))
    assert "ignored /**/trakcer" in caplog.text


PIECES = [
    *":-[]{}\n \t\"'?!&*#|%",
    "!!binary ",
    "!!int ",
    "!!bool ",
    "2020-13-45",
    ".nan",
    "9" * 400,
]


@given(st.integers(0, len(PARAMETERS)), st.lists(st.sampled_from(PIECES), max_size=4))
def test_any_slip_gives_settings_or_a_refusal(read, place, pieces):
    with contextlib.suppress(InputError):
        detector, _ = read(PARAMETERS[:place] + "".join(pieces) + PARAMETERS[place:])
        assert 0 < detector.sensitivity < 100


def test_a_namespace_chooses_one_camera_of_a_rig(tmp_path):
    path = tmp_path / "rig.yaml"
    path.write_text(
        "/**/tracker: {ros__parameters: {max_objects: 5, seed: 1}}\n"
        "/door/tracker: {ros__parameters: {seed: 2}}\n"
        "yard: {tracker: {ros__parameters: {seed: 3}}, detector: {ros__parameters: {threads: 3}}}"
    )
    for namespace, expected in {"door": (1, 5, 2), "/yard/": (3, 5, 3)}.items():
        detector, tracker = read_settings(path, namespace)
        assert (detector.threads, tracker.max_objects, tracker.seed) == expected
    with pytest.raises(InputError, match="names /dor: it has"):
        read_settings(path, "dor")
