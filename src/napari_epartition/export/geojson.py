"""GeoJSON as QuPath imports it, in pixels."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .rings import Outline, Polygon


def write_geojson(path: Path, outlines: Iterable[Outline]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write('{"type": "FeatureCollection", "features": [')
        for number, outline in enumerate(outlines):
            file.write(",\n" if number else "\n")
            file.write(json.dumps(_feature(outline), separators=(",", ":")))
        file.write("\n]}\n")


def _feature(outline: Outline) -> dict[str, Any]:
    feature = {
        "type": "Feature",
        "geometry": _geometry(outline.polygons, outline),
        "properties": {
            "objectType": "cell" if outline.nucleus else "detection",
            "name": str(outline.label),
            "measurements": {"label": outline.label},
        },
    }
    if outline.nucleus:
        feature["nucleusGeometry"] = _geometry(outline.nucleus, outline)
    return feature


def _geometry(polygons: list[Polygon], outline: Outline) -> dict[str, Any]:
    closed = [[[*ring.tolist(), ring[0].tolist()] for ring in polygon] for polygon in polygons]
    geometry: dict[str, Any] = {"type": "MultiPolygon", "coordinates": closed}
    if len(closed) == 1:
        geometry = {"type": "Polygon", "coordinates": closed[0]}
    if outline.z or outline.time:
        geometry["plane"] = {"c": -1, "z": outline.z, "t": outline.time}
    return geometry
