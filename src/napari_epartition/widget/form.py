"""The controls that say what to segment and how. They show a `FormState`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from magicgui import widgets
from napari import layers
from psygnal import Signal

from ..images import units
from ..images.image import Image, is_ambiguous
from ..models.model import Model
from ..planning.request import Request
from ..settings.kinds import NONE
from ..settings.options import CALIBRATION, LENGTHS, OPTIONS, Settings, changed
from .controls import Fold, control, follow_layers, group, layer_box, narrow, plain_text, tip
from .guides import BOUNDARY_MAP, OTHER_LABELS
from .order import EXTENTS, WHOLE_IMAGE, Order
from .placement import rescale
from .source import channel_layers, describe
from .state.form import SHOWN, FormState, ImageEntries, as_entry

BY_IMAGE: WeakKeyDictionary[Any, ImageEntries] = WeakKeyDictionary()  # it outlives the widget
BY_VIEWER: WeakKeyDictionary[Any, FormState] = WeakKeyDictionary()  # likewise
FIRST = ("content", "size", "axes", "channel", "nuclei")
ADVANCED = ("nucleus_size", "superpixels", "solver", "tile")
PLACED_ELSEWHERE = ("granularity", "one_per_seed")
OTHER_OPTIONS = tuple(name for name in SHOWN if name not in (*FIRST, *ADVANCED, *PLACED_ELSEWHERE))


class Role(NamedTuple):
    kinds: tuple[type, ...]
    help: str


ROLES = {
    OTHER_LABELS: Role(
        (layers.Labels,),
        "Labels from another tool. Run gives a copy with the same ids, to review and correct.",
    ),
    BOUNDARY_MAP: Role(
        (layers.Image,), "Another tool's map of the borders, to segment in place of the image."
    ),
    "mask": Role(
        (layers.Labels, layers.Shapes),
        "Look only inside these labels or shapes. Shapes count in every plane.",
    ),
    "seeds": Role(
        (layers.Points, layers.Labels),
        "One mark for each cell, such as its nucleus. No region gets two.",
    ),
    "superpixels": Role((layers.Labels,), "Pieces from another tool, to be joined into cells."),
}


class Form:
    changed = Signal()

    def __init__(self, viewer: Any) -> None:
        self.viewer = viewer
        self.state = BY_VIEWER.setdefault(viewer, FormState(BY_IMAGE))
        self._is_following = False
        self.image = layer_box(
            viewer, "image", (layers.Image,), "The image in which to find cells or nuclei."
        )
        self.boxes = {name: control(name) for name in SHOWN}
        self.guides = {
            name: layer_box(viewer, name, *role, optional="none") for name, role in ROLES.items()
        }
        self.extent = narrow(widgets.ComboBox(label="run on", choices=EXTENTS))
        self.extent.tooltip = tip(
            "Try settings quickly on the current frame, or on what is on the screen."
        )
        self._lay_out()
        for name, box in self.boxes.items():
            box.changed.connect(partial(self._entered, name))
        for name, box in self.guides.items():
            box.changed.connect(partial(self._guide_chosen, name))
        self.image.native.activated.connect(self._picked_again)
        self.extent.changed.connect(self._name_folds)
        self.image.changed.connect(self._image_chosen)
        self.boxes["axes"].native.editingFinished.connect(self.refresh)
        self.boxes["unit"].native.editingFinished.connect(self.refresh)
        with self._following():
            self._image_chosen()

    def _lay_out(self) -> None:
        def boxes(names: tuple[str, ...]) -> list[Any]:
            return [self.boxes[name] for name in names]

        self.first = group(self.image, *boxes(FIRST))
        self.options = Fold("Options", "Pixel size and filters.")
        self.options.add(group(self.extent, *boxes(OTHER_OPTIONS)))
        self.layers = Fold("Other layers", "Use and make layers of other plugins.")
        self.layers.add(group(*self.guides.values(), self.boxes["one_per_seed"]))
        self.advanced = Fold("Advanced", "How the work is done. The defaults suit nearly all.")
        self.advanced.add(group(*boxes(ADVANCED)))
        plain_text(self.first.native, self.options.widget.native, self.advanced.widget.native)

    @property
    def _channel_layers(self) -> list[Any]:
        layer = self.image.value
        return channel_layers(layer, self.viewer.layers) if layer else []

    def _entered(self, name: str, entry: Any) -> None:
        self.state.enter(name, entry, self._channel_layers)
        self._name_folds()
        self.changed.emit()

    def _guide_chosen(self, role: str, layer: Any) -> None:
        self.state.use_as(role, layer)
        self._name_folds()
        self.changed.emit()

    def choose(self, layer: Any) -> None:
        """For the user. Only a channel that users pick themselves is segmented alone."""
        with self._following():
            self.image.value = layer

    @contextmanager
    def _following(self) -> Iterator[None]:
        before = self._is_following
        self._is_following = True
        try:
            yield
        finally:
            self._is_following = before

    def _image_chosen(self) -> None:
        self.state.image = self.image.value
        if not self._is_following:
            self.state.pick()
        typed_in = self.state.unit
        self.refresh()
        self.state.forget_lengths_unless_in(typed_in)
        self._show_state()

    def _picked_again(self) -> None:
        self.state.pick()
        self.refresh()

    def _show_state(self) -> None:
        for name, box in self.boxes.items():
            with box.changed.blocked():
                box.value = self.state.entry(name)
        self._name_folds()

    def set_quietly(self, name: str, value: Any) -> None:
        self.state.enter(name, as_entry(name, value), self._channel_layers)
        self._show_state()

    def _name_folds(self) -> None:
        """Whatever is in use is named under its fold, so that it changes no result unnoticed."""
        state = self.state
        extent = [] if self.extent.value == WHOLE_IMAGE else [self.extent.value]
        self.options.show_in_use([*extent, *state.in_use(OTHER_OPTIONS)])
        self.layers.show_in_use([*state.guides, *state.in_use(["one_per_seed"])])
        self.advanced.show_in_use(state.in_use(ADVANCED))

    def refresh(self) -> None:
        """Follow the viewer's layers, and show what an empty box will be taken as."""
        with self._following():
            follow_layers(self.image)
        for role, box in self.guides.items():
            with box.changed.blocked():
                box.reset_choices()
                layer = self.state.guides.get(role)
                box.value = layer if layer in box.choices else None
            self.state.use_as(role, box.value)
        self._name_folds()
        if self.image.value is None:
            self.boxes["axes"].visible = False
            self.boxes["channel"].visible = False
            self.boxes["nuclei"].visible = False
            return
        try:
            axes = self.state.value("axes")
            stated = describe(self.image.value, axes)
            taken = replace(stated, axes=axes or stated.axes).checked()
        except ValueError:  # Run will say what is wrong
            self.boxes["axes"].visible = True
            return
        self._hint_axes(stated, taken)
        self._hint_channels(taken)
        self._hint_calibration(stated)

    def _hint_axes(self, stated: Image, taken: Image) -> None:
        box = self.boxes["axes"]
        box.visible = is_ambiguous(stated.data.shape) or bool(self.state.entry("axes"))
        assumed = "" if stated.axes else " (assumed: T is time, Z depth)"
        box.native.setPlaceholderText(f"{taken.axes}{assumed}")

    def _hint_channels(self, image: Image) -> None:
        box = self.boxes["channel"]
        split = self._channel_layers
        names = [layer.name for layer in split] if len(split) > 1 else image.channel_names or ()
        total = max(len(split), image.sizes["C"])
        box.visible = total > 1 or bool(self.state.entry("channel"))
        self.boxes["nuclei"].visible = total > 1 or self.state.entry("nuclei") not in ("", NONE)
        is_alone = len(split) > 1 and self.state.is_picked
        box.native.setPlaceholderText("this layer" if is_alone else f"all {total}")
        listed = "".join(f" {number}: {name}." for number, name in enumerate(names))
        for name in ("channel", "nuclei"):
            self.boxes[name].tooltip = tip(OPTIONS[name].help + listed)

    def _hint_calibration(self, image: Image) -> None:
        spacing = ", ".join(f"{step:.4g}" for step in image.spacing or ())
        self.boxes["spacing"].native.setPlaceholderText(spacing or "not known")
        self.boxes["unit"].native.setPlaceholderText(image.unit or "pixels")
        self.state.unit = units.symbol(self.state.entry("unit")) or image.unit or "px"
        for name in LENGTHS:
            self.boxes[name].label = f"{OPTIONS[name].label} ({self.state.unit})"

    def order(self, image: Any = None, *, whole: bool = False) -> Order:
        """For the chosen image, or for another with what was entered for it."""
        state = self.state if image is None else replace(self.state, image=image)
        if state.image is None:
            raise ValueError("Open an image first, or try File > Open Sample > napari-epartition")
        extent = WHOLE_IMAGE if whole else self.extent.value
        keywords = state.keywords()
        return Order.of(
            self.viewer, state.image, keywords, extent, state.guides, alone=state.is_picked
        )

    def scale_layers(self) -> None:
        order = self.order()
        rescale(self.viewer, self.image.value, order.axes, order.request().image)
        self.refresh()

    def forget(self, images: list[Any]) -> None:
        """What was entered for layers that now show another image."""
        for layer in images:
            BY_IMAGE.pop(layer, None)

    def show_opened(self, settings: Settings, image: Image, *, keeps_model: bool) -> None:
        """The settings of work that was opened, whose channels are layers now."""
        model = self.state.teaching.model
        is_split = "C" not in describe(self.image.value).axis_letters
        with self.state.choosing_for(self._channel_layers):
            self.show(replace(settings, axes=image.label_axes if is_split else image.axes))
        if keeps_model and model:  # which was learnt while going through a folder
            self.state.teaching.use(model)

    def show(self, settings: Settings) -> tuple[str, ...]:
        """Fill in the controls, as the settings apply to the chosen image. Gives any warnings."""
        notes: tuple[str, ...] = ()
        if self.image.value is not None:
            image = describe(self.image.value)
            for_layer = replace(settings, axes=_layer_axes(settings, image), nuclei=None)
            request = Request.of(image, for_layer)
            settings = replace(request.settings, nuclei=settings.nuclei)
            notes = request.notes
            stated = (*CALIBRATION, "unit")
            own = [name for name in stated if getattr(image, name) == getattr(settings, name)]
            if not settings.spacing:
                own.append("unit")
            settings = changed(settings, dict.fromkeys(own))
        for name in SHOWN:
            self.state.enter(name, as_entry(name, getattr(settings, name)), self._channel_layers)
        self.state.teaching.use(settings.model if isinstance(settings.model, Model) else None)
        self.refresh()
        self._show_state()
        self.changed.emit()
        return notes


def _layer_axes(settings: Settings, layer: Image) -> str | None:
    """The settings' axes, for a layer that may be one channel of their image."""
    axes = settings.axes or ""
    if len(axes) > layer.data.ndim:
        axes = axes.replace("C", "")
    return axes if len(axes) == layer.data.ndim else None
