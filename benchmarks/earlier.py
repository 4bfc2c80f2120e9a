"""The plugin as it was at an earlier commit, in a process of its own."""

import importlib
import multiprocessing
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .report import timed


def _prefer(source: str) -> None:
    sys.path.insert(0, source)


def _seconds(image: Any, options: dict[str, Any]) -> float:
    plugin = importlib.import_module("napari_epartition")
    plugin.segment(image, **options)  # compiles
    return timed(plugin.segment, image, **options)[0]


@contextmanager
def release(commit: str) -> Iterator[Callable[[Any, dict[str, Any]], float]]:
    """Gives a function for the seconds that it takes on an image, with some options."""
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "source.zip")
        subprocess.run(["git", "archive", "--output", archive, commit, "src"], check=True)
        with zipfile.ZipFile(archive) as files:
            files.extractall(folder)
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(1, context, _prefer, (f"{folder}/src",)) as process:
            yield lambda image, options: process.submit(_seconds, image, options).result()
