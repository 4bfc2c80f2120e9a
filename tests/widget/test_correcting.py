"""The tools, driven by real mouse and key events on the canvas."""

import numpy as np
import pytest
from qtpy.QtCore import Qt

from napari_epartition.planning import limits
from napari_epartition.widget.private import camera_of
from scenes import balls, count, make_walls, photograph

CONTROL = Qt.KeyboardModifier.ControlModifier


def test_merge_split_undo_and_redo_in_step_with_painting(viewer, widget, run, key, drag):
    viewer.add_image(make_walls()[0])
    layer = run()
    states, centre = [layer.data.copy()], camera_of(viewer).center
    key("J"), drag((48, 16), (48, 50), (48, 80))
    assert count(layer.data[48, [16, 48, 80]]) == 1
    assert camera_of(viewer).center == centre
    states.append(layer.data.copy())
    layer.paint((200, 200), 500)
    states.append(layer.data.copy())
    key("K"), drag((112, 102)), drag((112, 122))
    assert 501 in layer.data[112, [102, 122]]
    states.append(layer.data.copy())
    drag((36, 64), (48, 64), (60, 64))
    assert layer.data[48, 16] == layer.data[48, 48] != layer.data[48, 80]
    assert layer.data[200, 200] == 500
    for state, corrections in zip(states[::-1], (3, 2, 1, 0), strict=True):
        key("Z", CONTROL)
        assert np.array_equal(layer.data, state)
        assert len(layer.metadata["corrections"]) == corrections
        assert layer.features["area_pixels"].count() == count(state)
    key("Z", CONTROL | Qt.KeyboardModifier.ShiftModifier)
    assert run() is layer
    assert np.array_equal(layer.data, states[1])


def test_delete_and_add_in_a_movie_hold_through_a_rerun_and_a_file(
    viewer, widget, run, key, drag, click, answer, discs, tmp_path
):
    viewer.add_image(np.stack([discs] * 2), axis_labels="tyx")
    layer = run()
    viewer.dims.set_current_step(0, 1)
    key("D"), drag((96, 96)), drag((160, 96)), drag((128, 128))
    assert "background" in widget.shell.message.value
    key("A"), drag((96, 96))
    assert [count(frame) for frame in layer.data] == [16, 15]
    corrected = layer.data.copy()
    answer(tmp_path / "c.json", tmp_path / "c.json")
    click("Save corrections")
    assert np.array_equal(run().data, corrected)
    for _ in range(3):
        click("Take back")
    assert count(layer.data[1]) == 16
    click("Load corrections")
    assert np.array_equal(layer.data, corrected)


@pytest.mark.parametrize("ndisplay", [2, 3])
def test_a_split_in_a_volume(viewer, run, key, drag, ndisplay):
    viewer.add_image(photograph(balls((40, 60, 60), [(20, 30, 30)], 13)))
    layer = run()
    viewer.dims.ndisplay = ndisplay
    key("K"), drag((30, 23)), drag((30, 37))
    assert layer.data[20, 30, 23] != layer.data[20, 30, 37]
    assert np.bincount(layer.data.ravel())[1:].min() > 1500


def test_space_pans_and_napari_s_own_tools_put_ours_down(viewer, widget, run, key, drag, qtbot):
    viewer.add_image(make_walls()[0])
    layer, canvas = run(), viewer.window._qt_viewer.canvas.native
    centre = camera_of(viewer).center
    key("J"), qtbot.keyPress(canvas, Qt.Key.Key_Space)
    drag((48, 16), (48, 50), (48, 80))
    qtbot.keyRelease(canvas, Qt.Key.Key_Space)
    assert (count(layer.data), layer.mouse_pan) == (64, False)
    assert camera_of(viewer).center != centre
    key("2"), key("6")
    assert (widget.correcting.tools.active, layer.mouse_pan) == (None, True)


def test_the_review_queue(viewer, widget, run, key, click):
    boundary = (make_walls()[0] > 500) * 1.0
    boundary[66:94, 63:65] = 0.75
    viewer.add_image(boundary)
    widget.form.boxes["content"].value = "boundaries"
    layer = run()
    key("N")
    assert camera_of(viewer).center[1:] == pytest.approx((80, 64), abs=16)
    key("T")
    assert layer.data[80, 48] == layer.data[80, 80]
    before = layer.data.copy()
    key("C")
    assert len(layer.metadata["corrections"]) == 2
    key("Z", CONTROL)
    assert len(layer.metadata["corrections"]) == 1
    assert np.array_equal(layer.data, before)
    assert "Doubt 2 of 40" in widget.shell.message.value
    assert len(viewer.layers["doubt"].data) == 2
    click("Show doubts")
    assert len(viewer.layers["doubts"].data) > 50


@pytest.mark.parametrize("shape", [(256, 1280), (3, 256, 256)])
def test_stored_labels_are_corrected_reviewed_and_slid_like_others(
    viewer, widget, run, key, drag, settle, answer, monkeypatch, tmp_path, shape
):
    monkeypatch.setattr(limits, "LARGE", 100_000)
    image = np.tile(make_walls()[0], np.r_[shape[:-2], 1, shape[-1] // 256].astype(int))
    viewer.add_image(image, axis_labels="tyx"[-len(shape) :])
    viewer.dims.set_current_step(0, 0)
    answer(tmp_path / "a.ome.zarr")
    layer = run()

    def is_merged():
        labels = np.asarray(layer.data[0]).reshape(-1, shape[-1])
        return labels[48, 16] == labels[48, 48]

    key("J"), drag((48, 16), (48, 30), (48, 50))
    assert is_merged()
    key("Z", CONTROL)
    assert not is_merged()
    key("Z", CONTROL | Qt.KeyboardModifier.ShiftModifier)
    widget.form.boxes["granularity"].value = 0.1
    settle(widget)
    assert (widget.output.layer, is_merged()) == (layer, True)
    key("N")
    assert "Doubt 1 of" in widget.shell.message.value
