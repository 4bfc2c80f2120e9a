"""The queue of doubtful decisions."""

from dataclasses import dataclass, field

from ...results.doubting import Doubt

LENGTH = 40  # doubts in one round


@dataclass
class Review:
    doubts: list[Doubt] = field(default_factory=list)  # of all rounds so far
    place: int = -1
    _answered_at: dict[int, int] = field(default_factory=dict)  # by the count of corrections before

    @property
    def current(self) -> Doubt | None:
        return self.doubts[self.place] if 0 <= self.place < len(self.doubts) else None

    @property
    def progress(self) -> str:
        return f"{self.place + 1} of {len(self.doubts)}"

    @property
    def has_next(self) -> bool:
        return self.place + 1 < len(self.doubts)

    @property
    def wanted(self) -> int:
        """How many doubts to ask for, so that a round of them is new."""
        return len(self.doubts) + LENGTH

    def extend(self, found: list[Doubt]) -> None:
        self.place = min(self.place, len(self.doubts) - 1)
        seen = set(self.doubts)
        self.doubts += [doubt for doubt in found if doubt not in seen][:LENGTH]

    def advance(self) -> None:
        self.place = min(self.place + 1, len(self.doubts))

    def note_answer(self, corrections_before: int) -> None:
        self._answered_at[corrections_before] = self.place

    def go_back(self, corrections: int) -> bool:
        """To the doubt whose answer was undone, if one was."""
        undone = [count for count in self._answered_at if count >= corrections]
        if undone:
            self.place = min(self._answered_at.pop(count) for count in undone)
        return bool(undone)
