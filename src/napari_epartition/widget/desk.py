"""What the widget's panels share: the viewer, one job at a time, and a line for messages."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from magicgui import widgets

from .controls import note, tip
from .runner import Runner

EXPECTED = (ValueError, OSError, MemoryError, ImportError)  # errors whose text is meant for users


class Desk:
    def __init__(self, viewer: Any) -> None:
        self.viewer, self.message = viewer, note()
        self.runner = Runner(self.message.native)
        self.runner.failed.connect(self.failed)
        self.subject: Any = None  # the layer that the job belongs to, if any
        self.may_be_replaced = True

    def say(self, text: str) -> None:
        self.message.value, self.message.visible = text, bool(text)

    def failed(self, error: Exception) -> None:
        self.say(str(error) or type(error).__name__)
        if not isinstance(error, EXPECTED):
            raise error

    def attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except EXPECTED as error:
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
        if not self.may_be_replaced:
            self.require_idle()
        self.say("")
        self.subject, self.may_be_replaced = subject, replaceable
        self.runner.start(work, then)

    def button(self, text: str, tooltip: str, action: Callable[[], object]) -> Any:
        made = widgets.PushButton(text=text, tooltip=tip(tooltip))
        made.clicked.connect(lambda: self.attempt(action))
        return made
