"""Rebuild the built-in model. ``docs/detector.md`` gives the commands in order."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from napari_epartition.models.detector import Detector
from napari_epartition.models.model import (
    GRADIENT_FILE,
    GRAPH_FILE,
    MODEL_FILE,
    QUICK_GRAPH_FILE,
    QUICK_WEIGHTS_FILE,
    Model,
)

from .batches import Batches
from .borders import collect, fit_borders
from .chosen_maps import with_chosen_maps
from .detector import Recipe, train
from .enlarging import with_quick_enlarging
from .export import export_float, quantised, without_weights
from .gradient import gradient_graph
from .network import SHAPES, blended, load_detector
from .real import RealSet, load_sets

START_SHARE = 0.4
CALIBRATION_BATCHES = 8
CALIBRATION_CROPS = 16


def default_workers() -> int:
    """A GPU needs every other core to feed it. On a CPU, one worker keeps up."""
    return max(1, (os.cpu_count() or 1) - 1) if torch.cuda.is_available() else 1


def parser() -> argparse.ArgumentParser:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("checkpoint", type=Path)
    common.add_argument(
        "--data", type=Path, nargs="+", default=[], help="folders of sets; may_train ones are used"
    )
    common.add_argument(
        "--scored", type=Path, nargs="+", default=[], help="the same, less every fourth image"
    )
    common.add_argument("--seed", type=int, default=0)

    main = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    commands = main.add_subparsers(dest="command", required=True)
    detector = commands.add_parser("detector", parents=[common], help="train the checkpoint")
    detector.add_argument("--start", help="a checkpoint to go on from")
    detector.add_argument("--shape", choices=SHAPES, default="L", help="without --start")
    detector.add_argument(
        "--imitate", action="store_true", help="learn the built-in detector's answers"
    )
    detector.add_argument("--steps", type=int, default=38_000)
    detector.add_argument("--batch", type=int, default=256)
    detector.add_argument("--rate", type=float, default=3e-3)
    detector.add_argument("--workers", type=int, default=default_workers())
    export = argparse.ArgumentParser(add_help=False, parents=[common])
    export.add_argument("--out", type=Path, default=Path("model"), help="a folder")
    export.add_argument("--overwrite", action="store_true", help="replace a model that is there")
    commands.add_parser("quick", parents=[export], help="export it as the quick detector")
    model = commands.add_parser(
        "model", parents=[export], help="export the checkpoint, and learn its edge weights"
    )
    model.add_argument(
        "--start", type=Path, help="the checkpoint that it went on from, to blend in"
    )
    model.add_argument("--images", type=int, default=1200, help="to learn the edge weights from")
    model.add_argument("--steps", type=int, default=6000, help="of learning them")
    return main


def _out_paths(args: argparse.Namespace, *names: str) -> list[Path]:
    paths = [args.out / name for name in names]
    if not args.overwrite and any(path.exists() for path in paths):
        raise FileExistsError(f"{args.out} holds a model already: give --overwrite to replace it")
    args.out.mkdir(parents=True, exist_ok=True)
    return paths


def _rounded(network: bytes, sets: Sequence[RealSet], seed: int) -> Detector:
    batches = Batches(seed, CALIBRATION_CROPS, sets)
    images = (batches[step].image for step in range(CALIBRATION_BATCHES))
    rewritten = with_chosen_maps(with_quick_enlarging(quantised(network, images)))
    return Detector(*without_weights(rewritten))


def write_quick_detector(args: argparse.Namespace) -> None:
    graph_path, weights_path = _out_paths(args, QUICK_GRAPH_FILE, QUICK_WEIGHTS_FILE)
    sets = load_sets(args.data, args.scored)
    rounded = _rounded(export_float(load_detector(args.checkpoint)), sets, args.seed)
    graph_path.write_bytes(rounded.graph)
    np.savez(weights_path, **rounded.tensors)


def write_model(args: argparse.Namespace) -> None:
    graph_path, gradient_path, model_path = _out_paths(args, GRAPH_FILE, GRADIENT_FILE, MODEL_FILE)
    sets = load_sets(args.data, args.scored)
    detector = load_detector(args.checkpoint)
    if args.start:
        detector = blended(detector, load_detector(args.start), START_SHARE)
    exact = export_float(detector)
    rounded = _rounded(exact, sets, args.seed)
    borders = fit_borders(collect(rounded, sets, args.images, args.seed), args.seed, args.steps)
    graph_path.write_bytes(rounded.graph)
    gradient_path.write_bytes(gradient_graph(exact))
    Model(rounded, borders).save(model_path, overwrite=True)


def write_checkpoint(args: argparse.Namespace) -> None:
    sets = load_sets(args.data, args.scored)
    recipe = Recipe(
        steps=args.steps,
        batch=args.batch,
        rate=args.rate,
        seed=args.seed,
        shape=args.shape,
        start=args.start,
        imitates=args.imitate,
    )
    train(recipe, sets, args.checkpoint, args.workers)


def main(arguments: list[str] | None = None) -> None:
    args = parser().parse_args(arguments)
    commands = {"detector": write_checkpoint, "model": write_model, "quick": write_quick_detector}
    commands[args.command](args)


if __name__ == "__main__":
    torch.set_flush_denormal(True)  # faster on a CPU. It changes the whole process's arithmetic.
    main()
