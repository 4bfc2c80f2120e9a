"""The ``epartition`` command. It imports little until there is work to do."""

import argparse
import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..runtime.errors import BAD_INPUT
from ..settings import kinds
from ..settings.options import OPTIONS, Settings, changed, parse

NO_FLAG = ("one_per_seed", "overrule", "from_image")  # for seeds, and for settings files


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="epartition", description="Segment cells and nuclei with no settings."
    )
    top.add_argument("--version", action="store_true", help="Show the version.")
    commands = top.add_subparsers(dest="command")
    segment = commands.add_parser("segment", help="Segment files, and write labels and tables.")
    _add_folder_flags(segment)
    _add_settings_flags(segment)
    _add_learning_flags(commands.add_parser("learn", help="Learn a model from labelled images."))
    demo = commands.add_parser(
        "demo", help="Open napari on a sample; with no display, segment it to files."
    )
    demo.add_argument(
        "--out", type=Path, default=Path("demo"), metavar="DIR", help="The folder for those files."
    )
    return top


def _add_folder_flags(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="Image files, folders, or patterns such as 'plate/**/*.tif'.",
    )
    add("--out", type=Path, required=True, metavar="DIR", help="The folder for the results.")
    add(
        "--settings",
        type=Path,
        metavar="FILE",
        help="Settings saved by the widget or by an earlier run.",
    )
    add(
        "--corrections",
        type=Path,
        nargs="+",
        default=(),
        metavar="FILE",
        help="Each is replayed on its own image.",
    )
    add(
        "--per-file",
        action="store_true",
        help="Choose content and size for each file, not once for the run.",
    )
    add(
        "--neighbours",
        action="store_true",
        help="Also write each image's table of neighbouring pairs.",
    )
    add("--pattern", help="Such as '{well}_w{channel}.tif'. channel, z and t join files.")
    add("--layout", type=Path, metavar="FILE", help="A CSV that adds columns by those fields.")
    add(
        "--discard-corrections",
        action="store_true",
        help="Segment without the corrections that the folder holds. They are set aside.",
    )
    add("--rois", action="store_true", help="Also write the outlines as ROIs for ImageJ.")
    add("--geojson", action="store_true", help="Also write the outlines as GeoJSON for QuPath.")
    add("--overwrite", action="store_true", help="Replace the results that are in the folder.")
    add(
        "--scheduler",
        metavar="ADDRESS",
        help="A dask.distributed scheduler to run the tiles of large images.",
    )


def _add_settings_flags(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group(
        "settings", "These overrule the settings file and the images' metadata."
    )
    for name, option in OPTIONS.items():
        if name in NO_FLAG:
            continue
        flag = f"--{name.replace('_', '-')}"
        if option.kind is kinds.FLAG:
            group.add_argument(flag, help=option.help, action=argparse.BooleanOptionalAction)
        elif option.kind is kinds.SPACING:
            group.add_argument(flag, help=option.help, nargs="+")
        else:
            group.add_argument(flag, help=option.help, choices=option.kind.choices or None)


def _add_learning_flags(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    files: dict[str, Any] = {"type": Path, "nargs": "+", "metavar": "FILE"}
    add("images", type=Path, nargs="+", metavar="IMAGE", help="Image files.")
    add("--labels", required=True, help="The right labels of each image, in order.", **files)
    add("--checked", help="For each, a mask of where they are right. Else all are.", **files)
    add("--out", type=Path, required=True, metavar="MODEL", help="The file for the model.")
    add("--settings", type=Path, metavar="FILE", help="For the channels, axes and pixel size.")
    add("--overwrite", action="store_true", help="Replace a model that is there.")
    for name in ("channel", "axes"):
        add(f"--{name}", help=OPTIONS[name].help)


def _given_flags(args: argparse.Namespace) -> dict[str, Any]:
    flags: dict[str, Any] = {}
    for name in OPTIONS:
        value = getattr(args, name, None)
        if isinstance(value, bool):
            flags[name] = value
        elif value is not None:
            flags[name] = parse(name, " ".join(value) if isinstance(value, list) else value)
    return flags


def main(argv: Sequence[str] | None = None) -> int:
    """Returns 0 if all went well, 1 if some files failed, and 2 if the run could not be made."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    top = parser()
    args = top.parse_args(argv)
    if args.version:
        from ..runtime.version import VERSION

        print(VERSION)
        return 0
    if args.command is None:
        top.error("give a command: segment, learn or demo")
    try:
        if args.command == "demo":
            from .demo import demo

            return demo(args.out)
        if args.command == "learn":
            from .learn import learn_from_files

            return learn_from_files(args)
        return _segment(args)
    except KeyboardInterrupt:
        print("Stopped. The same command resumes the run.", file=sys.stderr)
        return 130
    except (*BAD_INPUT, RuntimeError) as error:
        print(f"epartition: {error}", file=sys.stderr)
        return 2


def _segment(args: argparse.Namespace) -> int:
    flags = _given_flags(args)
    settings = Settings.load(args.settings) if args.settings else Settings()
    checked = changed(settings, flags)  # a bad flag is refused before the slow imports
    if "model" in flags:
        flags["model"] = checked.model  # read once

    from ..batch.folder import Batch
    from .progress_bar import run_and_report

    batch = Batch(
        inputs=args.inputs,
        out=args.out,
        settings=settings,
        flags=flags,
        corrections=args.corrections,
        per_file=args.per_file,
        neighbours=args.neighbours,
        pattern=args.pattern,
        layout=args.layout,
        discard_corrections=args.discard_corrections,
        rois=args.rois,
        geojson=args.geojson,
        overwrite=args.overwrite,
    )
    if args.scheduler is None:
        return run_and_report(batch)
    try:
        from distributed import Client
    except ImportError as error:
        raise ImportError(
            "--scheduler needs the 'cluster' extra: pip install \"napari-epartition[cluster]\""
        ) from error
    with Client(args.scheduler):
        return run_and_report(batch)
