"""The Correct tab: tools for the mouse, and a queue of doubtful decisions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from magicgui import widgets
from napari.layers import Vectors

from ..corrections.correction import Correction, Position
from ..corrections.store import load_corrections
from . import gestures
from .controls import ask_to_open, ask_to_save, group, row, tip
from .desk import Desk
from .output import Output

TOOLS = {
    "merge": ("J", "Stroke across regions that belong together."),
    "split": ("K", "Click once on each side, or draw a line where the border is."),
    "delete": ("D", "Click an object to remove it."),
    "add": ("A", "Click the middle of an object that was missed."),
}
QUEUE = 200  # doubts worked out at a time
SHOWN_DIAMETERS = 7  # across the canvas, at a doubt

Doubt = tuple[tuple[int, ...], tuple[int, ...]]


class CorrectPanel:
    def __init__(
        self,
        desk: Desk,
        replay: Callable[[Sequence[Correction]], None],
    ) -> None:
        self.desk, self.viewer, self._replay = desk, desk.viewer, replay
        self.output: Output | None = None
        self.tool: str | None = None
        self.doubt: Doubt | None = None
        self._queue: list[Doubt] = []
        self._seen: set[Doubt] = set()
        self._first_click: Any = None
        self._marker: Any = None
        self.buttons = {
            name: desk.button(f"{name.title()} ({key})", text, partial(self.toggle, name))
            for name, (key, text) in TOOLS.items()
        }
        for made in self.buttons.values():
            made.native.setCheckable(True)
        self.count = widgets.Label(
            tooltip=tip("Corrections are kept through the slider and through reruns.")
        )
        merge, split, delete, add = self.buttons.values()
        self.widget = group(
            row(merge, split),
            row(delete, add),
            row(
                desk.button(
                    "Next doubt (N)", "Go to the next decision that was close.", self.next_doubt
                ),
                desk.button(
                    "Show doubts",
                    "Add the closest decisions as a layer of short lines.",
                    self.show_doubts,
                ),
            ),
            row(
                desk.button(
                    "Cut (C)",
                    "The two ends of the line are different cells.",
                    partial(self.decide, "split"),
                ),
                desk.button(
                    "Together (T)",
                    "The two ends of the line are one cell.",
                    partial(self.decide, "merge"),
                ),
            ),
            row(
                self.count,
                desk.button(
                    "Save",
                    "Write the corrections to a file, to replay them on this image.",
                    self._save,
                ),
                desk.button("Load", "Add the corrections from a file.", self._load),
                desk.button(
                    "Take back",
                    "Forget the newest correction, also after a rerun.",
                    self._take_back,
                ),
            ),
            labels=False,
        )
        self._keys: dict[str, Callable[[], object]] = {
            key: partial(self.toggle, name) for name, (key, _) in TOOLS.items()
        }
        self._keys |= {
            "N": self.next_doubt,
            "C": partial(self.decide, "split"),
            "T": partial(self.decide, "merge"),
        }

    def follow(self, output: Output | None) -> None:
        """Work on this layer from now on. Its labels are new, so the queue is too."""
        self._queue, self._seen, self.doubt = [], set(), None
        self._mark([])
        if output is not self.output:
            self.toggle(None)
            if self.output:
                self.output.layer.mouse_drag_callbacks.remove(self._dragged)
                self.output.layer.events.mode.disconnect(self._mode_changed)
                for key in self._keys:
                    self.output.layer.bind_key(key, None, overwrite=True)
            self.output, self._marker = output, None
            if output:
                output.layer.mouse_drag_callbacks.append(self._dragged)
                output.layer.events.mode.connect(self._mode_changed)
                for key, action in self._keys.items():
                    output.layer.bind_key(
                        key, lambda _, action=action: self.desk.attempt(action), overwrite=True
                    )

    def toggle(self, tool: str | None) -> None:
        self.tool, self._first_click = None if tool == self.tool else tool, None
        for name, made in self.buttons.items():
            made.native.setChecked(name == self.tool)
        if self.output:
            self.output.layer.bind_key(
                "Space", self._panning if self.tool else None, overwrite=True
            )
            if self.tool:
                self.output.layer.mode = "pan_zoom"
                self.viewer.layers.selection.active = self.output.layer
                self.desk.say(f"{TOOLS[self.tool][1]} Press {TOOLS[self.tool][0]} again to stop.")
            if self.output.layer.mode == "pan_zoom":
                self.output.layer.mouse_pan = self.tool is None

    def _mode_changed(self, event: Any) -> None:
        if self.tool and event.mode != "pan_zoom":  # one of napari's own tools was picked up
            self.toggle(None)

    def _panning(self, layer: Any) -> Iterator[None]:
        layer.mouse_pan = True
        yield
        layer.mouse_pan = self.tool is None

    def _dragged(self, layer: Any, event: Any) -> Iterator[None]:
        if not (
            self.tool
            and self.output
            and layer.mode == "pan_zoom"
            and event.button == 1
            and not layer.mouse_pan
        ):
            return
        points, shown = [gestures.under_mouse(layer, event)], list(event.dims_displayed)
        yield
        while event.type == "mouse_move":
            points.append(gestures.under_mouse(layer, event))
            yield
        self.desk.attempt(partial(self._released, self.output, points, shown))

    def _released(self, output: Output, points: list[Any], shown: list[int]) -> None:
        placement, labels = output.placement, output.result.labels
        stroke = gestures.inside(placement.position(gestures.traced(points)), labels.shape)
        if not (self.tool and len(stroke)):
            return
        is_click = np.ptp(stroke, axis=0).max() < gestures.CLICK
        if self.tool in ("delete", "add"):
            self._correct(self.tool, [stroke[0]])
        elif is_click and self._first_click is None:
            self._first_click = stroke[0]
            self.desk.say("Now click the other side.")
        elif is_click:
            ends, self._first_click = [self._first_click, stroke[0]], None
            self._correct(self.tool, *([ends] if self.tool == "merge" else [ends[:1], ends[1:]]))
        elif self.tool == "merge":
            self._correct("merge", gestures.one_in_each(stroke, labels) or [stroke[0]])
        else:
            on_screen = np.isin(np.arange(self.viewer.dims.ndim), shown[-2:])[-output.layer.ndim :]
            plane = np.flatnonzero(placement.position(on_screen)).tolist()
            self._correct("split", *gestures.sides_of(stroke, labels, plane))

    def _correct(self, kind: str, *groups: Any) -> None:
        self.desk.require_idle()  # a run in progress would not know of this correction
        if self.output:
            self.desk.say(
                " ".join(self.output.correct(self.output.result.correction(kind, *groups)))
            )

    def next_doubt(self) -> None:
        if self._queue:
            self._go_to_next(self._queue)
        elif self.output:
            self.desk.start(
                partial(self.output.result.doubts, len(self._seen) + QUEUE), self._go_to_next
            )

    def _go_to_next(self, doubts: list[Doubt]) -> None:
        self._queue = [doubt for doubt in doubts if doubt not in self._seen]
        self.doubt = self._queue.pop(0) if self._queue else None
        self._mark([self.doubt] if self.doubt else [])
        if not (self.output and self.doubt):
            self.desk.say("There are no more doubts.")
            return
        self._seen.add(self.doubt)
        result, layer, dims = self.output.result, self.output.layer, self.viewer.dims
        first, second = (
            np.array(layer.data_to_world(self.output.placement.coordinates(end)))
            for end in self.doubt
        )
        point = np.array(dims.point)
        point[-layer.ndim :] = (first + second) / 2
        dims.point = tuple(point)
        self.viewer.scene.camera.center = tuple(point[list(dims.displayed)])
        diameter = result.fitted.in_pixels(result.settings.size or 0) * layer.extent.step[-1]
        self.viewer.scene.camera.zoom = 600 / (SHOWN_DIAMETERS * diameter)
        now = (
            "one region"
            if result.labels[self.doubt[0]] == result.labels[self.doubt[1]]
            else "apart"
        )
        self.desk.say(
            f"The ends of the line are {now} now. C cuts them apart, T puts them together, N skips."
        )

    def decide(self, kind: str) -> None:
        if self.doubt:
            p, q = self.doubt
            self._correct(kind, *([[p, q]] if kind == "merge" else [[p], [q]]))
            self.next_doubt()

    def show_doubts(self) -> None:
        if self.output:
            self.desk.start(
                partial(self.output.result.doubts, QUEUE),
                lambda doubts: self._add_lines(doubts, "doubts"),
            )

    def _add_lines(self, doubts: Sequence[Sequence[Position]], name: str) -> Any:
        if not (self.output and doubts):
            return None
        look = {
            "edge_color": "yellow",
            "edge_width": 1,
            "vector_style": "line",
            "opacity": 1,
        }
        lines = self.viewer.add_layer(
            Vectors(self._vectors(doubts), name=name, **look, **self.output.transform)
        )
        self.viewer.layers.selection.active = self.output.layer
        return lines

    def _vectors(self, doubts: Sequence[Sequence[Position]]) -> Any:
        ends = self.output.placement.coordinates(doubts) if self.output else np.array(doubts)
        return np.stack([ends[:, 0], ends[:, 1] - ends[:, 0]], 1)

    def _mark(self, doubts: list[Doubt]) -> None:
        if self._marker not in list(self.viewer.layers):
            self._marker = self._add_lines(doubts, "doubt")
        else:
            self._marker.visible = bool(doubts)
            if doubts:
                self._marker.data = self._vectors(doubts)

    def _save(self) -> None:
        if self.output and (
            path := ask_to_save(self.widget.native, "Save corrections", "corrections.json")
        ):
            self.output.result.save_corrections(path, overwrite=True)
            self.desk.say(f"Saved {path.name}.")

    def _load(self) -> None:
        if self.output and (path := ask_to_open(self.widget.native, "Load corrections", "*.json")):
            result = self.output.result
            loaded = load_corrections(path, result.measured or result.fitted.image)
            self._replay([*(c for c in result.corrections if c not in loaded), *loaded])

    def _take_back(self) -> None:
        if self.output and self.output.result.corrections:
            self._replay(self.output.result.corrections[:-1])
