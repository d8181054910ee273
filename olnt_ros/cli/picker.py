"""`--pick`: boxes, lines, zones and floor points, drawn with the mouse."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from olnt_ros.cli.picked import BOX, FLOOR, LINE, ZONE, PickedShapes, Shape
from olnt_ros.cli.window import Window, tk
from olnt_ros.drawing import bgr_copy
from olnt_ros.errors import InputError
from olnt_ros.frames import frame_size
from olnt_ros.io.records import Record
from olnt_ros.settings.site import Point

# For each tool: its button, whose first letter is its key, and its hint.
_TOOLS = {
    BOX: ("Box", "Drag a box around an object."),
    LINE: ("Line", "Drag a line to count across."),
    ZONE: ("Zone", "Click each corner, and then the first again."),
    FLOOR: ("Floor point", "Click a point on the floor whose place you know. Four are needed."),
}
_COLOURS = {BOX: "lime green", LINE: "yellow", ZONE: "white", FLOOR: "cyan"}
_NEAR = 8  # pixels on the screen


class Picker(Window):
    """`apply` is given the finished shapes, and may refuse them with an InputError."""

    def __init__(self, apply: Callable[[PickedShapes], object]) -> None:
        super().__init__("olnt: pick")
        self._apply = apply
        self._points: list[Point] = []  # of the shape that is being drawn
        self._asking = self._frozen = self._done = False
        self._tool = tk.StringVar(self.root, BOX)
        self._hint = tk.Label(self.root, anchor="w", justify="left", wraplength=600)
        self._entry = tk.Entry(self.root)
        bar = tk.Frame(self.root)
        bar.pack(fill="x")
        self._hint.pack(fill="x")
        self._entry.pack(fill="x")
        for kind, (name, _) in _TOOLS.items():
            button = tk.Radiobutton(bar, text=name, variable=self._tool, value=kind, underline=0)
            button.configure(command=self._start_over)
            self._add_button(button, name[0].lower())
        self._add_button(tk.Button(bar, text="Undo", underline=0, command=self._undo), "u")
        tk.Button(bar, text="Done (Enter)", command=self._accept).pack(side="right")
        for key in ("<Return>", "<KP_Enter>"):
            self.root.bind(key, lambda _: self._accept())
        self.root.bind("<Escape>", lambda _: self._start_over() if self._points else self.cancel())
        self.canvas.bind("<ButtonPress-1>", self._press)
        self.canvas.bind("<Motion>", lambda event: self._draw(self._share(event)))
        self.canvas.bind("<ButtonRelease-1>", self._release)

    def pick(self, picked: PickedShapes, first: Record, later: Iterator[Record]) -> None:
        """Plays the `later` frames until the first click. `record` is the one in view."""
        self._picked, self.record = picked, first
        self.show(bgr_copy(first.frame))
        self._start_over()
        self.check()
        for record in later:
            if self._frozen or self._done:
                break
            self.record = record
            self.show(bgr_copy(record.frame))
            self.check()
        self.wait(lambda: self._done)
        self.check()

    @property
    def frame_size(self) -> tuple[int, int]:
        return frame_size(self.record.frame)

    def _add_button(self, button: Any, key: str) -> None:
        button.pack(side="left")
        self.root.bind(key, lambda _: self._asking or button.invoke())

    def _press(self, event: Any) -> None:
        self._frozen = True
        if self._asking:
            return
        point, kind = self._share(event), self._tool.get()
        closes = len(self._points) > 2 and self._are_near(point, self._points[0])
        if not closes and not (self._points and self._are_near(point, self._points[-1])):
            self._points.append(point)
        if closes or kind == FLOOR:
            self._ask()

    def _release(self, event: Any) -> None:
        point, kind = self._share(event), self._tool.get()
        if self._asking or not self._points or kind == ZONE:
            self._draw()
        elif self._are_near(point, self._points[0]):  # a click, where a drag is needed
            self._start_over()
        else:
            self._points.append(point)
            if kind == BOX:
                self._add("")
            else:
                self._ask()

    def _ask(self) -> None:
        kind, self._asking = self._tool.get(), True
        question = "Its place in metres, as X,Y" if kind == FLOOR else "Its name"
        self._hint.configure(text=f"{question}, then Enter:", foreground="black")
        self._entry.configure(state="normal")
        self._entry.insert(0, "" if kind == FLOOR else self._picked.free_name(kind))
        self._entry.selection_range(0, "end")
        self._entry.focus_set()

    def _accept(self) -> None:
        """Enter ends a name, a zone, or the picking."""
        if self._asking:
            self._add(self._entry.get().strip())
        elif len(self._points) > 2:
            self._ask()
        elif not self._points:
            try:
                self._apply(self._picked)
                self._done = True
            except InputError as error:
                self._hint.configure(text=str(error), foreground="red")

    def _add(self, text: str) -> None:
        shape = Shape(self._tool.get(), tuple(self._points), text)
        try:
            self._picked.add(shape, self.frame_size)
            self._start_over()
        except InputError as error:
            if not self._asking:
                self._start_over()
            self._hint.configure(text=str(error), foreground="red")

    def _undo(self) -> None:
        if not self._points:
            del self._picked.shapes[-1:]
        self._start_over()

    def _start_over(self) -> None:
        self._points, self._asking = [], False
        self._entry.delete(0, "end")
        self._entry.configure(state="disabled")
        self.canvas.focus_set()
        self._hint.configure(text=_TOOLS[self._tool.get()][1], foreground="black")
        self._draw()

    def _draw(self, pointer: Point | None = None) -> None:
        self.canvas.delete("shape")
        for shape in self._picked.shapes:
            self._draw_shape(shape, closed=True)
        if self._points:
            moving = [pointer] if pointer and not self._asking else []
            self._draw_shape(Shape(self._tool.get(), (*self._points, *moving)), self._asking)

    def _draw_shape(self, shape: Shape, closed: bool) -> None:
        points = [(x * self.size[0], y * self.size[1]) for x, y in shape.points]
        (left, top), (right, bottom) = points[0], points[-1]
        if shape.kind == BOX:
            points = [(left, top), (right, top), (right, bottom), (left, bottom)]
        style: dict[str, Any] = {"fill": _COLOURS[shape.kind], "tags": "shape"}
        ends = points[:1] if closed or shape.kind == BOX else points[-1:]
        self.canvas.create_line([*points, *ends], width=2, **style)
        self.canvas.create_oval(left - 3, top - 3, left + 3, top + 3, **style)
        self.canvas.create_text(left + 6, top + 4, anchor="nw", text=shape.text, **style)

    def _share(self, event: Any) -> Point:
        """A drag may end outside the picture."""
        return min(max(event.x / self.size[0], 0), 1), min(max(event.y / self.size[1], 0), 1)

    def _are_near(self, a: Point, b: Point) -> bool:
        return math.hypot((a[0] - b[0]) * self.size[0], (a[1] - b[1]) * self.size[1]) < _NEAR
