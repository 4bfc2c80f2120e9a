"""The steps of correcting one result, for undo and redo."""

from ...results.segmentation import Segmentation


class History:
    """Segmentations share all that their edits leave alone, so a step takes little room."""

    def __init__(self, first: Segmentation) -> None:
        self._steps = [first]
        self.undone = 0

    @property
    def current(self) -> Segmentation:
        return self._steps[-1 - self.undone]

    def push(self, step: Segmentation) -> None:
        """What was undone can then no longer be redone."""
        self._steps = [*self._steps[: len(self._steps) - self.undone], step]
        self.undone = 0

    def amend(self, step: Segmentation) -> None:
        self._steps[-1 - self.undone] = step

    def go_to(self, undone: int) -> list[Segmentation]:
        """Gives the steps that this undoes or redoes."""
        fewer, more = sorted((self.undone, undone))
        self.undone = undone
        return self._steps[len(self._steps) - more : len(self._steps) - fewer]
