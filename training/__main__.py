"""Train the contour detector: ``python -m training --data FOLDER``. Run it again to resume."""

from __future__ import annotations

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import torch
from torch import Tensor
from torch.nn import functional

from .batches import Example, Stream, real_sets
from .network import Detector, export

BATCH = 12
PEAK_RATE = 4e-3
SAVE_EVERY = 500  # steps
WEIGHTS = Path(__file__).parents[1] / "src/napari_epartition/contours/detector.onnx"


def losses(maps: Tensor, survey: Tensor, truth: Example) -> Tensor:
    """Of the boundary, the foreground, the depth, the content and the size."""
    wanted = functional.pixel_unshuffle(truth.maps, 2)
    error = functional.binary_cross_entropy_with_logits(maps, wanted, reduction="none")
    error = error.mean((2, 3)).view(len(maps), -1, 4).mean(2) * truth.taught
    boundary, foreground, depth = error.mean(0).view(2, 3).sum(0)
    content = functional.cross_entropy(survey[:, :3], truth.survey[:, :3])
    size = functional.smooth_l1_loss(survey[:, 3], truth.survey[:, 3], reduction="none", beta=0.2)
    return torch.stack(
        [2 * boundary, foreground, depth, 0.2 * content, 0.2 * (size * truth.sized).mean()]
    )


def rate(step: int, steps: int) -> float:
    """A short warm-up, a plateau, and a linear fall over the last 40%."""
    return PEAK_RATE * min((step + 1) / 200, 1, (steps - step) / (0.4 * steps))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="labelled sets; those marked may_train are used")
    parser.add_argument("--steps", type=int, default=84_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1, help="besides one that paints scenes")
    parser.add_argument("--checkpoint", type=Path, default=Path("detector.pt"))
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    args = parser.parse_args()

    cv2.setNumThreads(1)
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(args.seed)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    detector = Detector().to(device, memory_format=torch.channels_last)
    average = torch.optim.swa_utils.AveragedModel(
        detector, multi_avg_fn=torch.optim.swa_utils.get_ema_multi_avg_fn(0.995), use_buffers=True
    )
    optimiser = torch.optim.AdamW(
        detector.parameters(), weight_decay=0.02, betas=(0.9, 0.98), fused=True
    )
    parts = {"detector": detector, "average": average, "optimiser": optimiser}
    first = 0
    if args.checkpoint.exists():
        saved = torch.load(args.checkpoint, map_location=device)
        first = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    stream = Stream(args.seed, first, real_sets(args.data) if args.data else [])
    running, started = torch.zeros(5, device=device), time.monotonic()
    painter = ThreadPoolExecutor(1)
    coming = painter.submit(stream.batch, BATCH)
    for step in range(first, args.steps):
        truth = Example(*(torch.from_numpy(part).to(device) for part in coming.result()))
        coming = painter.submit(stream.batch, BATCH)
        with torch.autocast(device, torch.bfloat16):
            maps, survey = detector(truth.image)
        terms = losses(maps.float(), survey.float(), truth)
        optimiser.zero_grad()
        terms.sum().backward()
        torch.nn.utils.clip_grad_norm_(detector.parameters(), 1.0, error_if_nonfinite=True)
        optimiser.param_groups[0]["lr"] = rate(step, args.steps)
        optimiser.step()
        average.update_parameters(detector)
        running += terms.detach() / SAVE_EVERY
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == args.steps:
            unfinished = args.checkpoint.with_suffix(".part")
            torch.save(
                {"step": step + 1} | {name: part.state_dict() for name, part in parts.items()},
                unfinished,
            )
            unfinished.replace(args.checkpoint)
            export(average.module, args.out)
            print(
                step + 1,
                f"{time.monotonic() - started:.0f} s",
                running.cpu().numpy().round(4),
                flush=True,
            )
            running.zero_()


if __name__ == "__main__":
    main()
