"""Where each kind of TIFF states its calibration and the names of its channels."""

import re
from typing import Any
from xml.etree.ElementTree import Element, fromstring

from ..images import units
from .statement import Statement

MICROMETRES = {2: 25400.0, 3: 1e4, 4: 1e3, 5: 1.0}  # by the value of the tag ResolutionUnit


def statements(file: Any) -> list[Statement]:
    """For each series."""
    images = []
    if any(series.kind == "ome" for series in file.series):
        images = fromstring(file.ome_metadata).findall("{*}Image")
    found = []
    for series in file.series:
        stated = _resolution(series.keyframe, file.imagej_metadata or {})
        if series.kind == "ome":
            _add_ome(stated, _take_pixels(images, series))
        elif file.is_lsm:
            _add_lsm(stated, file.lsm_metadata)
        elif file.is_svs:
            _add_aperio(stated, file.pages.first.description)
        elif file.is_stk:
            _add_metamorph(stated, file.stk_metadata)
        elif file.is_metaseries:
            _add_metaseries(stated, file.metaseries_metadata["PlaneInfo"])
        elif file.is_qpi and series.axes.startswith("C"):
            stated.channel_names = _akoya_names(series)
        found.append(stated)
    return found


def _resolution(page: Any, imagej: dict[str, Any]) -> Statement:
    stated = Statement()
    stated.steps["T"] = (imagej.get("finterval"), str(imagej.get("tunit", "s")))
    x = y = None
    if "XResolution" in page.tags:
        x, y = (1 / value if value else None for value in page.resolution)
    unit, y_unit, z_unit = (_imagej_unit(imagej.get(key, "")) for key in ("unit", "yunit", "zunit"))
    micrometres = MICROMETRES.get(page.resolutionunit)
    if unit:
        # ImageJ leaves out a unit that is the same as that of x. It also leaves out a spacing of
        # 1, but that is its default too, so it says nothing.
        stated.steps |= {"X": (x, unit), "Y": (y, y_unit), "Z": (imagej.get("spacing"), z_unit)}
    elif x and y and micrometres and x * micrometres < units.COARSEST_PIXEL:
        stated.steps |= {"X": (x * micrometres, "µm"), "Y": (y * micrometres, "µm")}
    for axis in "ZYX":
        step, own_unit = stated.steps.get(axis, (1, None))
        if zero_at := imagej.get(f"{axis.lower()}origin"):
            stated.origin[axis] = (-zero_at * (step or 1), own_unit or unit)
    return stated


def _imagej_unit(text: object) -> str | None:
    """What is not ASCII is written as an escape."""
    escape = r"\\u([0-9a-fA-F]{4})|\\x([0-9a-fA-F]{2})"
    return units.symbol(re.sub(escape, lambda code: chr(int(code[1] or code[2], 16)), str(text)))


def _take_pixels(images: list[Element], series: Any) -> Element:
    """Those of the next image that fits: tifffile passes over images whose files are absent."""
    page = series.keyframe
    while images:
        image = images.pop(0)
        pixels = image.findall("{*}Pixels")[0]
        shape = (int(pixels.attrib["SizeY"]), int(pixels.attrib["SizeX"]))
        if shape == (page.imagelength, page.imagewidth) and image.get("Name", "") == series.name:
            return pixels
    raise ValueError("its OME metadata do not fit its pixels")


def _add_ome(stated: Statement, pixels: Element) -> None:
    if interval := pixels.get("TimeIncrement"):
        stated.steps["T"] = (float(interval), pixels.get("TimeIncrementUnit", "s"))
    planes = pixels.findall("{*}Plane")
    first = next((plane for plane in planes if plane.get("TheZ") == plane.get("TheT") == "0"), None)
    for axis in "ZYX":
        if step := pixels.get(f"PhysicalSize{axis}"):
            stated.steps[axis] = (float(step), pixels.get(f"PhysicalSize{axis}Unit", "µm"))
        if first is not None and (start := first.get(f"Position{axis}")):
            # Without a unit, it is in steps of the stage.
            stated.origin[axis] = (float(start), first.get(f"Position{axis}Unit", "steps"))
    names = tuple(channel.get("Name", "") for channel in pixels.findall("{*}Channel"))
    stated.channel_names = names if names and all(names) else None


def _add_lsm(stated: Statement, about: dict[str, Any]) -> None:
    stated.steps = {axis: (about[f"VoxelSize{axis}"] * 1e6, "µm") for axis in "ZYX"}
    stated.steps["T"] = (about.get("TimeIntervall"), "s")


def _add_aperio(stated: Statement, description: str) -> None:
    if match := re.search(r"\|\s*MPP\s*=\s*(\d+[.,]?\d*)", description):
        stated.steps["X"] = stated.steps["Y"] = (float(match[1].replace(",", ".")), "µm")


def _add_metamorph(stated: Statement, about: dict[str, Any]) -> None:
    unit = units.symbol(about.get("CalibrationUnits"))
    if about.get("SpatialCalibration") and unit:
        stated.steps["X"] = (float(about["XCalibration"]), unit)
        stated.steps["Y"] = (float(about["YCalibration"]), unit)
        stated.steps["Z"] = (float(about.get("ZDistance", [0])[0]), "µm")


def _add_metaseries(stated: Statement, about: dict[str, Any]) -> None:
    unit = units.symbol(about.get("spatial-calibration-units"))
    if about.get("spatial-calibration-state") and unit:
        for axis in "YX":
            stated.steps[axis] = (about.get(f"spatial-calibration-{axis.lower()}"), unit)


def _akoya_names(series: Any) -> tuple[str, ...] | None:
    """The markers, or else the filters."""
    pages = [fromstring(page.aspage().description) for page in series.pages]
    for field in ("Biomarker", "Name"):
        names = tuple((page.findtext(field) or "").strip() for page in pages)
        if all(names) and len(set(names)) == len(names):
            return names
    return None
