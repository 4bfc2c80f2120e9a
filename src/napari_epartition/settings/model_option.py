"""The option ``model``: a learnt model, or the name of the built-in one that was last used."""

import os
import re
from pathlib import Path
from typing import Any

from ..models.file import SUFFIX
from ..models.model import Model, built_in
from .kinds import AUTO, TEXT

FILE_KEY = "model_file"  # from the folder of the settings file


def _is_record(value: Any) -> bool:
    return isinstance(value, str) and re.fullmatch(r"built-in-\w+", value) is not None


def as_model(value: Any) -> Model | str:
    if isinstance(value, Model):
        return value if value.taught else value.name
    if _is_record(value):
        return str(value)
    if not (isinstance(value, str | os.PathLike) and os.fspath(value)):
        raise ValueError(f"model must be a Model, or the path of its file, not {value!r}")
    return as_model(Model.load(value))


def to_run(value: Model | str | None) -> Model:
    return value if isinstance(value, Model) else built_in()


def name_of(value: Model | str | None) -> str | None:
    return value.name if isinstance(value, Model) else value


def refer_to(value: Model | str | None, folder: Path) -> dict[str, Any]:
    """The entries of a settings file. A model that has no file is saved beside it."""
    if not isinstance(value, Model):
        return {}
    path = value.path
    if path is None or not path.exists() or path.drive != folder.absolute().drive:
        path = folder / f"{value.name}{SUFFIX}"
        if not path.exists():
            value.save(path)
    return {"model": value.name, FILE_KEY: Path(os.path.relpath(path, folder)).as_posix()}


def with_model_loaded(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The values of a settings file. One that was typed may give the model's path alone."""
    name = values.get("model", AUTO)
    if FILE_KEY not in values and (name == AUTO or _is_record(name)):
        return values
    has_name = FILE_KEY in values and name != AUTO
    path = folder / TEXT.checked("model", values.pop(FILE_KEY, name))
    if not path.is_file():
        raise ValueError(f"their model {path} is missing")
    model = Model.load(path)
    if has_name and model.name != name:
        raise ValueError(
            f"their model {path} has changed: it was {name}, and is {model.name}. To use it, "
            "remove the line 'model' from the settings"
        )
    return values | {"model": model}
