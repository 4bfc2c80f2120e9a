"""``epartition learn``: a model from files of images and labels."""

import argparse

from ..results.teaching import learn
from ..runtime.files import refuse_existing
from ..settings.options import parse
from .progress_bar import progress_bar


def learn_from_files(args: argparse.Namespace) -> int:
    if not args.overwrite:
        refuse_existing(args.out)
    for flag, paths in (("--labels", args.labels), ("--checked", args.checked)):
        if paths and len(paths) != len(args.images):
            raise ValueError(f"{flag} needs {len(args.images)} files, one for each image in order")
    with progress_bar() as monitor:
        model = learn(
            args.images,
            args.labels,
            checked=args.checked,
            channel=args.channel and parse("channel", args.channel),
            axes=args.axes,
            settings=args.settings,
            progress=monitor,
        )
    args.out.parent.mkdir(parents=True, exist_ok=True)
    model.save(args.out, overwrite=args.overwrite)
    print(f"{model.summary()} Use it with --model {args.out}")
    return 0
