"""Saving and loading settings, and running them on a folder."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..pipeline.settings import AUTO, Settings
from .controls import ask_for_folder, ask_to_open, ask_to_replace, ask_to_save, group, row
from .desk import Desk
from .form import Form
from .output import Output

if TYPE_CHECKING:
    from ..batch.folder import Outcome

LINES_SHOWN = 5


class FolderPanel:
    def __init__(
        self,
        desk: Desk,
        form: Form,
        output: Callable[[], Output | None],
    ) -> None:
        self.desk, self.form, self._output = desk, form, output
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
        if self.form.others:
            raise ValueError(
                "Settings cannot hold other layers: first set the "
                f"{' and '.join(self.form.others)} to none"
            )
        fitted, output = self.form.request().for_files(), self._output()
        settings = fitted.settings
        if (
            output is None
            or output.origin.has_map
            or output.origin.layer is not self.form.image.value
        ):
            return settings
        result = output.result
        if settings.content not in (AUTO, result.settings.content):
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
            self.desk.say("\n".join(self.form.show(Settings.load(path))))

    def run(self) -> None:
        from ..batch.folder import Batch, run_batch

        settings = self.settings()
        source = ask_for_folder(self.widget.native, "The folder of images")
        if source and (out := ask_for_folder(self.widget.native, "The folder for the results")):
            overwrite = (out / "settings.toml").exists() and ask_to_replace(self.widget.native, out)
            self.desk.start(
                lambda: run_batch(
                    Batch(inputs=[source], out=out, settings=settings, overwrite=overwrite)
                ),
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
