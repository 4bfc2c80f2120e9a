"""File names by a pattern such as ``{well}_w{channel}.tif``."""

import itertools
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..runtime.words import natural

JOINED = {"t": "T", "channel": "C", "z": "Z"}  # the fields that are axes of one image
FIELD = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Source:
    """The files of one image."""

    paths: tuple[Path, ...]  # through all the names of ``along`` in turn
    label: Path  # where it is, with the fields that were joined left out of the name
    along: dict[str, list[str]] = field(default_factory=dict)  # by axis
    fields: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of_file(cls, path: Path) -> Source:
        return cls((path,), path)


@dataclass(frozen=True)
class Pattern:
    text: str

    def __post_init__(self) -> None:
        if not self.names or set("{}") & set(FIELD.sub("", self.text)):
            raise ValueError(
                f"The pattern {self.text!r} needs fields in braces, as in {{well}}_w{{channel}}.tif"
            )
        if re.search(r"\}\{", self.text):
            raise ValueError(f"The pattern {self.text!r} has two fields with nothing between them")

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(FIELD.findall(self.text)))

    @property
    def columns(self) -> list[str]:
        return [name for name in self.names if name not in JOINED]

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        parts = []
        seen: list[str] = []
        for place, part in enumerate(FIELD.split(self.text)):
            if place % 2 == 0:
                parts.append("[^/]*".join(map(re.escape, part.split("*"))))
            elif part in seen:
                parts.append(f"(?P=f{seen.index(part)})")
            else:
                parts.append(f"(?P<f{len(seen)}>[^/]+?)")
                seen.append(part)
        return re.compile("".join(parts), re.IGNORECASE)

    def _split(self, path: Path) -> tuple[Path, str]:
        """The folder, and the end of the path that the pattern is about."""
        depth = self.text.count("/") + 1
        return Path(*path.parts[:-depth]), "/".join(path.parts[-depth:])

    def fields_of(self, path: Path) -> dict[str, str] | None:
        match = self._regex.fullmatch(self._split(path)[1])
        return None if match is None else dict(zip(self.names, match.groups(), strict=True))

    def _filled(self, fields: dict[str, str]) -> str:
        return FIELD.sub(lambda match: fields[match[1]], self.text)

    def group(self, paths: list[Path]) -> tuple[list[Source], list[Path]]:
        """The images, and the files that do not match.

        A partner that is missing stays among its image's paths, so that reading it names it.
        """
        joined = [name for name in JOINED if name in self.names]
        groups: dict[tuple[Path, tuple[str, ...]], dict[tuple[str, ...], Path]] = {}
        others = []
        for path in paths:
            fields = self.fields_of(path)
            if fields is None:
                others.append(path)
                continue
            key = (self._split(path)[0], tuple(fields[name] for name in self.columns))
            twin = groups.setdefault(key, {}).setdefault(
                tuple(fields[name] for name in joined), path
            )
            if twin != path:
                raise ValueError(
                    f"The pattern does not tell {twin.name} from {path.name}: give it another field"
                )
        places = [place for files in groups.values() for place in files]
        every = [sorted(set(values), key=natural) for values in zip(*places, strict=True)]
        sources = [self._source(*key, files, joined, every) for key, files in groups.items()]
        return sources, others

    def _source(
        self,
        folder: Path,
        values: tuple[str, ...],
        files: dict[tuple[str, ...], Path],
        joined: list[str],
        every: list[list[str]],
    ) -> Source:
        fields = dict(zip(self.columns, values, strict=True))
        if not joined:
            (path,) = files.values()
            return Source((path,), path, {}, fields)
        along = {}
        for name, own, of_all in zip(joined, zip(*files, strict=True), every, strict=True):
            # All images have the same channels, but stacks and movies may differ in length.
            if name == "t":  # if the first frame is missing, the others would be misnumbered
                own = (*own, of_all[0])
            along[name] = of_all if name == "channel" else _without_gaps(own, of_all)
        paths = [
            files.get(place)
            or folder / self._filled(fields | dict(zip(joined, place, strict=True)))
            for place in itertools.product(*along.values())
        ]
        name = "_".join(values) or folder.name
        return Source(
            tuple(paths), folder / name, {JOINED[one]: along[one] for one in joined}, fields
        )


def _without_gaps(own: tuple[str, ...], of_all: list[str]) -> list[str]:
    """With the names between its own that other images have, or that its count skips."""
    ranks = [of_all.index(name) for name in own]
    names = of_all[min(ranks) : max(ranks) + 1]
    if len(names) > 2 and all(name.isdecimal() for name in names):
        written = {int(name): name for name in names}
        steps = [second - first for first, second in itertools.pairwise(written)]
        step = min(steps)
        if steps.count(step) >= len(steps) / 2 and all(one % step == 0 for one in steps):
            numbers = range(int(names[0]), int(names[-1]) + 1, step)
            if len(numbers) <= 2 * len(names):
                return [written.get(number, f"{number:0{len(names[0])}}") for number in numbers]
    return names
