"""Saved work, recovery, and the Folder widget."""

import numpy as np
import pandas as pd
import pytest
import tifffile
from qtpy.QtWidgets import QMessageBox

import napari_epartition as ep
from napari_epartition.corrections.correction import Correction
from scenes import cells_with_nuclei, count, make_walls


def delete(widget, y, x):
    widget.output.correct(Correction("delete", 0, (((0, y, x),),)))


def test_all_comes_back_after_a_restart(viewer, widget, run, click, settle, answer, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", make_walls()[0])
    viewer.open(tmp_path / "a.tif", plugin="napari")
    boxes = widget.form.boxes
    boxes["spacing"].value, boxes["unit"].value = "0,5", "um"
    widget.form.guides["seeds"].value = viewer.add_points([[16, 8], [16, 24]])
    layer = run()
    boxes["granularity"].value = 0.2
    settle(widget)
    delete(widget, 80, 80)
    layer.paint((200, 200), 500)
    before, settings = layer.data.copy(), layer.metadata["settings"]
    answer(tmp_path / "work.zarr", tmp_path / "work.zarr")
    click("Save work")
    assert not (tmp_path / "work.zarr/work/image").exists()

    boxes["granularity"].value = 0
    settle(widget)
    click("Open work")
    opened = widget.output.layer
    assert opened is not layer
    assert np.array_equal(opened.data, before)
    assert tuple(opened.scale) == tuple(widget.form.image.value.scale) == (0.5, 0.5)
    assert opened.metadata["settings"] == settings
    assert not (widget.stale.visible or widget.work.notice.visible)
    delete(widget, 112, 112)
    assert run() is opened
    assert count(opened.data) == count(before) - 1


def test_corrections_that_were_never_saved_are_offered_again(viewer, widget, run, click, discs):
    viewer.add_image(discs, name="first")
    boxes = widget.form.boxes
    boxes["spacing"].value, boxes["unit"].value = "0,5", "um"
    run()
    delete(widget, 32, 32)
    widget.form.image.value = viewer.add_image(discs.copy())
    assert "Unsaved corrections of first" in widget.work.notice.value
    layer = run()
    delete(widget, 96, 96)
    assert "1 correction" in widget.work.notice.value
    click("Recover")
    assert count(layer.data) == 14
    assert "area_um2" in layer.features
    assert not (widget.work.notice.visible or widget.stale.visible)


def test_recovered_lengths_are_not_taken_in_another_unit(viewer, widget, run, click, discs):
    viewer.add_image(discs)
    boxes = widget.form.boxes
    boxes["min_size"].value = "12"
    run()
    delete(widget, 32, 32)
    widget.form.image.value = viewer.add_image(discs.copy())
    boxes["min_size"].value, boxes["spacing"].value, boxes["unit"].value = "", "0.3", "um"
    layer = run()
    click("Recover")
    assert count(layer.data) == 15


def test_a_channel_that_was_picked_alone_is_recovered(viewer, widget, run, click):
    image = cells_with_nuclei(2)[0]
    _, widget.form.image.value = viewer.add_image(image, channel_axis=0)
    delete(widget, *np.argwhere(run().data == 3)[99].tolist())
    before = widget.output.layer.data
    first, _ = viewer.add_image(image.copy(), channel_axis=0, translate=(1, 0))
    widget.form.choose(first)
    assert np.count_nonzero(run().data) > 2 * np.count_nonzero(before)
    click("Recover")
    assert np.array_equal(widget.output.layer.data, before)


def test_an_image_without_a_unit_does_not_get_the_last_ones(widget, folder_widget, tmp_path, discs):
    (tmp_path / "in").mkdir()
    for name, unit in (("a", {"unit": "um"}), ("b", {})):
        options = {"imagej": True, "metadata": {"axes": "YX", **unit}}
        resolution = (2, 2) if unit else None
        tifffile.imwrite(
            tmp_path / f"in/{name}.tif", discs + len(unit), resolution=resolution, **options
        )
    folder_widget.run(tmp_path / "in", tmp_path / "out")
    folder = folder_widget.widget
    for name, unit in (("a", "micrometer"), ("b", "pixel")):
        folder.open(folder.listing.names.index(name))
        folder_widget.wait()
        assert str(widget.form.image.value.units[0]) == str(widget.output.layer.units[0]) == unit


def test_corrections_of_other_labels_are_offered_on_those_alone(viewer, widget, run, discs):
    def review(labels):
        widget.form.image.value = viewer.add_image(discs.copy())
        widget.form.guides["labels to review"].value = labels
        run()

    other = viewer.add_labels(ep.segment(discs).labels)
    review(other)
    delete(widget, 32, 32)
    review(None)
    assert not widget.work.notice.visible
    review(other)
    assert "1 correction" in widget.work.notice.value


@pytest.fixture
def plate(tmp_path):
    (tmp_path / "plate").mkdir()
    for seed, well in enumerate(["A01", "A02", "B01"]):
        for channel, plane in enumerate(cells_with_nuclei(1 + seed, seed)[0], 1):
            tifffile.imwrite(tmp_path / f"plate/{well}_w{channel}.tif", plane)
    (tmp_path / "layout.csv").write_text("well;condition\na1;control\na2;control\nb1;treated")
    return tmp_path


def test_run_review_correct_exclude_and_come_back(
    viewer, widget, folder_widget, plate, monkeypatch
):
    folder = folder_widget.widget
    folder.form.images.value = plate / "plate"
    folder.form.pattern.value = "{well}_w{channel}.tif"
    folder.form.layout.value = plate / "layout.csv"
    folder_widget.wait()
    assert "3 images of 2 channels, such as A01_w1.tif (well = A01)" in folder.form.preview.value
    folder_widget.press("Run the folder")
    out = plate / "plate_results"
    assert folder.listing.table()["count"].tolist() == [24] * 3

    folder_widget.press("Next")
    name = folder.listing.current
    layers = list(viewer.layers)
    assert np.array_equal(widget.output.layer.data, tifffile.imread(out / f"{name}_labels.tif"))
    delete(widget, *np.argwhere(widget.output.layer.data == 3)[200].tolist())
    folder_widget.wait()
    assert len(pd.read_csv(out / "regions.csv")) == 71
    widget.output.layer.fill(tuple(np.argwhere(widget.output.layer.data == 4)[0]), 0)
    folder_widget.press("Next")
    assert list(viewer.layers) == layers
    assert count(tifffile.imread(out / f"{name}_nuclei.tif")) == 22
    assert (count(widget.output.layer.data), widget.output.segmentation.corrections) == (24, ())
    assert not widget.work.notice.visible

    folder.reason.value = "out of focus"
    folder_widget.press("Exclude")
    assert len(pd.read_csv(out / "regions.csv")) == 22 + 24
    assert "out of focus" in pd.read_csv(out / "images.csv")["excluded"].tolist()
    folder_widget.press("Previous")
    assert len(widget.output.segmentation.corrections) == 2

    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Yes)
    widget.form.boxes["grow"].value = "1"
    folder_widget.press("Run the folder")
    assert ep.Settings.load(out / "settings.toml").grow == 1
    assert len(pd.read_csv(out / "regions.csv")) == 22 + 24
    folder_widget.wait()
    grown = tifffile.imread(out / f"{name}_labels.tif")
    assert np.array_equal(widget.output.layer.data, grown)  # the open image has followed
    delete(widget, *np.argwhere(grown == 7)[200].tolist())
    folder_widget.wait()
    assert np.array_equal(tifffile.imread(out / f"{name}_labels.tif"), grown * (grown != 7))

    again = folder.form
    again.pattern.value = again.images.line_edit.value = ""
    again.results.value = out
    folder_widget.wait()
    assert (again.pattern.value, again.images.value) == ("{well}_w{channel}.tif", plate / "plate")


@pytest.fixture
def fields(tmp_path, discs):
    (tmp_path / "fields").mkdir()
    tifffile.imwrite(tmp_path / "fields/a.tif", discs)
    tifffile.imwrite(tmp_path / "fields/b.tif", discs[:200])
    return tmp_path / "fields"


def test_a_new_results_folder_gets_the_settings_in_segment(widget, folder_widget, fields):
    form = folder_widget.widget.form
    folder_widget.run(fields, fields.with_name("fields_results"))
    form.results.line_edit.value = ""
    folder_widget.wait()
    assert form.settings.value == "the folder's own"
    widget.form.boxes["drop_edge"].value = True
    folder_widget.run(fields, fields.with_name("new"))
    assert ep.Settings.load(fields.with_name("new") / "settings.toml").drop_edge


def test_not_replacing_results_only_adds_new_images(widget, folder_widget, fields, monkeypatch):
    out = fields.with_name("out")
    folder_widget.run(fields, out)
    tifffile.imwrite(fields / "c.tif", tifffile.imread(fields / "a.tif")[:, :200])
    widget.form.boxes["drop_edge"].value = True
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.No)
    folder_widget.press("Run the folder")
    assert len(pd.read_csv(out / "images.csv")) == 3
    assert not ep.Settings.load(out / "settings.toml").drop_edge


def test_corrections_made_before_a_folder_run_reach_its_tables(
    viewer, widget, run, click, folder_widget, fields, monkeypatch
):
    out = fields.with_name("out")
    (image,) = viewer.open(fields / "a.tif", plugin="napari")
    trial = run()
    delete(widget, 32, 32)
    folder_widget.run(fields, out)
    assert np.array_equal(tifffile.imread(out / "a_labels.tif"), trial.data)
    assert pd.read_csv(out / "images.csv")["corrections"].tolist() == [1, 0]

    folder_widget.widget.open(folder_widget.widget.listing.names.index("a"))
    folder_widget.wait()
    assert not (image.visible or trial.visible or widget.work.notice.visible)
    assert len(viewer.window.dock_widgets) == 2
    click("Take back")
    folder_widget.wait()
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Yes)
    folder_widget.press("Run the folder")
    assert pd.read_csv(out / "images.csv")["corrections"].tolist() == [0, 0]


@pytest.mark.parametrize("how", ["one channel's file", "Try one"])
def test_a_trial_on_a_file_for_each_channel_leads_to_cells_with_nuclei(
    viewer, widget, run, folder_widget, plate, how
):
    form = folder_widget.widget.form
    form.pattern.value = "{well}_w{channel}.tif"
    if how == "Try one":
        form.images.value = plate / "plate"
        folder_widget.press(how)
    else:
        viewer.open(plate / "plate/A01_w2.tif", plugin="napari")
    run()
    assert bool(widget.output.nuclei.layer) == (how == "Try one")
    folder_widget.run(plate / "plate", plate / "out")
    assert pd.read_csv(plate / "out/regions.csv")["has_nucleus"].sum() == 72


def test_what_opened_work_chose_does_not_hold_for_the_next_image(
    viewer, widget, run, click, answer, discs, tmp_path
):
    ep.segment(make_walls()[0]).save(tmp_path / "work.zarr")
    answer(tmp_path / "work.zarr")
    click("Open work")
    assert widget.form.boxes["content"].value == "tissue"
    widget.form.image.value = viewer.add_image(discs)
    assert run().metadata["settings"].content == "objects"


def test_a_threshold_set_while_reviewing_holds_through_next_and_reaches_the_folder(
    viewer, widget, run, click, folder_widget, fields, qtbot, monkeypatch
):
    out = fields.with_name("out")
    viewer.open(fields / "a.tif", plugin="napari")
    run()
    click("Measure")
    measure = viewer.window.dock_widgets["Measure (napari-epartition)"]
    folder_widget.run(fields, out)
    folder_widget.press("Next")
    widget.output.set_positive("area_pixels > 5")
    folder_widget.press("Next")
    assert (measure.layer, measure.image_box.value) == (
        widget.output.layer,
        widget.form.image.value,
    )
    regions = count(widget.output.layer.data)
    qtbot.waitUntil(lambda: measure.share.value.startswith(f"{regions} of {regions}"))
    assert "new threshold" in folder_widget.widget.shell.message.value
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Yes)
    folder_widget.press("Run the folder")
    folder_widget.wait()
    assert pd.read_csv(out / "images.csv")["positive_share"].tolist() == [1, 1]
    assert "new threshold" not in folder_widget.widget.shell.message.value


def test_errors_of_a_run_advise_clicks_and_no_flags(folder_widget, tmp_path, discs):
    (tmp_path / "in").mkdir()
    tifffile.imwrite(tmp_path / "in/plain.tif", discs)
    tifffile.imwrite(tmp_path / "in/stack.tif", np.stack([discs] * 5), metadata=None)
    folder_widget.run(tmp_path / "in", tmp_path / "out")
    folder = folder_widget.widget
    for text in (folder.shell.message.value, " ".join(folder.listing.table()["flags"])):
        assert "type the axes" in text
        assert "--" not in text
