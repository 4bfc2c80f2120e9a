"""Saving and loading settings, and running them on a folder."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..pipeline.result import Result
from ..pipeline.settings import AUTO, Settings
from .controls import ask_for_folder, ask_to_open, ask_to_save, group, row
from .desk import Desk
from .form import Form

if TYPE_CHECKING:
    from ..batch.folder import Outcome

LINES_SHOWN = 5


class FolderPanel:
    def __init__(
        self,
        desk: Desk,
        form: Form,
        result: Callable[[], Result | None],
    ) -> None:
        self.desk, self.form, self._result = desk, form, result
        self.widget = group(
            row(
                desk.button(
                    "Save settings",
                    "Write the settings to a file, with the content and size that were chosen.",
                    self.save,
                ),
                desk.button("Load settings", "Fill in the form from a settings file.", self.load),
            ),
            desk.button(
                "Run on a folder",
                "Segment every image in a folder alike, into labels and one table.",
                self.run,
            ),
            labels=False,
        )

    def settings(self) -> Settings:
        """The form's, with what it leaves open as the last run on this image chose it."""
        if self.form.image.value is None:
            return Settings().changed(self.form.changes())
        fitted, result = self.form.request().described(), self._result()
        settings = fitted.settings
        if result is None or settings.content not in (AUTO, result.settings.content):
            return settings
        size = (result.settings.size or 0) * (fitted.image.pixel / result.fitted.image.pixel)
        return replace(settings, content=result.settings.content, size=settings.size or size)

    def save(self) -> None:
        settings = self.settings()
        if path := ask_to_save(self.widget.native, "Save settings", "settings.toml"):
            settings.save(path, overwrite=True)
            self.desk.say(f"Saved {path.name}.")

    def load(self) -> None:
        if path := ask_to_open(self.widget.native, "Load settings", "*.toml"):
            self.form.show(Settings.load(path))

    def run(self) -> None:
        from ..batch.folder import Batch, run_batch

        settings = self.settings()
        source = ask_for_folder(self.widget.native, "The folder of images")
        if source and (out := ask_for_folder(self.widget.native, "The folder for the results")):
            self.desk.start(
                run_batch(Batch(inputs=[source], out=out, settings=settings)),
                lambda done: self._report(done, out),
            )

    def _report(self, outcome: Outcome, out: Path) -> None:
        lines = [*outcome.errors, *outcome.notes][:LINES_SHOWN]
        self.desk.say(
            "\n".join(
                [
                    f"{outcome.summary()}. See regions.csv, images.csv and index.html in {out}.",
                    *lines,
                ]
            )
        )
