"""Progress in the terminal, and the report of a folder run."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from ..batch.folder import Batch, run_batch
from ..runtime.monitor import Monitor, Progress, watching


@contextmanager
def progress_bar() -> Iterator[Monitor]:
    pause = 0.1 if sys.stderr.isatty() else 5  # seconds between lines of a log
    layout = "{desc} {percentage:3.0f}%|{bar:20}| {elapsed}"
    with tqdm(
        desc="Starting", total=1, bar_format=layout, mininterval=pause, miniters=0, leave=False
    ) as bar:

        def show(event: Progress) -> None:
            bar.set_description_str(event.stage, refresh=False)
            bar.n = event.done
            bar.total = event.total or 1
            bar.update(0)

        yield show


def run_and_report(batch: Batch) -> int:
    """Returns the exit status."""
    with progress_bar() as monitor, watching(monitor):
        outcome = run_batch(batch)
    for kind, lines in (("warning", outcome.notes), ("failed", outcome.errors)):
        for line in lines:
            print(f"{kind}: {line}", file=sys.stderr)
    ending = f"Look through them in {batch.out / 'index.html'}"
    print(f"{outcome.summary()}. {ending if outcome.records else 'Nothing was changed.'}")
    return int(bool(outcome.errors))
