"""The "Folder" widget: run a folder, go through its images, and write corrections back."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import napari
from magicgui import widgets
from qtpy.QtCore import QTimer, QUrl
from qtpy.QtGui import QDesktopServices
from qtpy.QtWidgets import QSizePolicy

from ..batch import reviewing
from ..batch.folder import Batch, Outcome, run_batch
from ..batch.project import Project
from ..batch.records import Run
from ..corrections.correction import Correction
from ..results.segmentation import Segmentation
from ..settings.options import Settings
from .controls import (
    Fold,
    Watcher,
    ask_to_replace,
    group,
    holder,
    narrow,
    note,
    path_box,
    row,
    share_column,
    tip,
)
from .opening import Opened
from .output import Output
from .private import plain_viewer
from .runner import Runner
from .segment import Segment
from .shell import Shell
from .state.listing import Listing, preview
from .table_view import TableView

FROM_SEGMENT = "those in Segment"
AUTOMATIC = "automatic"
OWN = "the folder's own"
LINES_SHOWN = 4
SETTLE = 300  # milliseconds after an edit, before it is written back


@dataclass
class _Review:
    """The image that is open."""

    project: Project
    name: str
    output: Output
    first: Segmentation
    fingerprint: str
    written: tuple[Correction, ...]
    version: tuple[str, ...]  # of its files, as we last saw them

    @property
    def is_outdated(self) -> bool:
        """Whether a run or another program has written the image's results since."""
        return reviewing.version_of(self.project, self.name) != self.version

    def write(self, now: Segmentation) -> Listing:
        if self.is_outdated:
            new = [one for one in now.corrections if one not in self.written]
            reviewing.add_corrections(self.project, self.name, new)
        else:
            reviewing.write_back(self.project, self.name, self.first, now)
            self.version = reviewing.version_of(self.project, self.name)
        return Listing.of(self.project.folder)


class Folder(widgets.Container):  # type: ignore[type-arg]
    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(labels=False)
        self.viewer = plain_viewer(napari_viewer)
        self.shell = Shell(self.viewer)
        self.runner = self.shell.runner
        self.previewer = Runner(self.native)
        self.writer = Runner(self.native)
        self.timer = QTimer(self.writer, singleShot=True, interval=SETTLE)
        self.listing = Listing()
        self._review: _Review | None = None
        self._make_controls()
        self._lay_out()
        self._connect()

    def _make_controls(self) -> None:
        self.images = path_box("images", "The folder of images.", "d")
        self.pattern = widgets.LineEdit(
            label="names",
            tooltip=tip(
                "How the files are named, if that says something. The fields channel, z and t join "
                "files into one image. Every other field becomes a column."
            ),
        )
        self.pattern.native.setPlaceholderText("such as {well}_w{channel}.tif")
        self.plate_layout = path_box(
            "layout", "A CSV file that gives each well its condition.", "r"
        )
        self.results = path_box("results", "A new folder for the results, or an earlier one.", "d")
        self.settings = narrow(
            widgets.ComboBox(
                label="settings",
                choices=[FROM_SEGMENT, AUTOMATIC, OWN],
                tooltip=tip("Those of the Segment widget, none, or those of the results folder."),
            )
        )
        self.preview = note()
        self.view = TableView()
        self.view.setToolTip(tip("The doubtful images come first. Click one to open it."))
        self.view.horizontalHeader().setStretchLastSection(True)
        self.reason = widgets.LineEdit(tooltip=tip("Why the open image is excluded."))
        self.reason.native.setPlaceholderText("reason")

    def _lay_out(self) -> None:
        button = self.shell.button
        listed = holder(self.view)
        self.set_up = Fold("Set up a run", "Choose the images, and run them.")
        self.set_up.add(
            group(self.images, self.pattern, self.plate_layout, self.results, self.settings)
        )
        self.set_up.set_open(True)
        self.extend(
            [
                self.set_up.widget,
                self.preview,
                row(
                    button("Run the folder", "Segment every image alike.", self.run),
                    self.shell.cancel_button,
                    button("Show the report", "Open the plots in the browser.", self._show_report),
                ),
                self.shell.progress,
                self.shell.message,
                listed,
                row(
                    button("Previous", "Open the image before this.", partial(self.step, -1)),
                    button("Next", "Open the next image, to correct it.", partial(self.step, 1)),
                ),
                row(
                    self.reason,
                    button("Exclude", "Leave the open image out of the tables.", self._exclude),
                    button("Include", "Take it back in.", partial(self._set_excluded, None)),
                ),
            ]
        )
        self.native.layout().setStretch(self.index(listed), 1)
        self.native.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)

    def _connect(self) -> None:
        self.images.changed.connect(self._images_chosen)
        self.pattern.changed.connect(self._preview)
        self.results.changed.connect(self._results_chosen)
        self.previewer.failed.connect(self._previewed)
        self.writer.failed.connect(self.shell.failed)
        self.timer.timeout.connect(self._write_back)
        self.view.row_chosen.connect(lambda place: self.shell.attempt(partial(self.open, place)))
        self._watcher = Watcher(self.native, self._closed)

    def _segment(self) -> Segment:
        _, segment = self.viewer.window.add_plugin_dock_widget("napari-epartition", "Segment")
        return segment

    @staticmethod
    def _path(box: Any) -> Path | None:
        text = box.line_edit.value.strip()
        return Path(text).expanduser() if text else None

    def _images_chosen(self) -> None:
        self._preview()
        images = self._path(self.images)
        if images and images.name:
            self.results.line_edit.native.setPlaceholderText(f"{images.name}_results")
            if not (self._path(self.results) or self.runner.busy):
                self._look_into(self._out())

    def _out(self) -> Path:
        images = self._path(self.images)
        beside = images and images.with_name(f"{images.name}_results")
        if out := self._path(self.results) or beside:
            return out
        raise ValueError("Choose a folder of images first")

    def _preview(self) -> None:
        images = self._path(self.images)
        if images and images.is_dir():
            self.previewer.start(partial(preview, images, self.pattern.value), self._previewed)

    def _previewed(self, text: object) -> None:
        self.preview.value = str(text)
        self.preview.visible = True

    def _results_chosen(self) -> None:
        if out := self._path(self.results):
            self._look_into(out)

    def _look_into(self, out: Path) -> None:
        if Project(out).hidden.is_dir():
            self.shell.attempt(partial(self.shell.start, partial(Listing.of, out), self._resume))

    def _resume(self, listing: Listing) -> None:
        """Fill in how an earlier run was set up."""
        self._set_listing(listing)
        project = listing.project
        known = [entry.record for entry in listing.entries if entry.record.sources]
        if project and known:
            pattern = run.pattern if (run := project.run()) else ""
            self.settings.value = OWN
            self.pattern.value = self.pattern.value or pattern
            images = project.sources_of(known[0])[0].parents[pattern.count("/")]
            if not self._path(self.images) and images.is_dir():
                self.images.value = images

    def _set_listing(self, listing: Listing) -> None:
        listing.current = self.listing.current if listing.project == self.listing.project else None
        self.listing = listing
        self._show_list()

    def _show_list(self) -> None:
        table = self.listing.table()
        self.view.show_table(table, list(table))
        if self.listing.place is not None:
            self.view.go_to(self.listing.place)

    def run(self) -> None:
        out = self._out()
        images = self._path(self.images)
        if images is None:
            raise ValueError("Choose a folder of images first")
        self._finish_review()
        earlier = Project(out).settings() if Project(out).records() else None
        settings = earlier if self.settings.value == OWN and earlier else Settings()
        if self.settings.value == FROM_SEGMENT:
            settings = self._segment().files.settings()
        question = (
            f"{out.name} holds results. Make them anew with these settings? Corrections stay."
        )
        overwrite = (
            bool(earlier) and settings is not earlier and ask_to_replace(self.native, question)
        )
        batch = Batch(
            inputs=[images],
            out=out,
            settings=settings,
            pattern=self.pattern.value,
            layout=self._path(self.plate_layout),
            per_file=settings is earlier and (Project(out).run() or Run()).per_file,
            overwrite=overwrite,
        )
        self.shell.start(lambda: (run_batch(batch), Listing.of(out)), self._ran)

    def _ran(self, done: tuple[Outcome, Listing]) -> None:
        outcome, listing = done
        self._set_listing(listing)
        lines = [*outcome.errors, *outcome.notes][:LINES_SHOWN]
        self.shell.say("\n".join([f"{outcome.summary()}. Press Next to go through them.", *lines]))
        QTimer.singleShot(0, self._follow_the_files)

    def _show_report(self) -> None:
        path = self._out() / "index.html"
        if not path.exists():
            raise ValueError("There is no report yet: run the folder first")
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(path.absolute())))

    def step(self, step: int) -> None:
        place = self.listing.beside(step, self.view.rows.order.tolist())
        if place is None:
            raise ValueError(
                "There is no further image" if self.listing.entries else "Run a folder first"
            )
        self.open(place)

    def open(self, place: int) -> None:
        project = self.listing.project
        name = self.listing.names[place]
        if project:
            self._finish_review()
            self.shell.start(
                lambda: Opened.of(reviewing.open_image(project, name), name),
                partial(self._opened, project, name),
            )

    def _opened(self, project: Project, name: str, opened: Opened) -> None:
        before = self._review
        self._finish_review()  # of what was corrected while this one was opened
        if before:
            before.output.changed.disconnect(self._edited)
        segment = self._segment()
        output = segment.show_work(opened, before.output if before else None)
        if before is None:  # make room for the tools
            self.set_up.set_open(False)
            self.preview.visible = False
            share_column(self.native, segment.native)
            QTimer.singleShot(0, segment.show_tools)
        first = output.segmentation
        version = reviewing.version_of(project, name)
        self._review = _Review(
            project, name, output, first, output.fingerprint, first.corrections, version
        )
        output.changed.connect(self._edited)
        self.listing.current = name
        self._show_list()
        self.reason.value = project.record(name).excluded or ""
        self.shell.say("Corrections go into this image's files and the tables by themselves.")

    def _edited(self) -> None:
        self.timer.start()

    def _unwritten(self) -> tuple[_Review, Segmentation] | None:
        review = self._review
        if review is None or review.output.fingerprint != review.fingerprint:
            return None
        now = review.output.segmentation
        return None if now.corrections == review.written else (review, now)

    def _write_back(self) -> None:
        if self.writer.busy:
            self.timer.start()
        elif unwritten := self._unwritten():
            review, now = unwritten
            self.writer.start(
                partial(review.write, now), partial(self._written_meanwhile, review, now)
            )

    def _written_meanwhile(self, review: _Review, now: Segmentation, listing: Listing) -> None:
        self._written(review, now, listing)
        self._follow_the_files()

    def _follow_the_files(self) -> None:
        """Open the image again, if the viewer no longer shows what the folder holds."""
        place = self.listing.place
        if self._review and self._review.is_outdated and place is not None and not self.runner.busy:
            self.shell.attempt(partial(self.open, place))

    def _written(self, review: _Review, now: Segmentation, listing: Listing) -> None:
        review.written = now.corrections
        review.output.note_saved(now.corrections)
        if listing.project == self.listing.project:
            self.listing.update(listing)
            self._show_list()

    def _finish_review(self) -> None:
        """Write what is left at once."""
        self.timer.stop()
        self.writer.cancel()
        if unwritten := self._unwritten():
            review, now = unwritten
            self._written(review, now, review.write(now))

    def _exclude(self) -> None:
        if not self.reason.value.strip():
            raise ValueError("Type the reason first: it goes into the table of images")
        self._set_excluded(self.reason.value.strip())

    def _set_excluded(self, reason: str | None) -> None:
        project = self.listing.project
        if not (project and self.listing.current):
            raise ValueError("Open an image first")
        self._finish_review()
        reviewing.exclude(project, self.listing.current, reason)
        self.listing.update(Listing.of(project.folder))
        self._show_list()

    def _closed(self) -> None:
        self.shell.attempt(self._finish_review)
        for runner in (self.runner, self.previewer, self.writer):
            runner.close()
        if self._review:
            self._review.output.changed.disconnect(self._edited)
            self._review = None
