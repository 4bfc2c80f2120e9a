import numpy as np
import pandas as pd
import pytest
import roifile
import tifffile
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QPushButton

import napari_epartition as ep
from napari_epartition.widget.private import camera_of
from scenes import agreement, bright_among_dim, cells_with_nuclei, count, make_walls


@pytest.fixture
def open_measure(viewer, widget, settle, qtbot):
    def opened():
        _, measure = viewer.window.add_plugin_dock_widget("napari-epartition", "Measure")

        def wait():
            settle(widget)
            jobs = (measure.runner, measure.live.runner)
            qtbot.waitUntil(
                lambda: not (any(one.busy for one in jobs) or measure.live.timer.isActive()),
                timeout=60_000,
            )

        def press(text):
            (button,) = (
                one for one in measure.native.findChildren(QPushButton) if one.text() == text
            )
            button.click()
            wait()

        wait()
        return measure, wait, press

    return opened


def test_one_press_gives_cells_and_nuclei_and_one_more_only_nuclei(viewer, widget, run, click, key):
    image, cells, nuclei = cells_with_nuclei(2)
    viewer.add_image(image, channel_axis=0, name=["protein", "stain"])
    layer = run()
    inner = viewer.layers["protein nuclei"]
    assert agreement(cells, layer.data) == agreement(nuclei, inner.data) == 1
    assert "nuclei of channel 1 (stain)" in widget.summary.value
    layer.fill(tuple(np.argwhere(nuclei == 1)[0]), 0)
    assert count(inner.data) == 23
    key("Z", Qt.KeyboardModifier.ControlModifier)
    assert count(inner.data) == 24
    click("Only nuclei")
    assert agreement(nuclei, layer.data) == 1
    assert not inner.visible


def test_any_labels_are_measured_followed_sorted_coloured_and_saved(
    viewer, open_measure, answer, discs, disc_labels, tmp_path
):
    viewer.add_image(discs, scale=(0.5, 0.5), units="µm")
    layer = viewer.add_labels(disc_labels * (disc_labels < 3), scale=(0.5, 0.5), units="µm")
    own_colours = layer.colormap
    measure, wait, press = open_measure()
    layer.data_setitem(np.nonzero(np.pad(np.ones((3, 5)), 200)), 300)
    layer.data_setitem(np.nonzero(np.pad(np.ones((2, 2)), 220)), 7)
    layer.paint((64, 64), 9)
    wait()
    layer.undo()
    wait()
    assert measure.state.table["label"].tolist() == [1, 2, 7, 300]
    rows = measure.view.rows
    measure.view.sortByColumn(rows.names.index("area_um2"), Qt.SortOrder.AscendingOrder)
    assert [rows.data(rows.index(row, 0)) for row in (0, 1)] == ["7", "300"]
    measure.colour.value = "area_um2"
    assert layer.get_color(7)[:3].sum() < layer.get_color(1)[:3].sum()
    assert float(measure.legend.high.text()) == pytest.approx(153, abs=1)
    measure.colour.value = "id"
    assert layer.colormap is own_colours
    answer(tmp_path / "t.csv", tmp_path / "l.tif", tmp_path / "r.zip")
    press("Save table"), press("Save labels"), press("Save for ImageJ")
    table = pd.read_csv(tmp_path / "t.csv").set_index("label")
    assert table["area_um2"][[7, 300]].tolist() == [1, 3.75]
    assert table["intensity_mean"][1] == pytest.approx(1000, rel=0.01)
    assert np.array_equal(tifffile.imread(tmp_path / "l.tif"), layer.data)
    assert len(roifile.roiread(tmp_path / "r.zip")) == 4


def test_a_row_goes_to_its_cell_and_a_cell_to_its_row(viewer, run, open_measure, drag, discs):
    viewer.add_image(np.stack([discs] * 3), axis_labels="tyx", scale=(1, 2, 2))
    layer = run()
    measure, _, _ = open_measure()
    centres = [np.argwhere(layer.data[2] == label).mean(0) for label in range(1, 17)]
    measure.view.clicked.emit(measure.view.rows.index(2 * 16 + 5, 0))
    assert viewer.dims.current_step[0] == 2
    assert camera_of(viewer).center[1:] == pytest.approx(2 * centres[5], abs=1)
    assert layer.selected_label == 6
    drag(2 * centres[6])
    (selected,) = measure.view.selectionModel().selectedRows()
    assert selected.row() == 2 * 16 + 6


def test_a_dragged_threshold_counts_shows_and_reaches_a_folder_run(
    viewer, widget, run, open_measure, folder_widget, tmp_path
):
    image, bright = bright_among_dim(0)
    (tmp_path / "in").mkdir()
    tifffile.imwrite(tmp_path / "in/a.tif", image)
    viewer.add_image(image)
    layer = run()
    measure, wait, _ = open_measure()
    measure.across.value = "intensity_mean"
    measure.is_gated.value = True
    assert measure.share.value == "35 of 70 are positive (50.0%)"
    measure.plot.line.setValue(5000)
    measure.plot.line.sigPositionChangeFinished.emit(measure.plot.line)
    assert measure.share.value.startswith("0 of 70")
    measure.level.value = "650"
    measure.level.native.editingFinished.emit()
    wait()
    colours = {tuple(layer.get_color(one)) for one in np.unique(layer.data[bright > 0])[1:]}
    assert colours == {tuple(np.float32((0.94, 0.54, 0.14, 1)))}
    assert layer.features["positive"].sum() == 35
    assert layer.metadata["settings"].positive == "intensity_mean > 650"
    assert not widget.stale.visible
    folder_widget.run(tmp_path / "in", tmp_path / "out")
    assert pd.read_csv(tmp_path / "out/images.csv")["positive_share"].item() == 0.5
    measure.upwards.value = "area_pixels"
    assert len(measure.plot.points.xData) == 70


def test_a_row_of_naparis_own_table_is_that_cell(viewer, run, settle, widget, discs):
    viewer.add_image(discs)
    layer = run()
    layer.fill((32, 32), 0)
    settle(widget)
    _, features = viewer.window.add_plugin_dock_widget("napari", "Features table widget")
    shown = features.table.model()
    features.table.selectRow(5)
    label_column = list(shown.sourceModel().df).index("label") + 1
    assert layer.selected_label == int(shown.index(5, label_column).data()) == 5


def test_another_tools_labels_are_reviewed_in_a_copy(viewer, widget, run, key):
    image, truth = make_walls()
    theirs = 5 * truth
    theirs[128:160, 128:144] = 7
    viewer.add_image(image)
    widget.form.guides["labels to review"].value = viewer.add_labels(theirs.copy())
    layer = run()
    assert np.array_equal(layer.data, theirs)
    key("N"), key("T")
    assert count(layer.data) == 64
    assert np.array_equal(viewer.layers[1].data, theirs)
    assert ep.measure(run().data)["label"].isin(np.unique(theirs)).all()


def test_many_labels_are_coloured_and_a_closed_widget_lets_go(viewer, open_measure):
    layer = viewer.add_labels(np.arange(1, 70_001).reshape(250, 280))
    measure, _, _ = open_measure()
    measure.colour.value = "centroid_y_pixels"
    assert layer.get_color(5)[:3].sum() < layer.get_color(69_999)[:3].sum()
    viewer.window.remove_dock_widget(measure.native)
    layer.paint((5, 5), 1)
    assert measure.layer is None


def test_a_rule_outlives_a_change_of_units_and_follows_the_form(
    viewer, widget, run, open_measure, discs
):
    viewer.add_image(discs)
    run()
    measure, wait, _ = open_measure()
    widget.form.boxes["positive"].value = "area_pixels > 100"
    widget.form.boxes["positive"].native.editingFinished.emit()
    assert measure.share.value.startswith("16 of 16")
    widget.form.boxes["spacing"].value, widget.form.boxes["unit"].value = "0.5", "um"
    run(), wait()
    assert "area_um2" in measure.state.table
