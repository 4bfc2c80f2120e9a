"""The recipe runs from end to end, on a small network and a few crops."""

import numpy as np
import pytest
import torch
from skimage.io import imsave

from napari_epartition import samples
from napari_epartition.models.detector import Detector
from napari_epartition.models.model import BUILT_IN, GRADIENT_FILE, from_folder
from napari_epartition.runtime.onnx import new_session
from training import real
from training.__main__ import main
from training.batches import Batches
from training.chosen_maps import with_chosen_maps
from training.detector import Recipe, Trainer
from training.enlarging import with_quick_enlarging
from training.examples import Example, Truth
from training.export import NamedOutputs, export_float, quantised
from training.generated import generated_example
from training.loss import map_losses
from training.muon import orthogonalised
from training.network import Detector as Network
from training.network import load_detector
from training.scenes.mixture import WEIGHTS
from training.scenes.textures import Random

pytestmark = pytest.mark.filterwarnings("ignore")  # torch's exporter has much to say
QUICK = ["--shape", "S", "--steps", "3", "--batch", "3"]


@pytest.fixture
def data(tmp_path):
    """A set of five images whose right halves are not labelled, and one that is off limits."""
    (tmp_path / "sets.csv").write_text(
        "set,ndim,kind,zero,may_train\nopen,2,tissue,ignore,yes\nclosed,2,tissue,ignore,no\n"
    )
    (tmp_path / "credits.csv").write_text("set,group\nopen,membranes\n")
    (tmp_path / "open").mkdir()
    for number in range(5):
        image, labels = samples.tissue((100 + number, 160), 20, number)
        labels[:, 80:] = 0
        for kind, pixels in (("image", image), ("labels", labels.astype(np.uint16))):
            imsave(tmp_path / "open" / f"{number:03}_{kind}.png", pixels, check_contrast=False)
    return tmp_path


def tensors(batch):
    return Example(*map(torch.from_numpy, batch))


@pytest.mark.parametrize("painter", WEIGHTS, ids=lambda painter: painter.__name__)
def test_every_scene_gives_a_finite_crop(painter):
    for size in (14, 38, 220):
        random = Random(size)
        scene = painter(random, size)
        example = generated_example(random, scene, Truth.of(scene))
        assert example.image.shape == (3, 128, 128)
        assert all(np.isfinite(part).all() for part in example)


def test_scored_images_and_closed_sets_are_never_loaded(data):
    (only,) = real.load_sets([], [data])
    assert [len(scene.image) for scene in only.scenes] == [101, 102, 103]
    assert len(real.load_sets([data], [])[0].scenes) == 5


def test_unlabelled_parts_teach_nothing(data):
    batch = tensors(Batches(0, 8, real.load_sets([data], []))[0])
    unknown = batch.known == 0
    assert 0 < unknown.float().mean() < 0.4
    logits = torch.randn(8, 36, 64, 64)
    garbled = batch._replace(regions=torch.where(unknown, 1 - batch.regions, batch.regions))
    assert map_losses(logits, garbled) == map_losses(logits, batch)


def test_muon_evens_out_the_singular_values():
    torch.manual_seed(0)
    matrix = torch.logspace(0, -1.5, 20)[:, None] * torch.randn(20, 90)
    values = torch.linalg.svdvals(orthogonalised(matrix))
    assert 0.6 < values.min() <= values.max() < 1.25


def test_steps_lower_the_loss():
    trainer = Trainer(Recipe(steps=100, batch=2, rate=0.02, seed=0, shape="S", start=None))
    batch = tensors(Batches(0, 2, [])[0])
    first, *_, last = (sum(trainer.step(batch).values()) for _ in range(12))
    assert last < 0.8 * first


def test_the_same_seed_gives_the_same_weights_with_any_number_of_workers(data):
    for workers in "01":
        path = str(data / f"{workers}.pt")
        main(["detector", path, *QUICK, "--data", str(data), "--workers", workers])
    first, second = (load_detector(data / f"{name}.pt").state_dict() for name in "01")
    assert all(torch.equal(first[name], second[name]) for name in first)
    with pytest.raises(FileExistsError, match="another recipe"):
        main(["detector", str(data / "0.pt"), *QUICK, "--seed", "1"])


def test_a_checkpoint_is_trained_on_and_becomes_a_model(tmp_path):
    start, checkpoint, out = (str(tmp_path / name) for name in ("a.pt", "b.pt", "model"))
    main(["detector", start, *QUICK, "--workers", "0"])
    main(["detector", checkpoint, *QUICK, "--workers", "0", "--start", start, "--seed", "1"])
    main(["model", checkpoint, "--out", out, "--images", "12", "--steps", "20"])
    planes = samples.nuclei((64, 64))[0][None, None] / np.float32(1000)
    exact = Detector(with_chosen_maps(export_float(load_detector(tmp_path / "b.pt"))), {})
    rounded = from_folder(tmp_path / "model").detector
    answers = [detector.predict(planes, "tissue").contours() for detector in (exact, rounded)]
    assert np.allclose(*answers, atol=0.05)


def test_quick_enlarging_changes_no_answer():
    torch.manual_seed(0)
    images = np.random.default_rng(0).random((2, 3, 32, 48), np.float32)
    plain = quantised(export_float(Network("S")), [images])
    rewritten = with_quick_enlarging(plain)
    assert rewritten != plain
    answers = [new_session(graph, {}).run(None, {"image": images}) for graph in (plain, rewritten)]
    assert np.array_equal(answers[0][0], answers[1][0])


def test_the_chosen_maps_are_those_of_the_network():
    torch.manual_seed(0)
    network = Network("S").eval()
    image = torch.rand(2, 3, 32, 48)
    logits, _ = network(image)
    expected = torch.pixel_shuffle(logits, 2).sigmoid().detach().numpy().swapaxes(0, 1)
    detector = Detector(with_chosen_maps(export_float(network)), {})
    planes = image.numpy().swapaxes(0, 1)
    assert np.allclose(detector.predict(planes, "tissue").contours(), expected[3:6], atol=1e-5)
    crests = expected[::3].reshape(3, 2, 4, 8, 6, 8).max((3, 5))
    assert np.allclose(detector.survey(planes).crests(), crests, atol=1e-5)


def test_the_shipped_model_is_not_replaced_unasked():
    with pytest.raises(FileExistsError, match="--overwrite"):
        main(["model", "any.pt", "--out", str(BUILT_IN)])


def test_the_shipped_gradient_is_torchs():
    torch.manual_seed(0)
    network = NamedOutputs(Network("L")).requires_grad_()
    image, wanted, importance = torch.rand(2, 3, 48, 32), *torch.rand(2, 2, 36, 24, 16)
    logits, *_ = network(image)
    loss = torch.nn.functional.binary_cross_entropy_with_logits
    loss(logits, wanted, importance, reduction="sum").backward()
    weights = dict(network.named_parameters())
    given = weights | {"image": image, "wanted": wanted, "importance": importance}
    session = new_session((BUILT_IN / GRADIENT_FILE).read_bytes(), {})
    feed = {one.name: given[one.name].detach().numpy() for one in session.get_inputs()}
    names = [one.name.removesuffix(".gradient") for one in session.get_outputs()]
    assert len(names) == 36
    for name, gradient in zip(names, session.run(None, feed), strict=True):
        expected = weights[name].grad.numpy()
        assert np.abs(gradient - expected).max() <= 1e-3 * np.abs(expected).max()


def test_imitating_lowers_the_loss_and_is_exported(tmp_path):
    recipe = Recipe(steps=100, batch=2, rate=0.02, seed=0, shape="S", start=None, imitates=True)
    trainer = Trainer(recipe)
    batch = tensors(Batches(0, 2, [])[0])
    first, *_, last = (sum(trainer.step(batch).values()) for _ in range(12))
    assert last < 0.8 * first
    trainer.save(tmp_path / "quick.pt")
    main(["quick", str(tmp_path / "quick.pt"), "--out", str(tmp_path)])
    detector = Detector(
        (tmp_path / "quick.onnx").read_bytes(), dict(np.load(tmp_path / "quick.npz"))
    )
    contours = detector.predict(np.zeros((1, 1, 20, 30)), "tissue").contours()
    assert contours.boundary.shape == (1, 20, 30)
