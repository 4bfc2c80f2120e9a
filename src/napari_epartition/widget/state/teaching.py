"""What the user has checked, and the models that were learnt from it."""

from collections.abc import Iterable, MutableMapping
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from ...models.model import Model
from ...planning.guides import Patches
from ...runtime.words import counted


@dataclass
class Checked:
    """Of one image."""

    labels: Any  # the layer that was checked
    areas: Patches


@dataclass
class Teaching:
    checked: MutableMapping[Any, Checked] = field(default_factory=WeakKeyDictionary)  # by image
    models: list[Model | None] = field(default_factory=list)  # the last is in use; None is built in

    @property
    def model(self) -> Model | None:
        return self.models[-1] if self.models else None

    def use(self, model: Model | None) -> None:
        if model is not self.model:
            self.models.append(model)

    def areas_of(self, image: Any, labels: Any, empty: Patches) -> Patches:
        """What was checked in other labels says nothing of these."""
        known = self.checked.get(image)
        if known is None or known.labels is not labels or known.areas.shape != empty.shape:
            self.checked[image] = Checked(labels, empty)
        return self.checked[image].areas

    def keep_only(self, layers: Iterable[Any]) -> None:
        present = list(layers)
        for image, known in list(self.checked.items()):
            if image not in present or known.labels not in present:
                del self.checked[image]

    def advice(self, corrections: int) -> str:
        """What Learn would learn from, or what to do first."""
        areas = sum(len(known.areas.parts) for known in self.checked.values())
        if areas:
            where = f"{counted(areas, 'area')} in {counted(len(self.checked), 'image')}"
            return f"Checked: {where}. Press Learn, or check more."
        if corrections:
            made = counted(corrections, "correction")
            return f"Nothing is marked as checked, so Learn will use your {made}."
        return "Make a few dozen neighbouring cells right, then say where they are."
