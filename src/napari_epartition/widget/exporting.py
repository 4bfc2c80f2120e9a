"""The Measure widget's buttons that write files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from ..measurements.csv_file import write_table
from ..results import writing
from .controls import ask_to_save, group, row
from .shell import Shell
from .subject import Subject


class ExportPanel:
    def __init__(
        self,
        shell: Shell,
        subject: Callable[[], Subject],
        gated: Callable[[pd.DataFrame], pd.DataFrame],
    ) -> None:
        """``gated`` adds the column of positive cells."""
        self._shell = shell
        self._subject = subject
        self._gated = gated
        button = shell.button
        self.widget = group(
            row(
                button("Save table", "Write one row for each cell to a CSV file.", self._table),
                button("Save pairs", "Write one row for each pair that touches.", self._pairs),
                button("Save labels", "Write the labels with their pixel size.", self._labels),
            ),
            row(
                button(
                    "Save for ImageJ",
                    "Write the outlines as a zip for the ROI Manager.",
                    partial(self._outlines, "rois.zip", writing.save_rois),
                ),
                button(
                    "Save for QuPath",
                    "Write the outlines as GeoJSON, with the nuclei in their cells.",
                    partial(self._outlines, "outlines.geojson", writing.save_geojson),
                ),
            ),
            labels=False,
        )

    def _save(self, ending: str, write: Callable[[Path], object]) -> None:
        subject = self._subject()
        if subject.output and subject.output.origin.crop:
            raise ValueError(
                "A trial's frames and positions are not the image's: run on the whole image to save"
            )
        name = f"{subject.layer.name.removesuffix(' labels')}_{ending}"
        if path := ask_to_save(self.widget.native, "Save", name):
            self._shell.start(
                partial(write, path), lambda _: self._shell.say(f"Saved {path.name}.")
            )

    def _table(self) -> None:
        measure = self._subject().measuring()
        self._save("regions.csv", lambda path: write_table(path, self._gated(measure())))

    def _pairs(self) -> None:
        pair = self._subject().pairing()
        self._save("neighbours.csv", lambda path: write_table(path, pair()))

    def _labels(self) -> None:
        labelled = self._subject().labelled()
        ending = "labels.tif" if labelled.labels.levels[0].in_memory else "labels.ome.zarr"
        self._save(ending, partial(writing.save_labels, labelled, overwrite=True))

    def _outlines(self, ending: str, save: Any) -> None:
        self._save(ending, partial(save, self._subject().labelled(), overwrite=True))
