"""The settings file: TOML with a format number, and the migration from earlier formats."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from ..runtime.files import whole_file
from . import kinds
from .kinds import AUTO

FORMAT = 3
FIRST_MODEL = "built-in-24138cb"  # what made all the files of format 1, which name no model


def to_toml(values: Mapping[str, Any]) -> str:
    written = {name: AUTO if value is None else value for name, value in values.items()}
    return tomli_w.dumps({"format": FORMAT} | written)


def from_toml(text: str) -> dict[str, Any]:
    """The values in today's format."""
    values = tomllib.loads(text)
    if not values:
        raise ValueError("it is empty")
    version = values.pop("format", None)  # a file that was typed may have none
    if version not in (None, *range(1, FORMAT + 1)):
        raise ValueError(f"it has format {version!r}, and this version reads formats 1 to {FORMAT}")
    was_saved_by_a_run = "spacing_for" in values and "content" in values
    if version == 1 and was_saved_by_a_run:
        values["model"] = FIRST_MODEL
    if version != FORMAT:
        _migrate_scopes(values)
        if was_saved_by_a_run:  # which looked for none
            values["nuclei"] = kinds.NONE
    return values


def _migrate_scopes(values: dict[str, Any]) -> None:
    """Formats 1 and 2 say which images take the axes and the spacing."""
    scopes = kinds.choice("arrays", "unstated", "all")
    for name in ("axes", "spacing"):
        key = f"{name}_for"
        scope = scopes.checked(key, values.pop(key, "unstated"))
        if scope != "unstated":
            listed = "overrule" if scope == "all" else "from_image"
            values[listed] = (*values.get(listed, ()), name)


def write(path: Path, values: Mapping[str, Any], *, overwrite: bool) -> None:
    with whole_file(path, overwrite=overwrite) as part:
        part.write_text(to_toml(values), "utf-8")


def read(path: Path) -> dict[str, Any]:
    try:
        return from_toml(path.read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ValueError("it is not UTF-8 text: save it again with that encoding") from error
