"""The controls that say which files a folder run takes, with which settings, and where to."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from magicgui import widgets

from ..batch.folder import Batch
from ..batch.pattern import Pattern
from ..batch.project import Project
from ..batch.records import Run
from ..settings.options import Settings
from .controls import Fold, ask_to_replace, group, narrow, note, path_box, tip
from .runner import Runner
from .segment import Segment
from .state.listing import Listing, preview

FROM_SEGMENT = "those in Segment"
AUTOMATIC = "automatic"
OWN = "the folder's own"


def _path(box: Any) -> Path | None:
    text = box.line_edit.value.strip()
    return Path(text).expanduser() if text else None


class FolderForm:
    def __init__(self, segment: Callable[[], Segment], resume: Callable[[Path], object]) -> None:
        """``resume`` is called when a results folder with earlier work has been chosen."""
        self._segment = segment
        self._resume = resume
        self.images = path_box("images", "The folder of images.", "d")
        self.pattern = widgets.LineEdit(
            label="names",
            tooltip=tip(
                "How the files are named, if that says something. The fields channel, z and t join "
                "files into one image. Every other field becomes a column."
            ),
        )
        self.pattern.native.setPlaceholderText("such as {well}_w{channel}.tif")
        self.layout = path_box("layout", "A CSV file that gives each well its condition.", "r")
        self.results = path_box("results", "A new folder for the results, or an earlier one.", "d")
        self.settings = narrow(
            widgets.ComboBox(
                label="settings",
                choices=[FROM_SEGMENT, AUTOMATIC, OWN],
                tooltip=tip("Those of the Segment widget, none, or those of the results folder."),
            )
        )
        self.preview = note()
        self.fold = Fold("Set up a run", "Choose the images, and run them.")
        self.fold.add(group(self.images, self.pattern, self.layout, self.results, self.settings))
        self.fold.set_open(True)
        self.previewer = Runner(self.preview.native)
        self.previewer.failed.connect(self._previewed)
        self.images.changed.connect(self._images_chosen)
        self.pattern.changed.connect(self._preview)
        self.results.changed.connect(self._results_chosen)

    def source(self) -> Path:
        if images := _path(self.images):
            return images
        raise ValueError("Choose a folder of images first")

    def out(self) -> Path:
        return _path(self.results) or self.source().with_name(f"{self.source().name}_results")

    def _images_chosen(self) -> None:
        self._preview()
        images = _path(self.images)
        if images and images.name:
            self.results.line_edit.native.setPlaceholderText(f"{images.name}_results")
            if not _path(self.results):
                self._results_chosen()

    def _results_chosen(self) -> None:
        if not (_path(self.results) or _path(self.images)):
            return
        if Project(self.out()).hidden.is_dir():
            self._resume(self.out())
        elif self.settings.value == OWN:
            self.settings.value = FROM_SEGMENT

    def _preview(self) -> None:
        images = _path(self.images)
        if images and images.is_dir():
            self.previewer.start(partial(preview, images, self.pattern.value), self._previewed)

    def _previewed(self, text: object) -> None:
        self.preview.value = str(text)
        self.preview.visible = True

    def show_earlier(self, listing: Listing) -> None:
        """Fill in how an earlier run was set up."""
        project = listing.project
        known = [entry.record for entry in listing.entries if entry.record.sources]
        if project and known:
            pattern = run.pattern if (run := project.run()) else ""
            self.settings.value = OWN
            self.pattern.value = self.pattern.value or pattern
            images = project.sources_of(known[0])[0].parents[pattern.count("/")]
            if not _path(self.images) and images.is_dir():
                self.images.value = images

    def batch(self) -> Batch:
        """It asks before results are replaced, and then shows which settings it took."""
        source = self.source()
        project = Project(self.out())
        earlier = project.settings() if project.records() else None
        if earlier is None and self.settings.value == OWN:
            self.settings.value = FROM_SEGMENT
        elif earlier and self.settings.value != OWN and not self._may_replace(project):
            self.settings.value = OWN
        own = earlier if self.settings.value == OWN else None
        return Batch(
            inputs=[source],
            out=project.folder,
            settings=own or self._new_settings(),
            pattern=self.pattern.value,
            layout=_path(self.layout),
            per_file=bool(own) and (project.run() or Run()).per_file,
            overwrite=bool(earlier) and not own,
        )

    def _may_replace(self, project: Project) -> bool:
        question = (
            f"{project.folder.name} holds results. Make them anew with these settings? Corrections "
            "stay. With No, the folder's own settings are used, and only new images are added."
        )
        return ask_to_replace(self.preview.native, question)

    def _new_settings(self) -> Settings:
        if self.settings.value == AUTOMATIC:
            return Settings()
        joins_channels = bool(self.pattern.value) and "channel" in Pattern(self.pattern.value).names
        return self._segment().files.settings(for_several_channels=joins_channels)
