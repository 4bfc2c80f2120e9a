"""Save and open all of a result's work, and recover corrections that were never saved."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..corrections.correction import Correction
from ..results import work
from ..runtime.words import counted
from .controls import ask_for_folder, ask_to_open, ask_to_replace, ask_to_save, group, note, row
from .opening import Opened, turns_to_show
from .output import Output
from .shell import Shell
from .state import recovery

NAMES_SHOWN = 3


class WorkPanel:
    def __init__(
        self,
        shell: Shell,
        output: Callable[[], Output | None],
        show: Callable[[Opened], object],
        replay: Callable[[Sequence[Correction], dict[str, Any]], None],
    ) -> None:
        """``replay`` takes corrections, and the entries of the form when they were made."""
        self._shell = shell
        self._output = output
        self._show = show
        self._replay = replay
        button = shell.button
        self.buttons = row(
            button("Save work", "Keep labels, settings and corrections in one folder.", self.save),
            button("Open work", "Go on from work that was saved.", self.open),
        )
        self.notice = note()
        self._choices = row(
            button("Recover", "Bring back those corrections, and their settings.", self._recover),
            button("Discard", "Forget those corrections.", self._discard),
        )
        self.recovery = group(self.notice, self._choices, labels=False)
        self.refresh()

    def refresh(self) -> None:
        output = self._output()
        text = ""
        if output and output.left_behind:
            text = f"Never saved: {counted(len(output.left_behind), 'correction')} of this image."
        elif not output and (names := recovery.names_of_images()):
            whose = ", ".join(names[:NAMES_SHOWN])
            if len(names) > NAMES_SHOWN:
                whose += f" and {len(names) - NAMES_SHOWN} more"
            text = f"Unsaved corrections of {whose} were kept: open the image, and press Run."
        self.notice.value = text
        self.notice.visible = bool(text)
        self._choices.visible = bool(output and output.left_behind)

    def _recover(self) -> None:
        if output := self._output():
            own = output.segmentation.corrections
            missing = [one for one in output.left_behind if one not in own]
            self._replay([*missing, *own], output.unsaved.about().typed)

    def _discard(self) -> None:
        if output := self._output():
            output.discard_left_behind()
            self.refresh()

    def save(self) -> None:
        output = self._output()
        if output is None or output.origin.crop:
            raise ValueError("There is nothing to save yet: press Run on the whole image")
        parent = self.buttons.native
        path = ask_to_save(parent, "Save the work", f"{output.origin.layer.name}.zarr")
        if path is None:
            return
        path = path if path.suffix == ".zarr" else path.with_name(f"{path.name}.zarr")
        question = f"{path.name} holds saved work already. Replace it?"
        if work.is_work(path) and not ask_to_replace(parent, question):
            return
        labelled = replace(output.as_shown(), settings=output.settings)

        def saved(_: None) -> None:
            output.note_saved(labelled.corrections)
            self._shell.say(f"Saved {path.name}.")

        self._shell.start(partial(work.save, labelled, path, overwrite=True), saved)

    def open(self) -> None:
        if path := ask_for_folder(self.buttons.native, "Choose the .zarr folder of the work"):
            self._load(path, None)

    def _load(self, path: Path, image: Path | None) -> None:
        def load() -> Opened | None:
            try:
                labelled = work.load(path, image)
            except work.MissingImage:
                return None
            return Opened.of(labelled, (labelled.measured.path or path).stem.removesuffix(".ome"))

        def loaded(opened: Opened | None) -> None:
            if opened:
                self._shell.in_turns(turns_to_show(self._shell.viewer, opened, self._show))
            elif found := ask_to_open(
                self.buttons.native, "Its image has moved: where is it?", "*"
            ):
                self._load(path, found)

        self._shell.start(load, loaded)
