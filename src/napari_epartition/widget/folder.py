"""The "Folder" widget: run a folder, go through its images, and write corrections back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary

import napari
from magicgui import widgets
from qtpy.QtCore import QTimer, QUrl
from qtpy.QtGui import QDesktopServices
from qtpy.QtWidgets import QSizePolicy

from ..batch import reviewing
from ..batch.folder import Outcome, run_batch
from ..batch.project import Project
from ..corrections.correction import Correction
from ..images.image import Image
from ..results.segmentation import Segmentation
from .controls import (
    Watcher,
    group,
    holder,
    row,
    scrolled,
    share_column,
    tip,
)
from .folder_form import FROM_SEGMENT, FolderForm
from .opening import Opened, add_images, show_alone, turns_to_show
from .output import Output
from .private import plain_viewer
from .reader import image_layers
from .runner import Runner
from .segment import Segment
from .shell import Shell
from .state.listing import Listing, first_image
from .state.teaching import Teaching
from .table_view import TableView

REVIEWING = "Corrections go into this image's files and the tables by themselves."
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
    teaching: Teaching

    @property
    def has_other_model(self) -> bool:
        """Than the folder has."""
        model = self.teaching.model
        return model is not None and model.name != self.first.plan.model.name

    @property
    def has_other_rule(self) -> bool:
        """For the positive cells, than the folder has."""
        return self.output.positive != self.first.settings.positive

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
        self.form = FolderForm(self._segment, self._look_into)
        self.writer = Runner(self.native)
        self.timer = QTimer(self.writer, singleShot=True, interval=SETTLE)
        self.listing = Listing()
        self._review: _Review | None = None
        # The corrections of each result in the viewer that a folder has already.
        self._handed: WeakKeyDictionary[Output, set[Correction]] = WeakKeyDictionary()
        self._make_controls()
        self._lay_out()
        self._connect()

    def _make_controls(self) -> None:
        self.view = TableView()
        self.view.setToolTip(tip("The doubtful images come first. Click one to open it."))
        self.view.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.view.horizontalHeader().setStretchLastSection(True)
        self.reason = widgets.LineEdit(tooltip=tip("Why the open image is excluded."))
        self.reason.native.setPlaceholderText("reason")

    def _lay_out(self) -> None:
        button = self.shell.button
        listed = holder(self.view)
        self.form.fold.add(
            button("Try one", "Open one of the images, to try settings on it.", self._try_one)
        )
        body = group(
            self.form.fold.widget,
            self.form.preview,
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
            labels=False,
        )
        body.native.layout().setStretch(body.index(listed), 1)
        self.append(scrolled(body.native))
        self.native.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)

    def _connect(self) -> None:
        self.writer.failed.connect(self.shell.failed)
        self.timer.timeout.connect(self._write_back)
        self.view.row_chosen.connect(lambda place: self.shell.attempt(partial(self.open, place)))
        self._watcher = Watcher(self.native, self._closed)

    def _segment(self) -> Segment:
        _, segment = self.viewer.window.add_plugin_dock_widget("napari-epartition", "Segment")
        return segment

    def _look_into(self, out: Path) -> None:
        self.shell.attempt(partial(self.shell.start, partial(Listing.of, out), self._resume))

    def _resume(self, listing: Listing) -> None:
        self._set_listing(listing)
        self.form.show_earlier(listing)

    def _try_one(self) -> None:
        self.shell.start(
            partial(first_image, self.form.source(), self.form.pattern.value), self._tried
        )

    def _tried(self, named: tuple[Image, str]) -> None:
        layers = add_images(self.viewer, image_layers(*named), [])
        show_alone(self.viewer, layers)
        segment = self._segment()
        segment.form.choose(layers[0])
        share_column(self.native, segment.native)
        self.form.settings.value = FROM_SEGMENT
        self.form.fold.set_open(False)
        self.shell.say("Press Run in Segment. When the result is right, run the folder.")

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
        self._finish_review()
        offered = self._corrected_outside()
        by_image: dict[str, list[Correction]] = {}
        for output, corrections in offered.items():
            by_image.setdefault(output.fingerprint, []).extend(corrections)
        batch = replace(self.form.batch(), offered=by_image)
        self.form.fold.set_open(False)
        self.shell.start(
            lambda: (run_batch(batch), Listing.of(batch.out)), partial(self._ran, offered)
        )

    def _corrected_outside(self) -> dict[Output, list[Correction]]:
        """What the user corrected before the run, in images that may be among the folder's."""
        found = {}
        for output in filter(None, map(Output.of, self.viewer.layers)):
            handed = self._handed.get(output, ())
            new = [one for one in output.segmentation.corrections if one not in handed]
            if new and not (output.origin.crop or output.origin.guides):
                found[output] = new
        return found

    def _ran(self, offered: dict[Output, list[Correction]], done: tuple[Outcome, Listing]) -> None:
        outcome, listing = done
        fingerprints = {record.fingerprint for record in outcome.records}
        for output, corrections in offered.items():
            if output.fingerprint in fingerprints:
                self._handed.setdefault(output, set()).update(corrections)
                output.note_saved(tuple(corrections))
        self._set_listing(listing)
        summary = f"{outcome.summary()} (settings: {self.form.settings.value})."
        lines = [*outcome.errors, *outcome.notes][:LINES_SHOWN]
        text = "\n".join([f"{summary} Press Next to go through them.", *lines])
        self.shell.say(text)
        QTimer.singleShot(0, partial(self._follow_the_files, text))

    def _show_report(self) -> None:
        path = self.form.out() / "index.html"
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

    def open(self, place: int, message: str = REVIEWING) -> None:
        project = self.listing.project
        name = self.listing.names[place]
        if project:
            self._finish_review()
            self.shell.start(
                lambda: Opened.of(reviewing.open_image(project, name), name),
                partial(self._loaded, partial(self._opened, project, name, message)),
            )

    def _loaded(self, show: Callable[[Opened], None], opened: Opened) -> None:
        if self._review:  # its layers are mostly used again
            show(opened)
        else:
            self._segment()
            self.shell.in_turns(turns_to_show(self.viewer, opened, show))

    def _opened(self, project: Project, name: str, message: str, opened: Opened) -> None:
        before = self._review
        self._finish_review()  # of what was corrected while this one was opened
        if before:
            before.output.changed.disconnect(self._edited)
        segment = self._segment()
        rule = before.output.positive if before else None
        keeps_rule = before and before.project == project and before.has_other_rule
        self._review = None
        output = segment.show_work(opened, before.output if before else None)
        if before is None:  # make room for the tools
            self.form.fold.set_open(False)
            self.form.preview.visible = False
            share_column(self.native, segment.native)
            QTimer.singleShot(0, segment.show_tools)
        first = output.segmentation
        version = reviewing.version_of(project, name)
        self._review = _Review(
            project=project,
            name=name,
            output=output,
            first=first,
            fingerprint=output.fingerprint,
            written=first.corrections,
            version=version,
            teaching=segment.form.state.teaching,
        )
        self._handed[output] = set(first.corrections)
        output.changed.connect(self._edited)
        output.gated.connect(self._advise, unique=True)
        self.listing.current = name
        self._show_list()
        self.reason.value = project.record(name).excluded or ""
        self.shell.say(message)
        output.set_positive(rule if keeps_rule else first.settings.positive)

    def _advise(self) -> None:
        """Only corrections reach the folder by themselves."""
        review = self._review
        if review and (review.has_other_rule or review.has_other_model):
            new = "model" if review.has_other_model else "threshold"
            self.form.settings.value = FROM_SEGMENT
            self.shell.say(f"Press Run the folder to use the new {new} on all images.")

    def _edited(self) -> None:
        self._advise()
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

    def _follow_the_files(self, message: str = REVIEWING) -> None:
        """Open the image again, if the viewer no longer shows what the folder holds."""
        place = self.listing.place
        if self._review and self._review.is_outdated and place is not None and not self.runner.busy:
            self.shell.attempt(partial(self.open, place, message))

    def _written(self, review: _Review, now: Segmentation, listing: Listing) -> None:
        review.written = now.corrections
        self._handed[review.output].update(now.corrections)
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
        for runner in (self.runner, self.form.previewer, self.writer):
            runner.close()
        if self._review:
            self._review.output.changed.disconnect(self._edited)
            self._review = None
