import gc
import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from olnt_ros import Box, InputError, create_tracker
from olnt_ros.crew import Crew
from olnt_ros.crew.crew import PATIENCE
from olnt_ros.maps import Owner, PlacedMap
from olnt_ros.synthetic import crossing_scene

FRAMES, BOXES = zip(*list(crossing_scene(60, 320, 240))[20:44])
NAMES = ("fused", "olnt", "validation")


@pytest.fixture(autouse=True)
def enough_cores(monkeypatch):
    monkeypatch.setattr(cv2, "getNumberOfCPUs", lambda: 3)


@pytest.fixture(scope="module")
def shared_pair():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cv2, "getNumberOfCPUs", lambda: 2)
        return Crew(2)


@pytest.fixture
def pair(shared_pair):
    """As new, without the wait for another worker."""
    shared_pair._members.clear()
    shared_pair._overloaded.clear()
    return shared_pair


class Direct:
    """The same calls, made on plain trackers."""

    start = staticmethod(create_tracker)

    def locate(self, frame, jobs):
        for tracker, *arguments in jobs:
            tracker.locate(frame, *arguments)

    def learn(self, frame, jobs):
        for tracker, mask in jobs:
            tracker.learn(frame, mask)


def located(crew, tracker, frame, mask=None):
    crew.locate(frame, [(tracker, None, mask, None)])
    return tracker.estimate


def mask_of(index, shrink):
    values = np.full((240, 320), Owner.BACKGROUND, np.uint8)
    for box in BOXES[index]:
        x, y, w, h = map(round, box.clipped(320, 240))
        values[y : y + h, x : x + w] = Owner.FOREGROUND
    return PlacedMap(values[::shrink, ::shrink], Box(0, 0, 320, 240))


def history(crew, between_frames=lambda index: None):
    """Every kind of call, on frames that change in size and colour, and all that they return."""
    trackers = [
        crew.start(name, FRAMES[0], box, fps=12.0, seed=seed, mask=mask_of(0, 1))
        for name in NAMES
        for seed, box in enumerate(BOXES[0])
    ]
    seen = [tracker.estimate for tracker in trackers]
    for index in range(1, len(FRAMES)):
        between_frames(index)
        frame, boxes = FRAMES[index], 3 * BOXES[index]
        frame = {20: frame[..., 1], 21: cv2.resize(frame, (1280, 960))}.get(index, frame)
        masks = 3 * [mask_of(index, 1), mask_of(index, 4), None]
        jobs = [
            (tracker, index / 12, mask, box if index % 2 and index < 20 else None)
            for tracker, mask, box in zip(trackers, masks, boxes)
        ][index % 3 :]
        crew.locate(frame, jobs)
        trackers[index % 9].correct(boxes[index % 9])
        seen += [tracker.estimate for tracker in trackers]
        crew.learn(frame, [(tracker, mask) for tracker, _, mask, _ in jobs])
        tracker, box = trackers[-index % 9], boxes[-index % 9]
        values, region = tracker.map_around(frame, box)
        seen += [tracker.similarity(FRAMES[index - 1], box, masks[0]), values.tobytes(), region]
    return seen


@pytest.fixture(scope="module")
def expected():
    return history(Direct())


def test_one_process_gives_the_trackers_own_results(expected):
    crew = Crew(1)
    assert history(crew) == expected
    assert not crew._workers


def test_two_processes_give_the_same(pair, expected):
    assert history(pair) == expected


def test_trackers_carry_on_when_the_crew_grows_and_shrinks(expected):
    crew, processes = Crew(1), set()

    def resize(index):
        if count := {1: 3, 14: 2, 18: 1}.get(index):
            crew.prepare(count, "olnt")
            processes.update(worker.process for worker in crew._workers)
        if index == 13:
            assert len({member.host for member in crew._members.values()}) == 3

    assert history(crew, resize) == expected
    assert len(processes) == 2 and all(process.poll() is not None for process in processes)


def test_no_more_processes_than_cores(monkeypatch):
    monkeypatch.setattr(cv2, "getNumberOfCPUs", lambda: 1)
    assert not Crew(64)._workers


def test_the_trackers_that_are_left_spread_out(pair):
    left = [pair.start("olnt", FRAMES[0], BOXES[0][0]) for _ in range(4)][::2]
    assert left[0].host is left[1].host
    for frame in FRAMES[:PATIENCE]:
        pair.locate(frame, [(tracker, None, None, None) for tracker in left])
    assert left[0].host is not left[1].host
    assert left[0].estimate == left[1].estimate


def test_chance_moves_no_tracker(pair):
    trackers = [pair.start("olnt", FRAMES[0], BOXES[0][0]) for _ in range(4)]
    hosts = [tracker.host for tracker in trackers]
    for index, frame in enumerate(FRAMES):
        pair.locate(frame, [(tracker, None, None, None) for tracker in trackers[index % 2 :: 2]])
    assert [tracker.host for tracker in trackers] == hosts


def test_new_masks_on_one_frame_do_not_fill_the_memory(pair, monkeypatch):
    monkeypatch.setattr("olnt_ros.crew.crew.MAX_MASKS", 200_000)
    _home, tracker = (pair.start("olnt", FRAMES[0], BOXES[0][0]) for _ in range(2))
    for _ in range(30):
        assert located(pair, tracker, FRAMES[0], mask_of(0, 1)).visible
    assert pair._board.used < FRAMES[0].nbytes + 300_000


def test_a_system_without_memory_files_gives_the_same(expected, monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    assert history(Crew(2)) == expected


def test_a_frame_and_a_shared_mask_are_copied_once_and_only_if_needed(pair):
    trackers = [pair.start("olnt", FRAMES[0], BOXES[0][0]) for _ in range(6)]
    mask = mask_of(1, 1)
    located(pair, trackers[0], FRAMES[1], mask)
    assert pair._board.used == 0
    pair.locate(FRAMES[1], [(tracker, None, mask, None) for tracker in trackers])
    pair.learn(FRAMES[1], [(tracker, mask) for tracker in trackers])
    assert pair._board.used == pytest.approx(FRAMES[1].nbytes + mask.values.nbytes, rel=0.3)


def test_a_dropped_handle_frees_its_tracker(pair):
    trackers = [pair.start("olnt", FRAMES[0], BOXES[0][0]) for _ in range(2)]
    places = [(tracker.host, tracker.key) for tracker in trackers]
    del trackers
    for host, key in places:
        host.waiting.append((key, "leave"))
        with pytest.raises(KeyError):
            host.send()
            host.results()


def test_calls_that_need_no_answer_neither_pile_up_nor_block(pair):
    _home, tracker = (pair.start("olnt", FRAMES[0], BOXES[0][0]) for _ in range(2))
    for _ in range(1000):
        tracker.correct(BOXES[0][0])
    assert len(tracker.host.waiting) < 300
    for _ in range(600):
        pair.learn(FRAMES[0], [(tracker, None)])
    assert located(pair, tracker, FRAMES[1]).box.overlap(BOXES[1][0]) > 0.5


def test_an_error_in_a_worker_is_raised_in_the_caller(pair):
    _home, tracker = (pair.start("olnt", FRAMES[0], BOXES[0][0]) for _ in range(2))
    with pytest.raises(InputError, match="convert it to 8-bit") as caught:
        located(pair, tracker, FRAMES[1].astype(np.float32))
    assert "frame_size" in str(caught.value.__cause__)
    assert located(pair, tracker, FRAMES[1]).visible
    with pytest.raises(InputError, match="outside"):
        pair.start("olnt", FRAMES[0], (900, 900, 10, 10))


def test_a_dead_worker_gives_a_clear_error():
    crew = Crew(2)
    trackers = [crew.start("olnt", FRAMES[0], BOXES[0][0]) for _ in range(2)]
    crew._workers[0].process.kill()
    for frame in FRAMES[:2]:
        with pytest.raises(RuntimeError, match="killed by signal 9"):
            crew.locate(frame, [(tracker, None, None, None) for tracker in trackers])


def test_workers_end_with_their_crew():
    crew = Crew(2)
    process = crew._workers[0].process
    del crew
    gc.collect()
    assert process.poll() is not None


SCRIPT = """
import os, signal, sys
sys.path.insert(0, {root!r})
import cv2
from olnt_ros.crew import Crew, worker
cv2.getNumberOfCPUs = lambda: 2
signal.signal(signal.SIGINT, lambda *_: None)
popen = worker.subprocess.Popen  # the worker holds the test's pipe open for as long as it lives
worker.subprocess.Popen = lambda *a, pass_fds, **k: popen(*a, pass_fds=(*pass_fds, {pipe}), **k)
crew = Crew(2)
os.killpg(0, signal.SIGINT)
crew.prepare(2, "olnt")
print("ready", flush=True)
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_an_unguarded_script_runs_once_through_ctrl_c_and_leaves_no_worker_when_killed(tmp_path):
    watch, held = os.pipe()
    script = tmp_path / "script.py"
    script.write_text(SCRIPT.format(root=str(Path(__file__).parents[2]), pipe=held))
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere" / "numpy.py").write_text("raise SystemExit('not the real one')")
    done = subprocess.run(
        [sys.executable, script],
        cwd=tmp_path / "elsewhere",
        capture_output=True,
        text=True,
        pass_fds=[held],
        start_new_session=True,
        check=False,
        timeout=120,
    )
    os.close(held)
    assert (done.stdout, done.stderr, done.returncode) == ("ready\n", "", -signal.SIGKILL)
    assert select.select([watch], [], [], 30)[0] and os.read(watch, 1) == b""
    os.close(watch)
