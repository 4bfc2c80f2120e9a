import dask.array as da
import numpy as np
import pytest
import tifffile

import napari_epartition as ep
from napari_epartition.cli.main import main
from napari_epartition.planning import limits
from napari_epartition.widget.private import camera_of
from scenes import balls, count, found, make_walls, photograph, same_partition


@pytest.mark.parametrize(
    "where",
    [
        {"scale": (0.5, 0.5), "translate": (100, -40), "units": "µm"},
        {
            "scale": (-2, 2),
            "rotate": 30,
            "shear": [0.1],
            "affine": [[1, 0.1, 5], [0, 1, -7], [0, 0, 1]],
        },
    ],
)
def test_labels_lie_exactly_on_the_image(viewer, run, discs, where):
    image = viewer.add_image(discs, **where)
    for _ in range(2):
        layer = run()
        assert layer.data_to_world((7, 200)) == pytest.approx(image.data_to_world((7, 200)))
        assert layer.units == image.units
        image.translate = (3, 4)


@pytest.mark.parametrize(
    ("axes", "shape"), [("CYX", (256, 256)), ("YXC", (256, 256)), ("TCYX", (3, 2, 256, 256))]
)
def test_the_channel_axis_is_dropped_unless_others_would_slip(
    viewer, widget, run, discs, axes, shape
):
    pair = np.stack([discs, discs // 2], axes.replace("T", "").index("C"))
    scale = [0.5 if axis in "YX" else 1 for axis in axes]
    viewer.add_image(np.stack([pair] * 3) if "T" in axes else pair, scale=scale, rgb=False)
    assert "assumed" in widget.form.boxes["axes"].native.placeholderText()
    widget.form.boxes["axes"].value = axes
    layer = run()
    assert (layer.data.shape, count(layer.data), tuple(layer.scale[-2:])) == (shape, 16, (0.5, 0.5))


@pytest.mark.parametrize(
    "wrap",
    [lambda a: np.dstack([a] * 3), lambda a: da.from_array(a, 64), lambda a: [a, a[::2, ::2]]],
)
def test_rgb_lazy_and_multiscale_layers(viewer, run, discs, wrap):
    grey = (discs // 5).astype(np.uint8)
    viewer.add_image(wrap(grey))
    assert same_partition(run().data, ep.segment(grey).labels)


def test_the_scale_of_a_volume_takes_effect(viewer, run):
    spacing = (2, 0.5, 0.5)
    truth = balls((24, 96, 96), [(14, 24, 24), (34, 24, 24)], 8, np.array(spacing))
    viewer.add_image(image := photograph(truth > 0), scale=spacing, units="µm")
    layer = run()
    assert np.array_equal(layer.data, ep.segment(image, spacing=spacing).labels)
    assert layer.features["volume_um3"].dropna().tolist() == pytest.approx(
        [4 / 3 * np.pi * 8**3] * 2, rel=0.12
    )


def test_split_channels_can_be_picked_and_all_are_measured(viewer, widget, run, discs):
    viewer.add_image(
        np.stack([make_walls(every=64)[0], discs]), channel_axis=0, name=["walls", "dna"]
    )
    viewer.add_image(discs.T, name="unrelated")
    widget.form.boxes["channel"].value = "0, dna"
    assert run().data.all()
    widget.form.boxes["channel"].value = ""
    widget.form.image.value = viewer.layers["dna"]
    layer = run()
    assert count(layer.data) == 16
    assert layer.metadata["settings"].channel == (1,)
    assert len(layer.features.filter(like="intensity_mean").columns) == 2
    assert layer.features[
        ["intensity_mean_walls", "intensity_mean_dna"]
    ].mean().tolist() == pytest.approx([100, 1000], rel=0.03)


def test_other_layers_as_boundary_map_mask_seeds_and_superpixels(viewer, widget, run, click, discs):
    walls, cells = make_walls(every=64)
    viewer.add_image(discs, scale=(2, 2))
    guides = widget.form.guides
    guides["boundary map"].value = viewer.add_image(walls, scale=(2, 2))
    assert found(cells, run().data) == 16
    assert widget.output.layer.features["intensity_mean"].min() > 200
    click("Add superpixels"), click("Add boundary map")
    guides["superpixels"].value = viewer.layers["discs superpixels"]
    guides["mask"].value = viewer.add_shapes([[[-1, -1], [253, 600]]], shape_type="rectangle")
    assert count(run().data) == 8
    guides["seeds"].value = viewer.add_points([[64, 64], [64, 192], [999, 999]])
    widget.form.boxes["one_per_seed"].value = True
    assert run().data[32, [32, 96]].tolist() == [1, 2]
    guides["mask"].value = viewer.add_labels(cells)
    run()
    assert "shape and the position" in widget.shell.message.value


def test_a_movies_features_follow_the_frame_and_a_trial_lies_on_its_own(viewer, widget, run, discs):
    viewer.add_image(np.stack([discs, 2 * discs, 3 * discs]), axis_labels="tyx", scale=(5, 1, 1))
    layer = run()
    assert "not tracks" in widget.summary.value
    assert layer.features["area_pixels"].count() == 16
    for frame in (2, 0):
        viewer.dims.set_current_step(0, frame)
        assert f"frame: {frame}" in layer.get_status((5 * frame, 32, 32), world=True)["coordinates"]
    viewer.dims.set_current_step(0, 1)
    widget.form.extent.value = "this view"
    camera_of(viewer).center, camera_of(viewer).zoom = (160, 160), 6
    viewer.screenshot(flash=False)
    trial = run()
    assert trial.data.shape[0] == 1
    assert 0 < count(trial.data) < 16
    assert trial.get_value((5, 160, 160), world=True) > 0
    assert layer.features["area_pixels"].count() == 16


def test_the_features_follow_edits_by_id(viewer, widget, run, settle, discs):
    viewer.add_image(discs)
    layer = run()
    layer.data_setitem(np.nonzero(layer.data > 2), 0)
    layer.data_setitem(np.nonzero(np.pad(np.ones((3, 5)), 200)), 300)
    layer.data_setitem(np.nonzero(np.pad(np.ones((2, 2)), 220)), 7)
    settle(widget)
    assert layer.features.dropna(subset="area_pixels")["label"].tolist() == [1, 2, 7, 300]
    assert "area_pixels: 15" in layer.get_status((201, 201))["coordinates"]


@pytest.mark.parametrize("reader", ["napari", "napari-epartition"])
def test_saved_settings_replay_everywhere(
    open_with_ours, viewer, widget, run, click, answer, discs, tmp_path, reader, folder_widget
):
    (folder := tmp_path / "in").mkdir()
    pair, path, saved = np.stack([make_walls()[0], discs]), folder / "a.tif", tmp_path / "s.toml"
    tifffile.imwrite(
        path, pair, imagej=True, resolution=(4, 4), metadata={"axes": "CYX", "unit": "um"}
    )
    layers = viewer.open(path) if reader == "napari" else open_with_ours(path)
    layers[0].contrast_limits = (300, 400)
    for name, value in {
        "channel": "1",
        "grow": "1",
        "granularity": 0.2,
        "tile": "128",
    }.items():
        widget.form.boxes[name].value = value
    labels = run().data.copy()
    assert count(labels) == 16
    answer(saved, saved)
    click("Save settings")
    folder_widget.run(folder, tmp_path / "widget")
    assert ep.Settings.load(saved).size == pytest.approx(7, rel=0.2)
    assert (
        main(["segment", str(path), "--out", str(tmp_path / "cli"), "--settings", str(saved)]) == 0
    )
    for out in ("cli", "widget"):
        assert np.array_equal(tifffile.imread(tmp_path / out / "a_labels.tif"), labels)
    assert np.array_equal(ep.segment(pair, settings=saved).labels, labels)
    widget.form.boxes["grow"].value = ""
    click("Load settings")
    assert np.array_equal(run().data, labels)
    (opened,) = open_with_ours(tmp_path / "cli/a_labels.tif")
    assert (type(opened).__name__, tuple(opened.scale), str(opened.units[0])) == (
        "Labels",
        (0.25, 0.25),
        "micrometer",
    )


def test_settings_for_files_know_the_files_channels_and_refuse_other_layers(
    open_with_ours, remove, viewer, widget, run, click, discs, tmp_path
):
    stack = np.stack([[make_walls()[0], discs]] * 2)
    tifffile.imwrite(
        tmp_path / "a.tif",
        stack,
        imagej=True,
        resolution=(3, 3),
        metadata={"axes": "TCYX", "unit": "um"},
    )
    walls, _ = open_with_ours(tmp_path / "a.tif")
    remove(walls)
    labels = run()
    settings = widget.files.settings()
    assert (settings.channel, settings.axes, "spacing" in settings.from_image) == (
        (1,),
        "TCYX",
        True,
    )
    assert np.array_equal(ep.segment(stack, settings=settings).labels, labels.data)
    widget.form.guides["mask"].value = labels
    click("Save settings")
    assert "set the mask to none" in widget.shell.message.value


def test_a_large_image_is_stored_and_shown_lazily(
    open_with_ours, viewer, run, answer, monkeypatch, discs, tmp_path
):
    monkeypatch.setattr(limits, "LARGE", 200_000)
    monkeypatch.setitem(limits.BLOCK, 2, 512)
    viewer.add_image(da.from_array(np.tile(discs, (1, 5))))
    answer(tmp_path / "a_labels.ome.zarr")
    layer = run()
    assert layer.multiscale
    assert layer.features["area_pixels"].count() == count(np.asarray(layer.data[0])) == 80
    assert open_with_ours(tmp_path / "a_labels.ome.zarr/.zattrs")[0].multiscale
