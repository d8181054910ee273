import contextlib

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from olnt_ros.errors import InputError
from olnt_ros.nodes.support.rig import camera_namespaces, cameras_on_the_floor, merged_namespaces


@pytest.mark.parametrize(
    "text",
    [
        "/front/image_raw,/rear/image_raw",
        " front/image_raw , rear/image_raw, ",
        "['/front/image_raw', \"/rear/image_raw\"]",
        "front = /front/image_raw /rear=/rear/image_raw",
    ],
)
def test_a_list_as_people_type_it(text):
    assert camera_namespaces(text) == {"/front": "/front/image_raw", "/rear": "/rear/image_raw"}


def test_the_namespace_is_beside_the_image_or_under_one_that_has_none():
    assert list(camera_namespaces("/a/b/image/compressed,/cam0")) == ["/a/b", "/cam0"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [("", "is empty"), ("/cam/left,/cam/right", "NAMESPACE=TOPIC"), ("/a-b", "'/a-b'")],
)
def test_an_unclear_list_is_refused(text, reason):
    with pytest.raises(InputError, match=reason):
        camera_namespaces(text)


@given(st.text("ab1_/=, [é'", max_size=20))
def test_any_text_gives_absolute_names_or_a_refusal(text):
    with contextlib.suppress(InputError):
        for pair in camera_namespaces(text).items():
            assert all(name[0] == "/" != name[-1] and "//" not in name for name in pair)


@pytest.mark.parametrize(
    ("sections", "merged"),
    [
        ({"/**/tracker": ""}, []),
        ({"/**": "P"}, ["/door", "/a/yard"]),
        ({"/**/tracker": "", "door/tracker": "P", "/a/yard/detector": "P"}, ["/door"]),
        ({"/**/tracker": "P", "/*/tracker": " "}, ["/a/yard"]),
    ],
)
def test_the_cameras_that_a_parameter_file_gives_floor_points(tmp_path, sections, merged):
    tree = {name: {"ros__parameters": {"floor_points": text}} for name, text in sections.items()}
    (tmp_path / "p.yaml").write_text(yaml.dump(tree, sort_keys=False))
    assert cameras_on_the_floor(["/door", "/a/yard"], tmp_path / "p.yaml") == merged


def test_the_mergers_cameras_are_namespaces_or_their_topics():
    assert merged_namespaces("door, /yard/tracks_3d,door/", "/shop") == ["/shop/door", "/yard"]
    for text in "/shop", "a-b", "/":
        with pytest.raises(InputError, match="trackers' namespaces"):
            merged_namespaces(text, "/shop")
