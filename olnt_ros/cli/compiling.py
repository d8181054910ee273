"""The first start on a machine, when numba finds no cache."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

_MAKE_SCENE = """
import sys
sys.path[:] = sys.argv[2:]
from olnt_ros.scene import Scene
from olnt_ros.settings.tracker import TrackerSettings
Scene(TrackerSettings(tracker=sys.argv[1]))
"""


@contextmanager
def compiling_notice() -> Iterator[None]:
    notice = "olnt: compiling for this machine; later starts will be quick"
    with _at_first_compile(lambda: click.echo(notice, err=True)):
        yield


@contextmanager
def scene_compiled_aside(tracker: str) -> Iterator[None]:
    """If this block has to compile, another process fills the scene's cache meanwhile.

    A thread would not do: numba compiles under one lock.
    """
    command = [sys.executable, "-c", _MAKE_SCENE, tracker, *map(str, sys.path)]
    helpers: list[subprocess.Popen[bytes]] = []

    def start() -> None:  # whatever goes wrong there, this process will meet it too and say so
        helpers.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))

    try:
        with _at_first_compile(start):
            yield
        for helper in helpers:
            helper.wait()
    finally:
        for helper in helpers:
            helper.kill()
            helper.wait()


@contextmanager
def _at_first_compile(action: Callable[[], None]) -> Iterator[None]:
    from numba.core import event

    class Listener(event.Listener):
        done = False

        def on_start(self, _event: Any) -> None:
            if not self.done:
                self.done = True
                action()

        def on_end(self, _event: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
