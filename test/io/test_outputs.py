import os
import subprocess
import sys
from pathlib import Path

import pytest
from recordings import encoded

from olnt_ros.errors import InputError
from olnt_ros.io.images.masks import MaskWriter
from olnt_ros.io.outputs import check_outputs, staged
from olnt_ros.synthetic import texture


def contents(folder):
    return {str(p.relative_to(folder)): p.is_file() and p.read_text() for p in folder.rglob("*")}


@pytest.mark.parametrize(
    ("error", "left"),
    [
        (InputError, {"out.txt": "old"}),
        (KeyboardInterrupt, {"out.txt": "old", "out.partial.txt": "new"}),
    ],
)
def test_an_unfinished_run_leaves_the_earlier_result(tmp_path, error, left):
    (tmp_path / "out.txt").write_text("old")
    with pytest.raises(error), staged(tmp_path / "out.txt") as draft:
        draft.write_text("new")
        raise error
    assert contents(tmp_path) == left


def test_a_finished_run_writes_through_a_link_into_new_folders(tmp_path):
    (tmp_path / "link").symlink_to("a/b.txt")
    with staged(tmp_path / "link") as draft:
        draft.write_text("new")
    assert contents(tmp_path) == {"a": False, "a/b.txt": "new", "link": "new"}


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with staged(tmp_path / "pipe") as draft:
        assert draft == tmp_path / "pipe"
    assert draft.is_fifo()


@pytest.mark.parametrize("output", ["in/a.txt", "in/../in/a.txt", "soft", "hard", "in", "."])
def test_an_input_is_safe_under_any_name(tmp_path, output):
    source = tmp_path / "in" / "a.txt"
    source.parent.mkdir()
    source.touch()
    (tmp_path / "soft").symlink_to(source)
    os.link(source, tmp_path / "hard")
    with pytest.raises(InputError, match="would overwrite an input"):
        check_outputs([tmp_path / output], [source])


def test_a_folder_of_links_to_the_input_is_not_replaced(tmp_path):
    (tmp_path / "frame.png").touch()
    (tmp_path / "links").mkdir()
    (tmp_path / "links" / "000001.png").symlink_to(tmp_path / "frame.png")
    with pytest.raises(InputError, match="would overwrite an input"):
        check_outputs([tmp_path / "links"], [tmp_path / "links" / "000001.png"])


def test_outputs_may_not_overlap(tmp_path):
    with pytest.raises(InputError, match="another output"):
        check_outputs([tmp_path / "masks" / "boxes.txt", tmp_path / "masks"], [])


@pytest.mark.parametrize("name", ["holiday.png", "000001.png"])
def test_masks_replace_only_masks(tmp_path, name):
    (tmp_path / name).write_bytes(encoded(texture(32, 24)[..., 0], ".png"))
    with pytest.raises(InputError, match="is no mask"):
        MaskWriter(tmp_path)


@pytest.mark.parametrize("name", ["v.mp4", "v.avi", "v.mkv"])
def test_a_video_that_cannot_be_written_whole_leaves_the_earlier_one(tmp_path, name):
    (tmp_path / name).write_text("old")
    script = f"""
import resource
from olnt_ros.io.video_writer import VideoWriter
from olnt_ros.synthetic import texture
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
with VideoWriter({str(tmp_path / name)!r}, 30) as writer:
    for seed in range(60):
        writer.write(texture(320, 240, seed=seed))
"""
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True)
    assert "make room on its disk" in done.stderr
    assert contents(tmp_path) == {name: "old"}


def test_an_output_that_links_to_itself_is_refused_with_the_cause(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(OSError, match="symbolic links"):
        check_outputs([tmp_path / "loop"], [])
