"""Whatever happens to a results folder, its tables describe its labels, and corrections hold."""

import errno
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import tifffile
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from napari_epartition.batch import reviewing
from napari_epartition.batch.project import Project
from napari_epartition.cli.main import main
from napari_epartition.corrections.correction import Correction
from napari_epartition.results.editing import corrected
from scenes import balls, count, photograph

PLACES = [(24, 24), (24, 72), (72, 24), (72, 72)]
NAMES = st.sampled_from(["a", "b", "c", "d"])
GIVEN = ["--content", "objects", "--size", "24"]


def discs(number, seed):
    return photograph(balls((96, 96), PLACES[:number], 12) > 0, seed)


class Killed(BaseException):
    pass


class Folder(RuleBasedStateMachine):
    @initialize()
    def begin(self):
        self.top = Path(tempfile.mkdtemp())
        self.root = self.top / "0"
        (self.root / "in").mkdir(parents=True)
        self.expected = {}  # for each image, where its regions should be
        self.changes = 0
        self.grow = 0
        self.put("a", 4)
        self.run()

    def teardown(self):
        shutil.rmtree(self.top)

    def segment(self, *flags):
        out = ["--out", str(self.root / "out"), "--grow", str(self.grow)]
        return main(["segment", str(self.root / "in"), *out, *GIVEN, *flags])

    @rule(name=NAMES, number=st.integers(2, 4))
    def put(self, name, number):
        self.changes += 1
        self.needs_overwrite = True
        self.expected[name] = set(PLACES[:number])
        tifffile.imwrite(self.root / f"in/{name}.tif", discs(number, self.changes))
        self.is_current = False

    @precondition(lambda self: len(self.expected) > 1)
    @rule(name=NAMES)
    def delete(self, name):
        (self.root / f"in/{name}.tif").unlink(missing_ok=True)
        self.expected.pop(name, None)
        self.is_current = False

    @precondition(lambda self: self.is_current)
    @rule(name=NAMES, new=NAMES)
    def rename(self, name, new):
        if name in self.expected and new not in self.expected:
            (self.root / f"in/{name}.tif").rename(self.root / f"in/{new}.tif")
            self.expected[new] = self.expected.pop(name)
            self.run()

    @rule()
    def move(self):
        self.changes += 1
        self.root = self.root.rename(self.top / str(self.changes))

    @precondition(lambda self: self.is_current)
    @rule(name=NAMES, by_hand=st.booleans())
    def correct(self, name, by_hand):
        if not self.expected.get(name):
            return
        place = min(self.expected[name])
        self.expected[name].remove(place)
        if by_hand:
            path = self.root / f"out/{name}_labels.tif"
            labels = tifffile.imread(path)
            tifffile.imwrite(path, labels * (labels != labels[place]))
            self.run()
        else:
            project = Project(self.root / "out")
            first = reviewing.open_image(project, name)
            deletion = Correction.at(first.image, "delete", [place])
            reviewing.write_back(project, name, first, corrected(first, deletion))
            self.check()

    @rule(after=st.integers(0, 40), grow=st.integers(0, 1))
    def kill(self, after, grow):
        """Nothing is moved into place any more, as if the process had gone."""
        moves = iter(range(after))
        replace = Path.replace

        def until_killed(path, target):
            if next(moves, None) is None:
                raise Killed
            return replace(path, target)

        self.grow = grow
        with mock.patch.object(Path, "replace", until_killed), suppress(Killed):
            self.segment("--overwrite")
        self.needs_overwrite = True
        self.is_current = False

    @rule()
    def run(self):
        assert self.segment(*["--overwrite"] * self.needs_overwrite) == 0
        self.needs_overwrite = False
        self.is_current = True
        self.check()

    def check(self):
        out = self.root / "out"
        regions = pd.read_csv(out / "regions.csv")
        counts = pd.read_csv(out / "images.csv").set_index("name")["count"].to_dict()
        assert counts == {name: len(places) for name, places in self.expected.items()}
        assert len(list(out.glob("*_labels.tif"))) == len(counts)
        assert len(regions) == sum(counts.values())
        for name, places in self.expected.items():
            labels = tifffile.imread(out / f"{name}_labels.tif")
            assert {place for place in PLACES if labels[place]} == places
            rows = regions[regions["image"] == f"{name}.tif"]
            assert (
                rows["area_pixels"].tolist()
                == np.bincount(labels.ravel())[list(rows["label"])].tolist()
            )
        files = (path for path in out.rglob("*") if path.is_file())
        assert not any(str(self.top).encode() in path.read_bytes() for path in files)


TestFolder = Folder.TestCase
TestFolder.settings = settings(max_examples=20, stateful_step_count=14)


@pytest.fixture
def done(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for name, number in (("a", 4), ("b", 3)):
        tifffile.imwrite(f"in/{name}.tif", discs(number, 0))
    assert segment() == 0


def segment(*flags, inputs="in"):
    return main(["segment", inputs, "--out", "out", *flags])


def snapshot():
    return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


def test_a_run_that_makes_nothing_changes_nothing(done):
    before = snapshot()
    assert segment("--channel", "3", "--overwrite") == 1
    assert snapshot() == before


def test_corrections_go_only_when_they_are_discarded(done):
    project = Project(Path("out"))
    first = reviewing.open_image(project, "a")
    reviewing.write_back(
        project, "a", first, corrected(first, Correction.at(first.image, "delete", PLACES[:1]))
    )
    for flags, regions in (
        (["--overwrite", "--grow", "1"], 6),
        (["--grow", "1", "--discard-corrections"], 7),
    ):
        assert segment(*flags) == 0
        assert len(pd.read_csv("out/regions.csv")) == regions
    assert Path("out/removed/a_discarded.json").exists()


def test_namesakes_from_two_runs_stay_apart(done):
    Path("other").mkdir()
    tifffile.imwrite("other/a.tif", discs(2, 1))
    assert segment(inputs="other") == 0
    counts = pd.read_csv("out/regions.csv")["image"].value_counts().to_dict()
    assert counts == {"a.tif": 4, "b.tif": 3, "other/a.tif": 2}


@pytest.mark.parametrize("record", ["a.image.json", "run.json"])
def test_an_empty_record_is_repaired(done, record):
    Path("out/.epartition", record).write_bytes(b"")
    assert segment() == segment() == 0
    assert pd.read_csv("out/images.csv")["count"].tolist() == [4, 3]


def test_a_full_disk_leaves_an_image_as_it_was(done):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = snapshot()
    with mock.patch.object(Path, "write_bytes", full):
        assert segment("--overwrite", "--grow", "2") == 1
    assert snapshot() == before


def test_labels_that_were_deleted_or_spoilt_are_not_counted_in_silence(done):
    Path("out/a_labels.tif").unlink()
    Path("out/b_labels.tif").write_bytes(b"no image")
    assert segment() == 1
    assert count(tifffile.imread("out/a_labels.tif")) == 4
    assert "Cannot read b_labels.tif" in pd.read_csv("out/images.csv")["error"][1]
    assert segment("--overwrite") == 0
    assert Path("out/removed/b_labels.tif").read_bytes() == b"no image"
