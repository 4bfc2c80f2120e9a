import gc
import re
import threading
import weakref

import numpy as np
import pytest
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QAbstractButton, QAbstractSpinBox, QComboBox, QLabel, QLineEdit, QSlider

import napari_epartition as ep
from napari_epartition.corrections.correction import Correction
from napari_epartition.engine import building
from napari_epartition.runtime import monitor
from napari_epartition.widget import order, runner
from napari_epartition.widget.private import camera_of
from scenes import count, found, make_walls

STAGES = [
    "Looking",
    "Choosing",
    "Resampling",
    "Finding contours",
    "Making superpixels",
    "Weighing",
    "Partitioning",
    "Labelling",
]


@pytest.fixture
def gate(monkeypatch):
    """Holds a run at the stage ``name`` until ``go`` is set, and lists the stages after it."""

    class Gate:
        name, after = "Finding contours", []
        reached, go = threading.Event(), threading.Event()

    run = order.run

    def held(*args):
        outer = monitor.current_monitor()

        def hold(event):
            if Gate.reached.is_set():
                Gate.after.append(event.stage)
            elif event.stage.startswith(Gate.name):
                Gate.reached.set()
                Gate.go.wait(60)
            outer(event)

        with monitor.watching(hold):
            return run(*args)

    monkeypatch.setattr(order, "run", held)
    yield Gate
    Gate.go.set()


def test_run_gives_a_labels_layer_and_says_what_it_chose(viewer, widget, run, discs, disc_labels):
    run()
    assert "Open an image" in widget.shell.message.value
    viewer.add_image(discs, scale=(0.5, 0.5), units="µm")
    layer = run()
    assert found(disc_labels, layer.data) == 16
    assert layer.editable
    assert re.fullmatch("objects, about 1[2345] µm; 16 regions", widget.summary.value)
    assert layer.metadata["settings"].spacing == (0.5, 0.5)
    assert widget.energy.curve.yData.tolist() == [
        step["energy"] for step in layer.metadata["history"]
    ]
    assert sum(bars.yData.sum() for bars in widget.weights.bars) == pytest.approx(1)


def test_every_control_has_a_tooltip(widget):
    controls = [
        c
        for kind in (QAbstractButton, QComboBox, QLineEdit, QSlider)
        for c in widget.native.findChildren(kind)
    ]
    named = [c for c in controls if not isinstance(c, QAbstractButton) or c.text()]
    named = [
        c for c in named if not isinstance(c.parent(), QAbstractSpinBox)
    ]  # the slider's readout
    assert len(named) > 35
    assert [c for c in named if not (c.toolTip() or c.parent().toolTip())] == []


@pytest.mark.parametrize("sample", ["nuclei", "epithelium", "volume"])
def test_the_samples(viewer, run, sample):
    viewer.open_sample("napari-epartition", sample)
    assert run().data.max() > 20


def test_cancel_in_each_stage_stops_the_work_and_leaves_nothing(
    viewer, widget, run, settle, gate, qtbot
):
    viewer.add_image(make_walls(1024)[0])
    for gate.name in STAGES:
        gate.reached.clear(), gate.go.clear()
        widget.run_button.native.click()
        qtbot.waitUntil(gate.reached.is_set, timeout=60_000)
        widget.shell.cancel_button.native.click()
        gate.go.set()
        settle(widget)
        assert (len(viewer.layers), gate.after) == (1, [])
    assert run().data.max() == 1024


@pytest.mark.parametrize("action", ["choose", "delete", "close widget", "close viewer"])
def test_a_result_belongs_to_its_image_or_is_discarded(
    remove, viewer, widget, settle, gate, qtbot, discs, action
):
    first, other = (
        viewer.add_image(discs, name="first"),
        viewer.add_image(discs[:100], name="other", translate=(9, 9)),
    )
    widget.run_button.native.click()
    qtbot.waitUntil(gate.reached.is_set, timeout=60_000)
    if action == "choose":
        widget.form.image.value = other
    elif action == "delete":
        remove(first)
    elif action == "close widget":
        viewer.window.remove_dock_widget(widget.native)
    else:
        viewer.close()
    gate.go.set()
    settle(widget)
    made = [
        (layer.name, layer.data.shape, layer.translate[0])
        for layer in viewer.layers
        if "labels" in layer.name
    ]
    assert made == [("first labels", (256, 256), 0)] * (action == "choose")
    assert bool(gate.after) == (action == "choose")


def test_the_work_is_off_the_windows_thread_and_its_stages_are_shown(
    viewer, widget, run, monkeypatch
):
    threads, shown, weigh = [], [], building.build_block
    monkeypatch.setattr(runner, "PAUSE", -1)
    monkeypatch.setattr(
        building,
        "build_block",
        lambda *args: (threads.append(threading.current_thread()), weigh(*args))[1],
    )
    widget.runner.progressed.connect(lambda _: shown.append(widget.shell.bar.format()))
    viewer.add_image(make_walls(2048)[0])
    assert run().features["area_pixels"].count() == 4096
    assert threads
    assert threading.main_thread() not in threads
    assert all(any(text.startswith(stage) for text in shown) for stage in STAGES)


def test_a_rerun_sees_the_current_data_and_updates_its_own_layer(viewer, widget, run, discs):
    image = viewer.add_image(discs.copy())
    layer = run()
    image.data = np.roll(discs, 20, 0)
    assert run() is layer
    assert np.array_equal(layer.data, ep.segment(image.data).labels)
    image.data[:] = np.roll(discs, 20, 1)
    widget.form.boxes["tile"].value = "96"
    assert np.array_equal(run().data, ep.segment(image.data, tile=96).labels)
    assert len(viewer.layers) == 2


@pytest.mark.parametrize("edit", ["in place", "column"])
def test_an_edited_layer_is_never_replaced(viewer, widget, run, settle, discs, edit):
    viewer.add_image(discs)
    layer = run()
    if edit == "in place":
        layer.data[64, 64] = 99
    else:
        layer.features = layer.features.assign(mine=1)
    kept = layer.data.copy()
    widget.form.boxes["granularity"].value = 0.2
    settle(widget)
    assert widget.output.layer is not layer
    assert count(run().data) == 16
    assert np.array_equal(layer.data, kept)
    assert len(viewer.layers) == 3
    viewer.layers.selection.active = layer
    settle(widget)
    assert widget.output.layer is layer
    assert f"{count(kept)} regions" in widget.summary.value


def test_the_slider_solves_again_without_the_image(viewer, widget, run, settle, monkeypatch):
    viewer.add_image(image := make_walls()[0])
    layer, expected = run(), ep.segment(image, granularity=-1).labels
    monkeypatch.delattr(building, "build_block")
    for value in (-0.3, -0.6, -1):
        widget.form.boxes["granularity"].value = value
    settle(widget)
    assert np.array_equal(layer.data, expected)
    assert layer.metadata["settings"].granularity == -1


def test_what_is_typed_about_an_image_stays_with_it(viewer, widget, run, click, discs):
    first, second = viewer.add_image(discs), viewer.add_image(discs.T, scale=(300, 300), units="nm")
    boxes = widget.form.boxes
    boxes["spacing"].value, boxes["unit"].value, boxes["min_size"].value = "0.5", "um", "2"
    labels = run()
    assert labels.metadata["settings"].spacing == (0.5, 0.5)
    assert not widget.stale.visible
    boxes["spacing"].value = "0.25"
    assert widget.stale.visible
    widget.form.image.value = second
    settings = run().metadata["settings"]
    assert (settings.spacing, settings.unit, settings.min_size) == ((300, 300), "nm", 0)
    widget.form.image.value = first
    click("Scale the layers")
    assert [layer.scale[0] for layer in (first, labels, second)] == [0.25, 0.25, 300]


def test_corrections_outlive_the_widget_but_not_their_pixels(viewer, widget, run, settle, discs):
    image = viewer.add_image(discs)
    layer = run()
    widget.output.correct(Correction("delete", 0, (((0, 32, 96),),)))
    viewer.window.remove_dock_widget(widget.native)
    _, again = viewer.window.add_plugin_dock_widget("napari-epartition", "Segment")
    again.run(), settle(again)
    assert (again.output.layer, count(layer.data)) == (layer, 15)
    image.data = discs.T
    again.run(), settle(again)
    assert [count(one.data) for one in viewer.layers[1:]] == [15, 16]


def test_bad_input_is_a_message(viewer, widget, run, discs):
    viewer.add_image(discs)
    for name, text, cause in (
        ("size", "big", "size must be a number"),
        ("channel", "3", "no channel 3"),
    ):
        widget.form.boxes[name].value = text
        assert run() is None
        assert cause in widget.shell.message.value
        widget.form.boxes[name].value = ""


def test_fifty_runs_leak_neither_results_nor_threads(viewer, widget, run, discs):
    viewer.add_image(discs[:96, :96])
    widget.tables.timer.setInterval(0)
    graphs, threads = [], []
    for _ in range(50):
        run()
        graphs.append(weakref.ref(widget.output.segmentation.store))
        threads.append(
            sum(not isinstance(t, threading._DummyThread) for t in threading.enumerate())
        )
    gc.collect()
    assert sum(graph() is not None for graph in graphs) == 1
    assert threads[-1] <= threads[0]


def test_painting_holds_through_the_slider_and_a_rerun(viewer, widget, run, settle, discs):
    viewer.add_image(discs)
    layer = run()
    layer.paint((64, 64), 99)
    layer.paint((32, 46), layer.data[32, 32])
    layer.fill((96, 96), 0)
    painted = layer.data.copy()
    assert [one.kind for one in layer.metadata["corrections"]] == ["draw", "draw", "erase"]
    widget.form.boxes["granularity"].value = 0.1
    settle(widget)
    assert run() is layer
    assert np.array_equal(layer.data, painted)


def test_the_next_image_keeps_the_slider_but_not_the_seeds(viewer, widget, run, settle, discs):
    viewer.add_image(discs)
    widget.form.guides["seeds"].value = viewer.add_points([[32, 26], [32, 38]])
    assert "seeds" in widget.form.layers.in_use.value
    assert count(run().data) == 17
    widget.form.boxes["granularity"].value = -0.2
    settle(widget)
    widget.form.image.value = viewer.add_image(discs.T)
    layer = run()
    assert (count(layer.data), layer.metadata["settings"].granularity) == (16, -0.2)


def test_a_result_that_guides_a_run_is_not_replaced_by_it(viewer, widget, run, discs):
    viewer.add_image(discs)
    widget.form.guides["seeds"].value = first = run()
    assert run() is not first


def test_a_unit_is_shown_as_text(viewer, widget, discs):
    viewer.add_image(discs)
    widget.form.boxes["unit"].value = "<b>x"
    widget.form.refresh()
    labels = [one for one in widget.native.findChildren(QLabel) if "<b>x" in one.text()]
    assert len(labels) >= 4
    assert {one.textFormat() for one in labels} == {Qt.TextFormat.PlainText}


def test_scaling_the_layers_keeps_the_view(viewer, widget, click):
    layer = viewer.add_image(np.zeros((20, 64, 64)))
    viewer.dims.set_current_step(0, 7)
    camera_of(viewer).center = (20, 40)
    zoom = camera_of(viewer).zoom
    widget.form.boxes["spacing"].value = "0.3 0.1 0.1"
    click("Scale the layers")
    assert layer.world_to_data(viewer.dims.point)[0] == pytest.approx(7)
    assert camera_of(viewer).center[1:] == pytest.approx((2, 4))
    assert camera_of(viewer).zoom == pytest.approx(10 * zoom)


def test_what_is_painted_during_a_run_stays(viewer, widget, run, settle, gate, qtbot, discs):
    viewer.add_image(discs)
    gate.go.set()
    layer = run()
    gate.reached.clear(), gate.go.clear()
    widget.run_button.native.click()
    qtbot.waitUntil(gate.reached.is_set, timeout=60_000)
    layer.paint((64, 64), 99)
    gate.go.set()
    settle(widget)
    assert (widget.output.layer, layer.data[64, 64]) == (layer, 99)


def test_quick_presses_of_take_back_all_count(viewer, widget, run, settle, discs):
    viewer.add_image(discs)
    layer = run()
    for x in (32, 96, 160):
        layer.fill((32, x), 0)
    widget.correcting._take_back(), widget.correcting._take_back()
    settle(widget)
    assert count(layer.data) == 15
