"""One HTML page for a plate, which needs no network. ``page/`` has its frame, style and script."""

import json
from html import escape
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import quote

from ..runtime.version import VERSION
from ..runtime.words import counted, significant
from ..settings.kinds import NONE
from ..settings.options import Settings
from . import statistics
from .entries import Entry
from .layout import as_well
from .project import OVERLAY, THUMBNAIL, THUMBNAILS
from .records import Run

PARTS = Path(__file__).with_name("page")


def page(entries: list[Entry], run: Run, settings: Settings | None) -> str:
    counting = [entry for entry in entries if entry.counts]
    far = statistics.outliers(counting, run)
    in_order = sorted(entries, key=lambda entry: entry.trust)
    regions = counted(sum(entry.count for entry in counting), "region")
    return Template((PARTS / "index.html").read_text("utf-8")).substitute(
        style=(PARTS / "style.css").read_text("utf-8"),
        script=(PARTS / "script.js").read_text("utf-8"),
        totals=f"{regions} in {counted(len(counting), 'image')}",
        figures="\n".join(_figure(entry, entry.record.name in far) for entry in in_order),
        data=_as_script(_data(counting, run)),
        methods=escape(methods(entries, settings)),
    )


def _link(entry: Entry, suffix: str) -> str:
    folder = f"{THUMBNAILS}/" if suffix == THUMBNAIL else ""
    return folder + quote(entry.record.name + suffix, errors="surrogateescape")


def _figure(entry: Entry, is_outlier: bool) -> str:
    record = entry.record
    flags = list(entry.flags)
    if is_outlier:
        flags.append("Its count is an outlier.")
    if record.excluded is not None:
        flags.insert(0, f"Excluded: {record.excluded}")
    caption = f"<strong>{escape(record.image or record.name)}</strong>"
    picture = ""
    if entry.has_labels:
        about = ", ".join([*filter(None, entry.columns.values()), counted(entry.count, "region")])
        caption += f"<br>{escape(about)}"
        small = _link(entry, THUMBNAIL if THUMBNAIL in record.outputs else OVERLAY)
        image = f'<img loading="lazy" alt="Outlines on the image" src="{small}">'
        picture = f'<a href="{_link(entry, OVERLAY)}">{image}</a>'
    caption += "".join(f'<p class="flag">{escape(flag)}</p>' for flag in flags)
    kind = "excluded" if record.excluded is not None else "flagged" if flags else ""
    return f'<figure class="{kind}">{picture}<figcaption>{caption}</figcaption></figure>'


def _data(entries: list[Entry], run: Run) -> dict[str, Any]:
    """By column, which keeps the page small."""
    values = list(map(statistics.values_of, entries))
    names = dict.fromkeys(name for own in values for name in own)
    conditions = statistics.condition_columns(entries, run)
    groups = {}
    if len(conditions) > 1:
        own = ([entry.columns.get(name, "") for name in conditions] for entry in entries)
        groups[", ".join(conditions)] = [", ".join(texts) for texts in own]
    for name in dict.fromkeys([*conditions, *(name for one in entries for name in one.columns)]):
        groups[name] = [entry.columns.get(name, "") for entry in entries]
    return {
        "images": [entry.record.image for entry in entries],
        "links": [_link(entry, OVERLAY) for entry in entries],
        "plates": [entry.columns.get("plate", "") for entry in entries],
        "wells": list(map(_well, entries)),
        "groups": list(groups.items()),
        "values": [[name, [_short(own.get(name)) for own in values]] for name in names],
        "outlier": [statistics.OUTLIER, statistics.FEWEST_TO_COMPARE, statistics.LEAST_SPREAD],
    }


def _well(entry: Entry) -> tuple[str, int] | None:
    fields = {name.casefold(): value for name, value in entry.columns.items()}
    by_parts = fields.get("row", "") + fields.get("column", fields.get("col", ""))
    return as_well(fields.get("well", by_parts))


def _short(value: float | None) -> float | None:
    return None if value is None else significant(value, 5)


def _as_script(data: object) -> str:
    """No name can end the script's element."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def methods(entries: list[Entry], settings: Settings | None) -> str:
    rows = [row for entry in entries if entry.counts for row in entry.record.rows]
    versions = ", ".join(sorted({row["version"] for row in rows})) or VERSION
    models = ", ".join(sorted({row["model"] for row in rows}))
    sentences = [
        f"Images were segmented with napari-epartition {versions} (model {models}), by edge "
        "partitioning (Jung and Lee, 2015, doi 10.1155/2015/683176)."
    ]
    if settings:
        sentences += _about(settings)
    if corrected := sum(any(row.get("corrections") for row in one.record.rows) for one in entries):
        corrections = counted(sum(row.get("corrections", 0) for row in rows), "correction")
        sentences.append(f"The user made {corrections} in {counted(corrected, 'image')}.")
    if excluded := sum(entry.record.excluded is not None for entry in entries):
        sentences.append(f"The user excluded {counted(excluded, 'image')}.")
    sentences.append("Values are means over each image's regions, and then over images.")
    return " ".join(sentences)


def _about(settings: Settings) -> list[str]:
    unit = "pixels" if settings.unit in (None, "pixel") else settings.unit
    chosen = "Content and size were chosen for each image"
    if settings.size:
        chosen = f"All were taken to show {settings.content} of about {settings.size:.3g} {unit}"
    sentences = [f"{chosen}, at a granularity of {settings.granularity:g}."]
    if settings.channel:
        sentences.append(f"The channels {', '.join(map(str, settings.channel))} were used.")
    if settings.nuclei not in (None, NONE):
        sentences.append(f"Nuclei were found in channel {settings.nuclei}.")
    if settings.channel or isinstance(settings.nuclei, int):
        sentences.append("Channels count from 0.")
    steps = (
        (settings.min_size, f"Regions under {settings.min_size:g} {unit} across were dropped."),
        (settings.max_size, f"Regions over {settings.max_size:g} {unit} across were dropped."),
        (settings.drop_edge, "Regions at the image's edge were dropped."),
        (settings.grow, f"Regions were grown by {settings.grow:g} {unit}."),
        (settings.positive, f"Cells with {settings.positive} were counted as positive."),
    )
    return sentences + [sentence for is_used, sentence in steps if is_used]
