"""Which images a run takes, and which record of the results folder belongs to each."""

import glob
import hashlib
import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..formats.joined import read_joined
from ..formats.read import is_image, read_all
from ..formats.tiff_sets import files_of_set
from ..images.image import Image
from ..runtime.words import counted, natural
from .pattern import Pattern, Source
from .project import OUTPUTS, Project, is_output, stamp
from .records import Record


def find_files(patterns: Iterable[str | Path]) -> list[Path]:
    """Files as named, and the images in folders and patterns. Subfolders need a ``**`` pattern."""
    found: list[Path] = []
    for pattern in patterns:
        path = Path(pattern).expanduser()
        if path.is_dir() and not is_image(path):
            listed = list(path.iterdir())
        elif path.exists() or not glob.has_magic(str(path)):
            found += [] if is_output(path) else [path]
            continue
        else:
            listed = list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
        if not listed:
            raise ValueError(f"No images were found in {pattern}")
        images = (one for one in listed if is_image(one) and not one.name.startswith("."))
        found += [one for one in images if not (is_output(one) or _is_work(one))]
    # One path for each file, and one file for each set of OME-TIFFs that hold one image together.
    unique = []
    seen: set[Path] = set()
    for path in sorted(found, key=lambda path: natural(str(path))):
        if path.resolve() not in seen:
            seen.update(member.resolve() for member in (path, *files_of_set(path)))
            unique.append(path.parent.resolve() / path.name)
    return unique


def _is_work(path: Path) -> bool:
    if not path.is_dir():
        return False
    from ..results.work import is_work  # zarr takes long to import

    return is_work(path)


def find_sources(inputs: Iterable[str | Path], pattern: str) -> tuple[list[Source], list[str]]:
    """Also gives a note on the files that the pattern leaves out."""
    inputs = list(inputs)
    depth = pattern.count("/")
    if depth:  # the pattern reaches into subfolders
        inputs = [
            Path(glob.escape(str(one)), *["*"] * (depth + 1)) if Path(one).is_dir() else one
            for one in inputs
        ]
    paths = find_files(inputs)
    if not paths:
        raise ValueError(f"No images were found in {', '.join(map(str, inputs))}")
    if not pattern:
        return list(map(Source.of_file, paths)), []
    sources, others = Pattern(pattern).group(paths)
    if not sources:
        raise ValueError(f"No file matches the pattern {pattern}, such as {others[0].name}")
    if others:
        return sources, [
            f"The pattern leaves out {counted(len(others), 'file')}, such as {others[0].name}."
        ]
    return sources, []


@dataclass(eq=False)
class Input:
    source: Source
    name: str = ""  # that its outputs begin with
    shown: str = ""  # in the tables

    @cached_property
    def stamp(self) -> str:
        """Of the content of its files. It is empty if one cannot be read."""
        paths = [part for path in self.source.paths for part in files_of_set(path)]
        try:
            stamps = list(map(stamp, paths))
        except OSError:
            return ""
        return (
            stamps[0] if len(stamps) == 1 else hashlib.sha256("".join(stamps).encode()).hexdigest()
        )

    def read(self) -> dict[str, Image]:
        """Its series."""
        paths = self.source.paths
        if not self.source.along:
            return read_all(paths[0])
        if missing := [path.name for path in paths if not path.exists()]:
            raise FileNotFoundError(f"Its partner {', '.join(missing[:5])} is missing")
        return {"": read_joined(paths, self.source.along)}


def input_of(project: Project, record: Record) -> Input:
    paths = project.sources_of(record)
    source = Source(paths, paths[0], record.along, record.fields)
    return Input(source, *_of_file(record))


def _of_file(record: Record) -> tuple[str, str]:
    """The name and the image of a record, less those of its series."""
    if not record.series:
        return record.name, record.image
    name, *_ = record.name.rpartition(f"_{record.series}")
    return name, record.image.removesuffix(f" [{record.series}]")


def folded(name: str) -> str:
    """Some file systems take names to be the same if this is."""
    return unicodedata.normalize("NFC", name).casefold()


def tagged(name: str, text: str) -> str:
    return f"{name}_{hashlib.sha256(os.fsencode(text)).hexdigest()[:8]}"


def name_inputs(inputs: list[Input], project: Project, records: dict[str, Record]) -> None:
    """Each keeps the names that an earlier run gave it, also if it has moved since."""
    by_path: dict[Path, Record] = {}
    homeless: dict[str, list[Record]] = {}  # whose files are gone, by the name of the first
    for record in records.values():
        if record.sources:
            path = project.sources_of(record)[0]
            by_path[path] = record
            if not path.exists():
                homeless.setdefault(path.name, []).append(record)
    new = []
    for one in inputs:
        path = one.source.paths[0]
        known = by_path.get(path)
        if known is None and (namesakes := homeless.get(path.name)):
            known = next((record for record in namesakes if record.stamp == one.stamp), None)
        if known and bool(known.along) == bool(one.source.along):
            one.name, one.shown = _of_file(known)
            homeless[path.name] = [
                r for r in homeless.get(path.name, ()) if r.sources != known.sources
            ]
        else:
            new.append(one)
    earlier = [_of_file(record) for record in records.values() if record.sources]
    _give_names(new, {name for name, _ in earlier} | _of_inputs(inputs, project), project)
    _give_shown_names(new, inputs, {shown for _, shown in earlier})


def _of_inputs(inputs: list[Input], project: Project) -> set[str]:
    """No output may have the name of an input."""
    folder = project.folder.resolve()
    names = [path.name for one in inputs for path in one.source.paths if path.parent == folder]
    return {name.removesuffix(end) for name in names for end in OUTPUTS if name.endswith(end)}


def _give_names(new: list[Input], taken: set[str], project: Project) -> None:
    """The file's stem; where two would share it, with the folder, the suffix or a hash added."""

    def candidates(source: Source) -> Iterator[str]:
        path = source.label
        stem = path.name if source.along else path.stem.removesuffix(".ome")
        yield stem
        yield f"{path.parent.name}_{stem}"
        yield f"{stem}_{source.paths[0].suffix[1:]}"
        yield tagged(stem, project.relative(source.paths[0]))

    uses = Counter(folded(name) for one in new for name in candidates(one.source))
    uses.update(map(folded, taken))
    for one in new:
        *plain, unique = candidates(one.source)
        one.name = next((name for name in plain if uses[folded(name)] == 1), unique)


def _give_shown_names(new: list[Input], inputs: list[Input], taken: set[str]) -> None:
    """The path from the folder that the inputs share, or from above it if that is taken."""
    folders = zip(*(one.source.label.parent.parts for one in inputs), strict=False)
    shared = 0
    for parts in folders:
        if len(set(parts)) > 1:
            break
        shared += 1
    for one in new:
        parts = one.source.label.parts
        longer = ("/".join(parts[start:]) for start in range(shared, max(shared - 3, 0), -1))
        shown = next((text for text in longer if text not in taken), one.name)
        one.shown = " ".join(shown.splitlines())
        taken.add(shown)
