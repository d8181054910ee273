"""A window that shows frames. It uses Tk, since OpenCV's headless build has no windows."""

import time
from collections.abc import Callable
from typing import Any

import cv2

from olnt_ros.errors import InputError
from olnt_ros.frames import Frame

try:
    import tkinter as tk
except ImportError:
    raise InputError(
        "--pick and --show need Python's tkinter: install it, with `apt install python3-tk` "
        "on Debian and Ubuntu"
    ) from None

_SCREEN_SHARE = 0.8  # the most that a picture takes of the screen's width and height
_LEAST_WIDTH = 640  # a smaller picture is enlarged
_IDLE_SECONDS = 0.01
_LONGEST_STEP = 1.0  # seconds that one frame stays in view


class Window:
    """It handles events only within `check` and `wait`, so it needs no thread."""

    def __init__(self, title: str) -> None:
        try:
            self.root = tk.Tk()
        except tk.TclError:
            raise InputError(
                "--pick and --show need a screen, and none was found: run this on a desktop or "
                "through `ssh -X`, or use --box and --video instead"
            ) from None
        self.root.withdraw()  # until there is a frame
        self.root.title(title)
        self.root.resizable(False, False)
        self.root.protocol("WM_DELETE_WINDOW", self.cancel)
        self.root.bind("<Escape>", self.cancel)
        self.canvas = tk.Canvas(self.root, highlightthickness=0)
        self.canvas.pack(anchor="nw")
        self._picture = tk.PhotoImage(master=self.root)
        self.canvas.create_image(0, 0, anchor="nw", image=self._picture)
        self.size = (0, 0)  # of the picture on the screen
        self._cancelled = False

    def show(self, frame: Frame) -> None:
        """`frame` is BGR."""
        height, width = frame.shape[:2]
        room = self.root.winfo_screenwidth() / width, self.root.winfo_screenheight() / height
        scale = min(_SCREEN_SHARE * min(room), max(_LEAST_WIDTH / width, 1))
        size = max(round(scale * width), 1), max(round(scale * height), 1)
        if size != self.size:
            self.size = size
            self._picture.configure(width=size[0], height=size[1])
            self.canvas.configure(width=size[0], height=size[1])
            self.root.deiconify()
        self._picture.configure(data=cv2.imencode(".ppm", cv2.resize(frame, size))[1].tobytes())

    def check(self) -> None:
        """Handle the events so far, and raise KeyboardInterrupt if the window was closed."""
        self.root.update()
        if self._cancelled:
            raise KeyboardInterrupt

    def wait(self, done: Callable[[], bool]) -> None:
        """Handle events until that is so, or the window is closed."""
        self.root.update()
        while not done() and not self._cancelled:
            time.sleep(_IDLE_SECONDS)
            self.root.update()

    def cancel(self, _event: Any = None) -> None:
        self._cancelled = True

    def close(self) -> None:
        self.root.destroy()


class Player(Window):
    """Plays a recording no faster than it was recorded, and a live camera at once."""

    def __init__(self) -> None:
        super().__init__("olnt: space pauses, q ends")
        self._paused = False
        self._shown = self._stamp = 0.0
        self.root.bind("<q>", self.cancel)
        self.root.bind("<space>", self._toggle_pause)

    def play(self, frame: Frame, seconds: float | None, stopping: Callable[[], bool]) -> None:
        """`seconds` is the frame's time in the recording, or None if it is live."""
        if seconds is not None:
            due = self._shown + min(seconds - self._stamp, _LONGEST_STEP)
            self.wait(lambda: stopping() or (not self._paused and time.monotonic() >= due))
            # A frame that is a little late does not delay those after it.
            self._shown, self._stamp = max(due, time.monotonic() - 2 * _IDLE_SECONDS), seconds
        if not self._paused:  # a live run goes on behind the still picture
            self.show(frame)
        self.root.update()

    def _toggle_pause(self, _event: Any) -> None:
        self._paused = not self._paused
