"""What has been entered in the form."""

from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from ...settings import kinds
from ...settings.options import LENGTHS, OPTIONS, Settings, changed, parse
from .teaching import Teaching

ONLY_IN_FILES = ("overrule", "from_image", "model")
SHOWN = tuple(name for name in OPTIONS if name not in ONLY_IN_FILES)
OF_THE_FILE = ("axes", "spacing", "unit")  # they hold for all channel layers of one image
OF_THE_LAYER = ("channel", "nuclei", "one_per_seed")
CHOSEN = ("content", "size", "nucleus_size")  # by a run, unless the user gave them


def is_typed(name: str) -> bool:
    """Whether the option's control is a text box."""
    kind = OPTIONS[name].kind
    return not (kind.choices or kind in (kinds.FLAG, kinds.FRACTION))


def as_entry(name: str, value: Any) -> Any:
    """What the option's control shows for a value."""
    if not is_typed(name):
        return value
    return "" if name in LENGTHS and not value else _as_text(value)


def _as_text(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_as_text, value))
    if isinstance(value, float):
        return f"{value:.12g}"
    return "" if value is None else str(value)


@dataclass
class ImageEntries:
    """What holds for one image, and would be wrong for another."""

    entries: dict[str, Any] = field(default_factory=dict)
    guides: dict[str, Any] = field(default_factory=dict)  # layers, by what they are used as
    is_picked: bool = False  # by the user, among the channel layers of its image


@dataclass
class FormState:
    by_image: MutableMapping[Any, ImageEntries] = field(default_factory=WeakKeyDictionary)
    shared: dict[str, Any] = field(default_factory=dict)
    teaching: Teaching = field(default_factory=Teaching)
    image: Any = None
    unit: str = ""  # of the lengths
    _without_image: ImageEntries = field(default_factory=ImageEntries)

    def _of(self, image: Any) -> ImageEntries:
        if image is None:
            return self._without_image
        return self.by_image.setdefault(image, ImageEntries())

    @property
    def guides(self) -> dict[str, Any]:
        return self._of(self.image).guides

    @property
    def is_picked(self) -> bool:
        return self._of(self.image).is_picked

    def pick(self) -> None:
        self._of(self.image).is_picked = True

    def entry(self, name: str) -> Any:
        default = as_entry(name, getattr(Settings, name))
        return self._of(self.image).entries.get(name, self.shared.get(name, default))

    def enter(self, name: str, entry: Any, channel_layers: Iterable[Any] = ()) -> None:
        if name in OF_THE_FILE:
            for image in (self.image, *channel_layers):
                self._of(image).entries[name] = entry
        elif name in OF_THE_LAYER:
            self._of(self.image).entries[name] = entry
        else:
            self._of(self.image).entries.pop(name, None)
            self.shared[name] = entry

    @contextmanager
    def choosing_for(self, channel_layers: Iterable[Any]) -> Iterator[None]:
        """A content and sizes that are entered meanwhile hold for this image alone."""
        before = {name: self.shared[name] for name in CHOSEN if name in self.shared}
        yield
        chosen = {name: self.shared.pop(name) for name in CHOSEN}
        for image in (self.image, *channel_layers):
            self._of(image).entries.update(chosen)
        self.shared.update(before)

    def use_as(self, role: str, layer: Any) -> None:
        if layer is None:
            self.guides.pop(role, None)
        else:
            self.guides[role] = layer

    def forget_lengths_unless_in(self, typed_in: str) -> None:
        """After another image was chosen. Lengths in another unit would mean something else."""
        if typed_in and typed_in != self.unit:
            for name in LENGTHS:
                self.shared.pop(name, None)

    def value(self, name: str) -> Any:
        """None for an empty text box."""
        if not is_typed(name):
            return self.entry(name)
        value = parse(name, self.entry(name))
        return None if value == kinds.AUTO else value

    def keywords(self) -> dict[str, Any]:
        """As for `segment`; or an error that names the entry."""
        values = {name: self.value(name) for name in SHOWN}
        keywords = {name: value for name, value in values.items() if value is not None}
        if self.teaching.model:
            keywords["model"] = self.teaching.model
        changed(Settings(), keywords)
        return keywords

    def unset_among(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Those values of options that would change an entry that is still at its default.

        Lengths are left out if another pixel size or unit has been entered.
        """
        checked = changed(Settings(), values)
        entries = {name: as_entry(name, getattr(checked, name)) for name in SHOWN}
        is_unset = {
            name: self.entry(name) == as_entry(name, getattr(Settings, name)) for name in SHOWN
        }
        unset = [name for name in values if is_unset[name] and entries[name] != self.entry(name)]
        if not all(is_unset[name] or self.entry(name) == entries[name] for name in OF_THE_FILE):
            unset = [name for name in unset if name not in (*LENGTHS, *OF_THE_FILE, "positive")]
        return {name: getattr(checked, name) for name in unset}

    def in_use(self, names: Iterable[str]) -> list[str]:
        """In words, those of these options that are not at their defaults."""
        used = []
        for name in names:
            entry = self.entry(name)
            if entry != as_entry(name, getattr(Settings, name)):
                label = OPTIONS[name].label
                if isinstance(entry, bool):
                    used.append(label if entry else f"don't {label}")
                else:
                    used.append(f"{label} {entry}")
        return used
