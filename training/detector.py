"""Train the detector, from scratch or from a checkpoint. A stopped run resumes."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader

from .batches import Batches
from .examples import Example
from .imitation import imitation_losses
from .loss import map_losses, survey_losses
from .muon import Muon
from .network import Detector, load_detector, split_survey
from .real import RealSet

SAVE_EVERY = 100  # steps
WARM_UP = 50  # steps
FALLING_SHARE = 0.6  # of the steps, over which the rate falls to 0
AVERAGING = 0.99  # the saved weights are a running average, with this decay
SURVEY_RATE_FACTOR = 8  # for its last layer, some of which may start untrained
STEADY_BATCH = 64  # smaller batches keep the batch-norm statistics of the starting weights


@dataclass(frozen=True, kw_only=True)
class Recipe:
    steps: int
    batch: int
    rate: float
    seed: int
    shape: str
    start: str | None  # a checkpoint, which then gives the shape
    imitates: bool = False  # the built-in detector, whose answers then replace the truth


def rate_factor(step: int, steps: int) -> float:
    return min((step + 1) / WARM_UP, 1, (steps - step) / (FALLING_SHARE * steps))


def make_optimisers(detector: Detector, rate: float) -> list[torch.optim.Optimizer]:
    """Muon for the inner convolutions, and AdamW for the first, the last and the norms."""
    outer = (detector.down[0][0][0], detector.maps, detector.survey[-1])
    convolutions = [part for part in detector.modules() if isinstance(part, nn.Conv2d)]
    inner = [part.weight for part in convolutions if part not in outer]
    survey = list(detector.survey[-1].parameters())
    taken = {*inner, *survey}
    rest = [weight for weight in detector.parameters() if weight not in taken]
    groups = [{"params": rest}, {"params": survey, "lr": SURVEY_RATE_FACTOR * rate}]
    adam = torch.optim.AdamW(groups, lr=rate, weight_decay=0.02, betas=(0.9, 0.98))
    return [Muon(inner, lr=rate, weight_decay=0.05), adam]


class Trainer:
    def __init__(self, recipe: Recipe) -> None:
        torch.manual_seed(recipe.seed)
        self.recipe = recipe
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        detector = load_detector(Path(recipe.start)) if recipe.start else Detector(recipe.shape)
        self.detector = detector.to(self.device, memory_format=torch.channels_last)
        if recipe.start and recipe.batch < STEADY_BATCH:
            for part in detector.modules():
                if isinstance(part, nn.BatchNorm2d):
                    part.eval()
        self.average = AveragedModel(
            detector, multi_avg_fn=get_ema_multi_avg_fn(AVERAGING), use_buffers=True
        )
        self.optimisers = make_optimisers(detector, recipe.rate)
        self.schedules = [
            torch.optim.lr_scheduler.LambdaLR(one, lambda step: rate_factor(step, recipe.steps))
            for one in self.optimisers
        ]
        self.parts = [self.detector, self.average, *self.optimisers, *self.schedules]
        self.done = 0

    def step(self, batch: Example) -> dict[str, Tensor]:
        truth = Example(*(part.to(self.device, non_blocking=True) for part in batch))
        with torch.autocast(self.device, torch.bfloat16, enabled=self.device == "cuda"):
            maps, survey = self.detector(truth.image)
        survey = split_survey(survey.float())
        if self.recipe.imitates:
            losses = imitation_losses(maps.float(), survey, truth)
        else:
            losses = map_losses(maps.float(), truth) | survey_losses(survey, truth)
        self.detector.zero_grad()
        sum(losses.values()).backward()
        nn.utils.clip_grad_norm_(self.detector.parameters(), 1.0, error_if_nonfinite=True)
        for part in (*self.optimisers, *self.schedules):
            part.step()
        self.average.update_parameters(self.detector)
        self.done += 1
        return {name: loss.detach() for name, loss in losses.items()}

    def save(self, path: Path) -> None:
        saved = {
            "shape": self.detector.shape,
            "net": self.average.module.state_dict(),
            "recipe": asdict(self.recipe),
            "done": self.done,
            "parts": [part.state_dict() for part in self.parts],
        }
        unfinished = path.with_suffix(".part")
        torch.save(saved, unfinished)
        unfinished.replace(path)

    def resume(self, path: Path) -> None:
        saved = torch.load(path, map_location=self.device)
        if saved.get("recipe") != asdict(self.recipe):
            raise FileExistsError(f"{path} was made by another recipe: choose another name")
        self.done = saved["done"]
        for part, state in zip(self.parts, saved["parts"], strict=True):
            part.load_state_dict(state)


def train(recipe: Recipe, sets: Sequence[RealSet], checkpoint: Path, workers: int) -> None:
    trainer = Trainer(recipe)
    if checkpoint.exists():
        trainer.resume(checkpoint)
    batches = DataLoader(
        Batches(recipe.seed, recipe.batch, sets),
        batch_size=None,
        sampler=range(trainer.done, recipe.steps),
        num_workers=workers,
        pin_memory=trainer.device == "cuda",
    )
    started = time.monotonic()
    totals: Counter[str] = Counter()
    steps = 0
    for batch in batches:
        totals.update(trainer.step(batch))
        steps += 1
        if trainer.done % SAVE_EVERY == 0 or trainer.done == recipe.steps:
            trainer.save(checkpoint)
            means = ", ".join(f"{name} {total / steps:.4f}" for name, total in totals.items())
            print(f"step {trainer.done}, {time.monotonic() - started:.0f} s: {means}", flush=True)
            totals.clear()
            steps = 0
