"""The Learn tab: say what has been checked, learn from it, and use or keep the model."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from napari import layers

from ..images import boxes
from ..images.frames import standard
from ..learning.learner import learn_from
from ..learning.sections import Example
from ..models.file import SUFFIX
from ..models.model import Model
from ..planning.guides import Patches
from ..results.teaching import corrected_areas, example_of
from ..runtime.arrays import Box
from .controls import ask_to_open, ask_to_save, follow_layers, group, layer_box, note, row
from .form import Form
from .guides import guide_array
from .order import Order
from .output import Output
from .placement import crop_in_view, transform_of
from .shell import Shell
from .state.teaching import Checked

OUTLINE = {"edge_color": "lime", "face_color": "transparent", "opacity": 1}


class LearnPanel:
    def __init__(
        self, shell: Shell, form: Form, output: Callable[[], Output | None], run: Callable[[], None]
    ) -> None:
        self.shell = shell
        self.viewer = shell.viewer
        self.form = form
        self.teaching = form.state.teaching
        self._output = output
        self._run = run
        self._outlines: Any = None
        self._drawn: Any = None
        self._lay_out()

    def _lay_out(self) -> None:
        button = self.shell.button
        self.labels = layer_box(
            self.viewer,
            "labels",
            (layers.Labels,),
            "The labels to learn from: this image's result, or any other layer that lies on it.",
            optional="this result",
        )
        self.advice = note()
        self.outcome = note()
        self.widget = group(
            self.advice,
            row(
                button("This view", "All cells on the screen are right.", self.check_view),
                button(
                    "A shape",
                    "All cells inside a shape are right. Press to draw it, and again when done.",
                    self.check_shape,
                ),
                button("All", "All cells of the image are right.", self.check_all),
                button("Clear", "Forget what was marked as checked.", self.clear),
            ),
            button(
                "Learn",
                "Train on the checked cells for a few seconds, then segment the image again.",
                self.learn,
            ),
            self.outcome,
            row(
                button("Unlearn", "Go back to the model before.", self.take_back),
                button("Save model", "Write the model to a file for others.", self._save),
                button("Load model", "Use a model from a file.", self._load),
            ),
            group(self.labels),
            labels=False,
        )
        self.widget.native.layout().addStretch()
        self.refresh()

    def refresh(self) -> None:
        follow_layers(self.labels)
        self.teaching.keep_only(self.viewer.layers)
        corrections = sum(len(one.segmentation.corrections) for one in self._results().values())
        self.advice.value = self.teaching.advice(corrections)
        self.advice.visible = True
        model = self.teaching.model
        self.outcome.value = model.summary() if model else ""
        self.outcome.visible = bool(model)

    def _results(self) -> dict[Any, Output]:
        """For each image, the one that is shown, or else the top one."""
        outputs = filter(None, (*map(Output.of, self.viewer.layers), self._output()))
        return {one.origin.layer: one for one in outputs if not one.origin.crop}

    def _chosen_labels(self) -> Any:
        if self.labels.value is not None:
            return self.labels.value
        if output := self._results().get(self.form.image.value):
            return output.layer
        raise ValueError("Press Run on the whole image first, or choose a layer of labels")

    def _mark(self, order: Order, crop: Box, mask: Any = None) -> None:
        """``crop`` is of the image's layer. ``mask`` covers the planes in it, as (y, x)."""
        image = order.request().image
        parts = dict(zip(order.axes, crop, strict=True))
        box = tuple(parts.get(axis, slice(0, 1)) for axis in "ZYX")
        if min(boxes.shape_of(box)) < 1:
            raise ValueError("Nothing of the image is in view")
        areas = self.teaching.areas_of(
            order.origin.layer, self._chosen_labels(), Patches(image.outline())
        )
        times = parts.get("T", slice(0, 1))
        areas.add(range(times.start, times.stop), box, True if mask is None else mask)
        self.refresh()

    def _present_plane(self, order: Order, crop: Box) -> Box:
        """Only the section that is on the screen has been seen."""
        layer = order.origin.layer
        if "Z" not in order.axes or self.viewer.dims.ndisplay == 3:
            return crop
        here = np.rint(layer.world_to_data(self.viewer.dims.point)).astype(int)
        first_axis = self.viewer.dims.ndim - layer.ndim
        if any(order.axes[axis - first_axis] not in "YX" for axis in self.viewer.dims.displayed):
            raise ValueError("Learning goes by sections in y and x: turn the view back to those")
        depth = order.axes.index("Z")
        z = int(np.clip(here[depth], 0, crop[depth].stop - 1))
        return (*crop[:depth], slice(z, z + 1), *crop[depth + 1 :])

    def check_view(self) -> None:
        order = self.form.order(whole=True)
        layer = order.origin.layer
        crop = self._present_plane(order, crop_in_view(self.viewer, layer, order.axes))
        self._mark(order, crop)
        self._outline(order, crop)

    def check_all(self) -> None:
        order = self.form.order(whole=True)
        self._mark(order, boxes.whole(order.source.image.data.shape))

    def check_shape(self) -> None:
        order = self.form.order(whole=True)
        layer = order.origin.layer
        shapes = self.viewer.layers.selection.active
        if not isinstance(shapes, layers.Shapes) or shapes is self._outlines:
            shapes = self._drawn
        if shapes not in list(self.viewer.layers) or not shapes.nshapes:
            self._start_drawing(layer)
            return
        frame = crop_in_view(self.viewer, layer, order.axes, only_frame=True)
        mask = guide_array(shapes, layer, order.axes, None)
        plane_axes = "".join(axis for axis in order.axes if axis in "YX")
        self._mark(order, self._present_plane(order, frame), standard(mask, plane_axes)[0, 0, 0])
        shapes.mode = "pan_zoom"
        self._drawn = None
        self.shell.say("")

    def _start_drawing(self, layer: Any) -> None:
        if self._drawn not in list(self.viewer.layers):
            self._drawn = self._add_shapes(layer, "checked shape")
        self.viewer.layers.selection.active = self._drawn
        self._drawn.mode = "add_polygon_lasso"
        self.shell.say("Draw around the cells that are right, then press 'A shape' again.")

    def _add_shapes(self, layer: Any, name: str) -> Any:
        shapes = layers.Shapes(ndim=layer.ndim, name=name, **OUTLINE, **transform_of(layer))
        return self.viewer.add_layer(shapes)

    def _outline(self, order: Order, crop: Box) -> None:
        """Show a checked view as a frame on the image."""
        layer = order.origin.layer
        active = self.viewer.layers.selection.active
        if (
            self._outlines not in list(self.viewer.layers)
            or self._outlines.name != f"{layer.name} checked"
        ):
            self._outlines = self._add_shapes(layer, f"{layer.name} checked")
        corners = np.tile(np.array(boxes.corner(crop)[: layer.ndim], float), (4, 1))
        for axis, ends in (("Y", [0, 0, 1, 1]), ("X", [0, 1, 1, 0])):
            index = order.axes.index(axis)
            corners[:, index] += np.multiply(ends, boxes.shape_of(crop)[index]) - 0.5
        self._outlines.add_polygons([corners], edge_color="lime", face_color="transparent")
        self.viewer.layers.selection.active = active

    def clear(self) -> None:
        self.teaching.checked.clear()
        if self._outlines is not None:
            self._outlines.data = []
        self.refresh()

    def _examples(self) -> list[Example]:
        self.teaching.keep_only(self.viewer.layers)
        checked = dict(self.teaching.checked) or {
            image: Checked(output.layer, corrected_areas(output.as_shown()))
            for image, output in self._results().items()
            if output.segmentation.corrections and image in list(self.viewer.layers)
        }
        if not checked:
            raise ValueError("Make some cells right first, and say where: 'This view', for one")
        examples = []
        for image, known in checked.items():
            order = self.form.order(image, whole=True)
            output = Output.of(known.labels)
            labels = output.as_shown() if output and not output.origin.crop else None
            if labels is None:
                labels = guide_array(known.labels, image, order.axes, None)
            examples.append(example_of(order.request_with_pixels(), labels, known.areas.copy()))
        return examples

    def learn(self) -> None:
        self.shell.start(partial(learn_from, self._examples()), self._use)

    def _use(self, model: Model) -> None:
        self.teaching.use(model)
        self._model_changed()

    def take_back(self) -> None:
        if self.teaching.models:
            self.shell.require_idle()
            self.teaching.models.pop()
            self._model_changed()

    def _model_changed(self) -> None:
        """A model brings its own content and size."""
        self.form.set_quietly("content", "auto")
        self.form.set_quietly("size", None)
        self.refresh()
        if self.form.image.value is not None:
            self.shell.attempt(self._run)

    def _save(self) -> None:
        model = self.teaching.model
        if model is None:
            raise ValueError("There is no model to save yet: press Learn first")
        if path := ask_to_save(self.widget.native, "Save the model", f"model{SUFFIX}"):
            model.save(path, overwrite=True)
            self.teaching.models[-1] = Model.load(path)  # so that settings refer to this file
            self.shell.say(f"Saved {path.name}.")

    def _load(self) -> None:
        if path := ask_to_open(self.widget.native, "Load a model", f"*{SUFFIX}"):
            self.shell.require_idle()
            self._use(Model.load(path))
