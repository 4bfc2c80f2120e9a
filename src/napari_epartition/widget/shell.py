"""What a widget's panels share: the viewer, one job at a time, and a line for messages."""

from collections.abc import Callable, Sequence
from typing import Any

from magicgui import widgets
from qtpy.QtWidgets import QProgressBar

from ..batch.advice import for_the_widget
from ..runtime.errors import BAD_INPUT
from ..runtime.monitor import Progress
from .controls import holder, note, tip
from .runner import Runner


class Shell:
    def __init__(self, viewer: Any) -> None:
        self.viewer = viewer
        self.message = note()
        self.bar = QProgressBar()
        self.progress = holder(self.bar)
        self.runner = Runner(self.message.native)
        self.cancel_button = self.button(
            "Cancel", "Stop the work. Nothing is changed.", self.runner.cancel
        )
        self._subject: Any = None  # the layer that the job belongs to, if any
        self._is_replaceable = True
        self.runner.failed.connect(self.failed)
        self.runner.progressed.connect(self._progressed)
        self.runner.busy_changed.connect(self._busy_changed)
        self._busy_changed(False)

    def say(self, text: str) -> None:
        self.message.value = for_the_widget(text)
        self.message.visible = bool(text)

    def failed(self, error: Exception) -> None:
        self.say(str(error) or type(error).__name__)
        if not isinstance(error, BAD_INPUT):
            raise error

    def attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except BAD_INPUT as error:
            self.failed(error)

    def require_idle(self) -> None:
        if self.runner.busy:
            raise ValueError("Wait for the work in progress, or cancel it")

    def start(
        self,
        work: Callable[[], Any],
        then: Callable[[Any], object],
        subject: Any = None,
        *,
        replaceable: bool = False,
    ) -> None:
        """Only a replaceable job gives way to a new one."""
        if not self._is_replaceable:
            self.require_idle()
        self.say("")
        self._subject = subject
        self._is_replaceable = replaceable
        self.runner.start(work, then)

    def in_turns(self, actions: Sequence[Callable[[], object]]) -> None:
        """One after the other on the window's thread, which answers in between. No other job starts
        meanwhile, and Cancel is off, since it would leave them half done.
        """

        def take_turn(_: object) -> None:
            first, *rest = actions
            first()
            if rest:
                self.in_turns(rest)

        self.start(lambda: None, take_turn)
        self.cancel_button.enabled = False

    def cancel_unless_among(self, layers: list[Any]) -> None:
        """Stop a job whose layer is gone."""
        if self._subject is not None and self._subject not in layers:
            self._subject = None
            self.runner.cancel()

    def button(self, text: str, tooltip: str, action: Callable[[], object]) -> Any:
        made = widgets.PushButton(text=text, tooltip=tip(tooltip))
        made.clicked.connect(lambda: self.attempt(action))
        return made

    def _progressed(self, event: Progress) -> None:
        self.bar.setRange(0, max(event.total, 1))
        self.bar.setValue(event.done)
        self.bar.setFormat(event.stage.replace("%", "%\u200b"))  # Qt would fill in %p and %v

    def _busy_changed(self, busy: bool) -> None:
        self._progressed(Progress("Starting"))
        self.progress.visible = busy
        self.cancel_button.enabled = busy
