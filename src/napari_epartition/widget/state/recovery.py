"""Corrections that have not been saved are kept in the user's own folder, against a crash."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_state_path

from ...corrections.correction import Correction
from ...corrections.file import read_corrections, to_json
from ...runtime.files import whole_file


def _path(fingerprint: str) -> Path:
    return user_state_path("napari-epartition") / "unsaved" / f"{fingerprint}.json"


def keep(fingerprint: str, corrections: Sequence[Correction]) -> None:
    path = _path(fingerprint)
    if not corrections:
        forget(fingerprint)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(path) as part:
        part.write_text(to_json(corrections, fingerprint), "utf-8")


def forget(fingerprint: str) -> None:
    _path(fingerprint).unlink(missing_ok=True)


def unsaved(fingerprint: str) -> list[Correction]:
    path = _path(fingerprint)
    return read_corrections(path)[1] if path.exists() else []


def count_images() -> int:
    """That have unsaved corrections."""
    return len(list(_path("").parent.glob("*.json")))
