"""Corrections that have not been saved are kept in the user's own folder, against a crash."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_state_path
from pydantic import BaseModel

from ...corrections.correction import Correction
from ...corrections.file import read_corrections, to_json
from ...runtime.files import whole_file

ABOUT = ".about"  # the suffix of the file beside each one of corrections


class About(BaseModel):
    """What the corrections were made on."""

    name: str = "an image"  # of its layer
    typed: dict[str, Any] = {}  # the form's entries


def _folder() -> Path:
    return user_state_path("napari-epartition") / "unsaved"


def _about(corrections: Path) -> About:
    path = corrections.with_suffix(ABOUT)
    return About.model_validate_json(path.read_bytes()) if path.exists() else About()


class Unsaved(NamedTuple):
    """Those of one image."""

    fingerprint: str
    is_imported: bool  # they were made on another tool's labels, and would not suit our own

    @property
    def _path(self) -> Path:
        return _folder() / f"{self.fingerprint}{'-imported' if self.is_imported else ''}.json"

    def keep(self, corrections: Sequence[Correction], about: About) -> None:
        if not corrections:
            self._path.unlink(missing_ok=True)
            self._path.with_suffix(ABOUT).unlink(missing_ok=True)
            return
        _folder().mkdir(parents=True, exist_ok=True)
        with whole_file(self._path) as part:
            part.write_text(to_json(corrections, self.fingerprint), "utf-8")
        with whole_file(self._path.with_suffix(ABOUT)) as part:
            part.write_text(about.model_dump_json(), "utf-8")

    def corrections(self) -> list[Correction]:
        return read_corrections(self._path)[1] if self._path.exists() else []

    def about(self) -> About:
        return _about(self._path)


def names_of_images() -> list[str]:
    """That have unsaved corrections, the latest first."""
    paths = sorted(_folder().glob("*.json"), key=lambda path: -path.stat().st_mtime)
    return [_about(path).name for path in paths]
