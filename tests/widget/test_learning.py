import numpy as np
import pytest

import napari_epartition as ep
from napari_epartition.corrections.correction import Correction
from napari_epartition.learning import training
from napari_epartition.widget.private import camera_of
from scenes import agreement, bright_among_dim


@pytest.fixture(autouse=True)
def briefly(monkeypatch):
    monkeypatch.setattr(training, "STEPS", 50)


def delete_false_ones(widget, truth, rows):
    table = widget.output.layer.features.dropna(subset="area_pixels")
    centres = table[["centroid_y_pixels", "centroid_x_pixels"]].round().astype(int).to_numpy()
    for y, x in centres:
        if y < rows and not truth[y, x]:
            widget.output.correct(Correction("delete", 0, (((0, int(y), int(x)),),)))


@pytest.mark.parametrize("how", ["This view", "A shape", "corrections"])
def test_correct_check_learn_and_take_back(viewer, widget, run, click, settle, how):
    image, truth = bright_among_dim(0)
    viewer.add_image(image)
    layer = run()
    click("Learn")
    assert "Make some cells right" in widget.shell.message.value
    delete_false_ones(widget, truth, 180)
    before = layer.data.copy()
    corrections = layer.metadata["corrections"]
    if how == "This view":
        height = viewer.window._qt_viewer.canvas.size[0]
        camera_of(viewer).center, camera_of(viewer).zoom = (60, 160), height / 220
        viewer.screenshot(flash=False)
        click(how)
    elif how == "A shape":
        click(how)
        viewer.layers["checked shape"].add_rectangles([[0, 0], [170, 320]])
        click(how)
    assert ("1 area in 1 image" in widget.learning.advice.value) == (how != "corrections")
    click("Learn")
    settle(widget)
    assert "that it was not shown" in widget.learning.outcome.value
    assert widget.output.layer is layer
    assert layer.metadata["corrections"] == corrections
    assert agreement(truth, layer.data) > 0.85 > agreement(truth, before)
    click("Unlearn")
    assert agreement(before, layer.data) == 1


def test_any_labels_teach_and_the_model_goes_into_files(
    viewer, widget, run, click, settle, answer, tmp_path
):
    for seed in range(2):
        image, truth = bright_among_dim(seed)
        widget.form.image.value = viewer.add_image(image)
        widget.learning.labels.value = viewer.add_labels(truth)
        click("All")
    assert "2 areas in 2 images" in widget.learning.advice.value
    click("Learn")
    settle(widget)
    answer(tmp_path / "m.epmodel", tmp_path / "s.toml", tmp_path / "s.toml")
    click("Save model"), click("Save settings"), click("Unlearn"), click("Load settings")
    labels = run().data
    assert agreement(truth, labels) > 0.85
    assert np.array_equal(ep.segment(image, settings=tmp_path / "s.toml").labels, labels)
    assert 'model_file = "m.epmodel"' in (tmp_path / "s.toml").read_text()
