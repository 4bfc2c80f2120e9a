import errno
import os
import signal
from types import SimpleNamespace

import dask.array as da
import numpy as np
import psutil
import pytest

import napari_epartition as ep
from napari_epartition import samples
from napari_epartition.engine import building, joining
from napari_epartition.planning import limits
from scenes import agreement, count, found, is_fresh, make_discs, make_walls, photograph


@pytest.fixture(autouse=True)
def contracted(monkeypatch):
    """Treat these small images as large ones."""
    monkeypatch.setattr(joining, "CONTRACTED_ABOVE", 0)


@pytest.fixture(scope="module")
def tissue():
    return samples.tissue((333, 415))[0]


@pytest.fixture
def weighed(monkeypatch):
    """The boxes whose graphs have been made."""
    seen = []
    build_block = building.build_block

    def noted(frame, core):
        seen.append(core)
        return build_block(frame, core)

    monkeypatch.setattr(building, "build_block", noted)
    return seen


def test_discs_across_seams_keep_one_id_and_empty_tiles_stay_empty():
    truth = np.tile(make_discs()[1], (2, 2))
    truth[256:][truth[256:] > 0] += 16
    truth[:, 256:] = 0
    labels = ep.segment(photograph(truth > 0), tile=96).labels
    assert found(truth, labels) == labels.max() == 32
    assert found(ep.segment(photograph(truth > 0)).labels, labels, 0.99) == 32


@pytest.mark.parametrize("make", [samples.nuclei, samples.tissue])
@pytest.mark.parametrize(("shape", "tile"), [((333, 415), 83), ((51, 97, 83), 41)])
def test_tiled_is_as_whole(make, shape, tile):
    image = make(shape)[0]
    whole, tiled = ep.segment(image), ep.segment(image, tile=tile)
    assert agreement(whole.labels, tiled.labels) >= 0.98
    assert is_fresh(tiled.labels)
    assert tiled.history[-1][1:3] == pytest.approx(whole.history[-1][1:3], rel=0.03)


@pytest.mark.parametrize("option", ["mask", "superpixels", "grow", "boundaries", "drop_edge"])
def test_options_work_by_tiles(option):
    image, truth = make_discs() if option == "grow" else make_walls()
    y, x = np.indices(image.shape)
    options = {
        "mask": {"mask": np.hypot(y - 128, x - 128) < 100},
        "superpixels": {"superpixels": 1 + y // 8 * 32 + x // 8},
        "grow": {"grow": 20},
        "boundaries": {"content": "boundaries"},
        "drop_edge": {"drop_edge": True},
    }[option]
    whole = ep.segment(image, **options).labels
    assert count(whole) >= count(truth) / 2
    assert agreement(whole, ep.segment(image, tile=75, **options).labels) == 1


def test_a_large_image_is_tiled_by_itself(monkeypatch, tissue, weighed):
    monkeypatch.setattr(limits, "LARGE", 100_000)
    monkeypatch.setitem(limits.BLOCK, 2, 256)
    assert ep.segment(da.from_array(tissue, 100)).labels.max() > 200
    assert len(weighed) == 4


def test_a_store_is_multiscale_calibrated_and_never_replaced(tmp_path):
    image, out = np.stack([np.tile(make_discs()[0], (1, 5))] * 2, -1), tmp_path / "a.ome.zarr"
    options = {"axes": "YXT", "spacing": (0.5, 0.25), "unit": "µm", "size": 10}
    result, whole = ep.segment(image, out=out, **options), ep.segment(image, **options)
    assert np.array_equal(result.labels.compute(), whole.labels)
    assert np.array_equal(result.levels[1].compute(), whole.labels[:, ::2])
    assert np.allclose(result.measure().astype(float), whole.measure().astype(float))
    stored = ep.read(out)
    assert (stored.axes, stored.spacing, stored.unit) == ("TYX", (0.5, 0.25), "µm")
    assert list(tmp_path.iterdir()) == [out]
    with pytest.raises(FileExistsError):
        ep.segment(image, out=out, **options)


def stop_at_joining(event):
    if "Joining" in event.stage:
        raise KeyboardInterrupt


def test_a_stopped_run_resumes_and_redoes_only_tiles_whose_pixels_changed(
    tmp_path, tissue, weighed
):
    image, out = np.tile(tissue, (1, 5)), tmp_path / "a.ome.zarr"
    with pytest.raises(KeyboardInterrupt):
        ep.segment(image, tile=256, out=out, progress=stop_at_joining)
    assert not out.exists()
    weighed.clear()
    image[-1, -1] += 1
    resumed = ep.segment(image, tile=256, out=out).labels.compute()
    assert 0 < len(weighed) <= 4
    assert np.array_equal(resumed, ep.segment(image, tile=256).labels)


def test_a_full_disk_is_a_clear_error(tmp_path, tissue, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np, "savez", full)
    with pytest.raises(OSError, match="The disk is full"):
        ep.segment(tissue, tile=128, out=tmp_path / "a.ome.zarr")
    assert not (tmp_path / "a.ome.zarr").exists()


def test_an_array_far_beyond_memory_is_refused_before_it_is_read():
    def never(_):
        raise AssertionError("it was read")

    huge = da.zeros((2000, 8192, 8192), dtype="uint16", chunks=256).map_blocks(
        never, meta=np.zeros((0, 0, 0), "u2")
    )
    with pytest.raises(MemoryError, match=r"needs about [\d,.]+ GB.*out="):
        ep.segment(huge)


@pytest.mark.filterwarnings("ignore")  # the cluster complains of the worker that it lost
def test_a_cluster_gives_the_same_labels_even_if_a_worker_is_killed(tmp_path, tissue, weighed):
    from distributed import Client

    image = da.from_array(np.tile(tissue, (2, 2)), 200)
    expected = ep.segment(image, tile=128).labels
    weighed.clear()
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        victims = list(client.run(os.getpid).values())[:1]

        def kill_half_way(event):
            if victims and event.stage == "Segmenting tiles" and event.done >= event.total / 4:
                os.kill(victims.pop(), signal.SIGTERM if os.name == "nt" else signal.SIGKILL)

        result = ep.segment(image, tile=128, out=tmp_path / "a.zarr", progress=kill_half_way)
        assert len(result.measure()) == expected.max()
        assert np.array_equal(result.with_granularity(0).labels, expected)
    assert not victims
    assert not weighed  # in this process
    assert np.array_equal(result.labels.compute(), expected)


@pytest.mark.parametrize(
    ("shape", "axes", "free"), [((40, 4096, 4096), "CYX", 2.7e9), ((500, 512, 512), "TYX", 2e9)]
)
def test_many_channels_and_many_frames_count_in_the_memory_check(monkeypatch, shape, axes, free):
    """They were measured to need 2.9 and 2.1 GB."""
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=free))
    with pytest.raises(MemoryError, match=r"needs about [2-4]\.\d GB"):
        ep.segment(np.broadcast_to(np.uint16(0), shape), axes=axes, content="tissue", size=28)
