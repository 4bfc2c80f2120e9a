"""The Correct tab: tools for the mouse, and a queue of doubtful decisions."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..corrections.correction import Correction, to_spot
from ..corrections.file import load_corrections, save_corrections
from ..images import boxes
from ..planning.limits import is_large
from ..results import doubting
from ..results.doubting import Doubt, Window
from ..runtime.arrays import Array
from ..runtime.words import counted
from .controls import ask_to_open, ask_to_save, group, note, row
from .marks import Marks
from .mouse import Mouse
from .output import Output
from .private import camera_of
from .shell import Shell
from .state.gestures import Tools
from .state.review import Review


class Tool(NamedTuple):
    key: str
    help: str


TOOLS = {
    "merge": Tool("J", "Stroke across regions that belong together."),
    "split": Tool("K", "Click once on each side, or draw a line where the border is."),
    "delete": Tool("D", "Click an object to remove it."),
    "add": Tool("A", "Click the middle of an object that was missed."),
    "draw": Tool("O", "Draw around a cell. It replaces whatever lies under it."),
}
LINES_SHOWN = 200


class CorrectPanel:
    def __init__(
        self,
        shell: Shell,
        replay: Callable[[Sequence[Correction]], None],
        wanted: Callable[[], Sequence[Correction]],
    ) -> None:
        """``replay`` solves again with other corrections. ``wanted`` gives its latest ones."""
        self.shell = shell
        self.viewer = shell.viewer
        self.tools = Tools()
        self.review = Review()
        self.output: Output | None = None
        self._replay = replay
        self._wanted = wanted
        self._mouse: Mouse | None = None
        self._marks: Marks | None = None
        self._lay_out()

    def _lay_out(self) -> None:
        button = self.shell.button
        self.buttons = {
            name: button(f"{name.title()} ({tool.key})", tool.help, partial(self.toggle, name))
            for name, tool in TOOLS.items()
        }
        for made in self.buttons.values():
            made.native.setCheckable(True)
        merge, split, delete, add, draw = self.buttons.values()
        self.count = note()
        self.widget = group(
            row(merge, split),
            row(delete, add, draw),
            row(
                button(
                    "Next doubt (N)", "Go to the next decision that was close.", self.next_doubt
                ),
                button(
                    "Show doubts",
                    "Add the closest decisions as a layer of short lines.",
                    self.show_doubts,
                ),
            ),
            row(
                button(
                    "Two cells (C)",
                    "The two dots lie in different cells.",
                    partial(self.decide, "split"),
                ),
                button(
                    "One cell (T)", "The two dots lie in one cell.", partial(self.decide, "merge")
                ),
            ),
            row(
                self.count,
                button(
                    "Take back",
                    "Forget the newest correction, also after a rerun.",
                    self._take_back,
                ),
            ),
            row(
                button(
                    "Save corrections",
                    "Write the corrections to a file, to replay them on this image.",
                    self._save,
                ),
                button("Load corrections", "Add the corrections from a file.", self._load),
            ),
            labels=False,
        )

    def _keys(self) -> dict[str, Callable[[], object]]:
        actions = {tool.key: partial(self.toggle, name) for name, tool in TOOLS.items()}
        actions["N"] = partial(self.next_doubt)
        actions["C"] = partial(self.decide, "split")
        actions["T"] = partial(self.decide, "merge")
        return {key: partial(self.shell.attempt, action) for key, action in actions.items()}

    def follow(self, output: Output | None) -> None:
        """Work on this layer from now on. Its labels are new, so the queue is too."""
        self.review = Review()
        if self._marks:
            self._marks.mark(None)
        if output is self.output:
            return
        self.toggle(None)
        if self.output and self._mouse:
            self.output.changed.disconnect(self._edited)
            self._mouse.release()
        self.output = output
        self._marks = None
        self._mouse = None
        self.count.value = ""
        self.shell.say("")
        if output:
            self._marks = Marks(self.viewer, output)
            self._mouse = Mouse(output, self._keys(), self._stroked, partial(self.toggle, None))
            output.changed.connect(self._edited)
            self._edited()

    def _edited(self) -> None:
        if self.output:
            corrections = len(self.output.segmentation.corrections)
            self.count.value = counted(corrections, "correction")
            self.count.visible = True
            if self.review.go_back(corrections):
                self._show_doubt()

    def toggle(self, tool: str | None) -> None:
        self.tools.toggle(tool)
        active = self.tools.active
        for name, made in self.buttons.items():
            made.native.setChecked(name == active)
        if self._mouse:
            self._mouse.use(active is not None)
            if active:
                self.viewer.layers.selection.active = self._mouse.layer
                self.shell.say(f"{TOOLS[active].help} Press {TOOLS[active].key} again to stop.")

    def _stroked(self, stroke: Array, plane: list[int]) -> None:
        self.shell.attempt(partial(self._use_tool, stroke, plane))

    def _use_tool(self, stroke: Array, plane: list[int]) -> None:
        if self.output:
            correction = self.tools.correction_for(stroke, plane, self.output.as_shown())
            if correction:
                self._correct(self.output, correction)
            elif self.tools.first_click is not None:
                self.shell.say("Now click the other side.")

    def _correct(self, output: Output, correction: Correction) -> None:
        self.shell.require_idle()  # a run in progress would not know of this correction
        self.shell.say(" ".join(output.correct(correction)))

    def _find_doubts(self, count: int, then: Callable[[list[Doubt]], object]) -> None:
        if self.output:
            labelled = self.output.as_shown()
            work = partial(doubting.doubts, labelled, count, self._windows(self.output))
            self.shell.start(work, then)

    def _windows(self, output: Output) -> list[Window]:
        """In a large image, only where the user is looking: all of it would take minutes."""
        labelled = output.segmentation
        windows = doubting.all_windows(labelled)
        shape = labelled.image.label_shape
        if not is_large(math.prod(shape)):
            return windows
        point = np.array(self.viewer.dims.point)
        displayed = list(self.viewer.dims.displayed)
        point[displayed] = camera_of(self.viewer).center[-len(displayed) :]
        position = output.placement.position(output.layer.world_to_data(point))
        time, spot = to_spot(position.clip(0, np.subtract(shape, 1)), labelled.image)
        return [
            one for one in windows if one.time == time and boxes.contains(one.box, boxes.at(spot))
        ]

    def next_doubt(self) -> None:
        if self.review.has_next:
            self._go_on([])
        else:
            self._find_doubts(self.review.wanted, self._go_on)

    def _go_on(self, more: list[Doubt]) -> None:
        self.review.extend(more)
        self.review.advance()
        self._show_doubt()

    def _show_doubt(self) -> None:
        doubt = self.review.current
        if self._marks:
            self._marks.mark(doubt)
        if not (self.output and doubt):
            self.shell.say("There are no more doubts here.")
            return
        first, second = self.output.segmentation.ids_at(np.array(doubt))
        now = "one cell" if first == second else "two cells"
        self.shell.say(
            f"Doubt {self.review.progress}: the dots lie in {now} now. "
            "Press C for two cells, T for one, or N to skip."
        )

    def decide(self, kind: str) -> None:
        doubt = self.review.current
        if self.output and doubt:
            labelled = self.output.segmentation
            groups = [doubt] if kind == "merge" else [[doubt.first], [doubt.second]]
            self._correct(self.output, Correction.at(labelled.image, kind, *groups))
            self.review.note_answer(len(labelled.corrections))
            self.next_doubt()

    def show_doubts(self) -> None:
        if self._marks:
            self._find_doubts(LINES_SHOWN, self._marks.add_lines)

    def _save(self) -> None:
        path = self.output and ask_to_save(
            self.widget.native, "Save corrections", "corrections.json"
        )
        if self.output and path:
            labelled = self.output.segmentation
            save_corrections(path, labelled.corrections, labelled.measured, overwrite=True)
            self.output.note_saved(labelled.corrections)
            self.shell.say(f"Saved {path.name}.")

    def _load(self) -> None:
        path = self.output and ask_to_open(self.widget.native, "Load corrections", "*.json")
        if self.output and path:
            labelled = self.output.segmentation
            loaded = load_corrections(path, labelled.measured)
            others = [one for one in labelled.corrections if one not in loaded]
            self._replay([*others, *loaded])

    def _take_back(self) -> None:
        if corrections := self._wanted():
            self._replay(corrections[:-1])
