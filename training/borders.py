"""Learn the chance that a border is true, from the graphs that a finished detector gives."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import nn

from napari_epartition.contours.detected import Detected
from napari_epartition.contours.sample import take_sample
from napari_epartition.contours.scaling import Scaling
from napari_epartition.engine.building import build_block
from napari_epartition.engine.frame_plan import FramePlan
from napari_epartition.graph.learnt import border_features, find_cores
from napari_epartition.images import boxes
from napari_epartition.images.image import Image
from napari_epartition.models.detector import Detector
from napari_epartition.models.perceptron import Perceptron
from napari_epartition.planning.guides import Guides
from napari_epartition.planning.plan import resolve
from napari_epartition.planning.request import Request
from napari_epartition.planning.sampling import Samples
from napari_epartition.settings.options import Settings

from . import real
from .camera import photograph
from .examples import DIAMETER
from .generated import noisiest
from .scenes.mixture import WORKING_SIZES, paint
from .scenes.scene import Scene
from .scenes.textures import Plane, Random

VIEW = 176  # pixels: the side of the crops of real images
UNITS = 32
BATCH = 512
RATE = 6e-3


class Borders(NamedTuple):
    features: Plane
    is_true: Plane
    importance: Plane


def _scene(random: Random, sets: Sequence[real.RealSet]) -> tuple[Scene, Plane]:
    """A scene of about the working size, and its image. Half are real, if there are sets."""
    if sets and random.chance(0.5):
        size = random.log_uniform(15, 32)
        scene = real.view_of(random, real.pick_scene(random, sets), size, VIEW)
        return scene, real.varied(random, scene)
    while (scene := paint(random)).size > WORKING_SIZES[1] or scene.local_size is not None:
        pass
    return scene, photograph(random, scene.image.astype(np.float32), scene.size, noisiest(scene))


def _frame_plan(detector: Detector, scene: Scene, image: Plane) -> FramePlan:
    """As the plugin would work on the image, without the cue of colour."""
    content = "tissue" if scene.is_tissue else "cells" if scene.needs_cells_head else "objects"
    request = Request.of(Image(image, "YXC"), Settings(content=content, size=DIAMETER))
    sample = take_sample(request.frame(0), None, is_photograph=True)
    cue = Detected(sample.frame, detector, content, DIAMETER, Scaling.of(sample.views), None, None)
    return FramePlan(resolve(Samples(request)), Guides(), cue)


def labelled_borders(detector: Detector, scene: Scene, image: Plane) -> Borders:
    """A border is true if most of its two sides lie in different true regions."""
    frame = _frame_plan(detector, scene, image)
    block = build_block(frame, boxes.whole(frame.frame.shape))
    core_of = find_cores(block.graph.patch.graph)
    cores = block.graph.patch.contracted(core_of)
    names, truth = np.unique(scene.regions, return_inverse=True)
    places = (truth.ravel(), core_of[block.nodes].ravel())
    overlaps = sparse.coo_array((np.ones(truth.size), places), (len(names), cores.graph.n_nodes))
    owner = names[overlaps.toarray().argmax(0)]
    owner[0] = 0

    edges = cores.graph.edges
    first, second = owner[edges].T
    is_known = (first != real.UNKNOWN) & (second != real.UNKNOWN)
    matters = (first > 0) | (second > 0) | (edges[:, 0] == 0)
    # A short border, or one of a speck, has little effect on the result.
    length = np.minimum(cores.graph.lengths / DIAMETER, 1)
    area = np.minimum(cores.sums.pixels[edges].min(1) / frame.typical.pixels, 1)
    importance = length**0.5 * area**0.25
    used = is_known & matters
    features = border_features(cores, frame.typical)
    return Borders(features[used], (first != second)[used], importance[used])


def collect(detector: Detector, sets: Sequence[real.RealSet], images: int, seed: int) -> Borders:
    found = [
        labelled_borders(detector, *_scene(Random(seed, 1, number), sets))
        for number in range(images)
    ]
    return Borders(*(np.concatenate(parts, dtype=np.float32) for parts in zip(*found, strict=True)))


def fit_borders(borders: Borders, seed: int, steps: int) -> Perceptron:
    torch.manual_seed(seed)
    features, is_true, importance = map(torch.from_numpy, borders)
    mean = features.mean(0)
    spread = features.std(0) + 1e-3
    standard = (features - mean) / spread
    hidden = nn.Linear(len(mean), UNITS)
    output = nn.Linear(UNITS, 1)
    network = nn.Sequential(hidden, nn.ReLU(), output)
    optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for _ in range(steps):
        batch = torch.randint(len(standard), (BATCH,))
        logits = network(standard[batch])[:, 0]
        loss = nn.functional.binary_cross_entropy_with_logits(
            logits, is_true[batch], importance[batch]
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()

    weights = (hidden.weight / spread).T  # with the standardising folded in
    parts = (weights, hidden.bias - mean @ weights, output.weight[0], output.bias[0])
    return Perceptron(*(part.detach().numpy() for part in parts))
