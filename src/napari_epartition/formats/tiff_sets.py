"""Open a TIFF together with the other files of its set, as OME-TIFF allows."""

from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any
from xml.etree import ElementTree

import tifffile

from ..runtime.errors import reading


def open_tiff(path: Path) -> Any:
    """A file that only points to its set's metadata is opened by way of that."""
    file = _open(path)
    try:
        holder = _holder_of_metadata(file, path)
    except BaseException:
        file.close()
        raise
    if holder is None:
        return file
    file.close()
    if not holder.exists():
        raise ValueError(f"its metadata are in {holder.name}, which is missing")
    if holder.suffix.lower() in (".ome", ".xml"):
        return _open(path, omexml=holder.read_text("utf-8"))
    return _open(holder)


def _open(path: Path, **options: Any) -> Any:
    # Micro-Manager's own index mistakes some axes, and its OME metadata do not.
    return tifffile.TiffFile(path, is_mmstack=False, **options)


def _holder_of_metadata(file: Any, path: Path) -> Path | None:
    if not file.is_ome or "BinaryOnly" not in file.ome_metadata:
        return None
    pointer = ElementTree.fromstring(file.ome_metadata).find("{*}BinaryOnly")
    if pointer is None:
        return None
    return path.with_name(PureWindowsPath(pointer.attrib["MetadataFile"]).name)


def files_of_set(path: Path) -> list[Path]:
    """In the order of their planes, where an OME-TIFF is spread over several; else just this."""
    if path.suffix.lower() in (".tif", ".tiff", ".btf"):
        # Damage is reported when the file is read.
        with suppress(ValueError), reading(path), open_tiff(path) as file:
            if file.is_ome and "FileName" in file.ome_metadata:
                pages = (page for series in file.series for page in series.pages if page)
                paths = (Path(page.parent.filehandle.path) for page in pages)
                return list(dict.fromkeys(paths)) or [path]
    return [path]
