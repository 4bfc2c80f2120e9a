"""What the widgets know and decide, without a window."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from napari_epartition import samples
from napari_epartition.corrections.differences import drawings
from napari_epartition.images.image import Image
from napari_epartition.planning.request import Request
from napari_epartition.results import editing
from napari_epartition.results.doubting import Doubt
from napari_epartition.results.making import run, solved_again
from napari_epartition.settings.options import Settings
from napari_epartition.store.stack import Stack
from napari_epartition.widget.state.form import FormState
from napari_epartition.widget.state.gestures import Tools, traced
from napari_epartition.widget.state.history import History
from napari_epartition.widget.state.review import Review
from scenes import count, is_connected, make_walls


@pytest.fixture(scope="module")
def walls():
    return run(Request.of(Image(make_walls()[0]), Settings()))


@pytest.fixture(scope="module", params=[samples.nuclei, samples.tissue])
def small(request):
    return run(Request.of(Image(request.param((72, 72), 20)[0]), Settings()))


def test_what_is_about_one_image_stays_with_it_and_the_rest_holds_for_the_next():
    form = FormState({}, image="first")
    for name, entry in {"spacing": "0.5", "channel": "1", "granularity": 0.3, "grow": "2"}.items():
        form.enter(name, entry, ["first's other channel"])
    form.use_as("seeds", "points")
    form.image = "first's other channel"
    assert (form.value("spacing"), form.value("channel")) == ((0.5, 0.5), None)
    form.image = "second"
    assert (form.guides, form.value("spacing")) == ({}, None)
    assert (form.keywords()["granularity"], form.keywords()["grow"]) == (0.3, 2)
    form.image = "first"
    assert form.guides == {"seeds": "points"}


def test_lengths_do_not_carry_over_to_another_unit():
    form = FormState({}, unit="nm")
    form.enter("min_size", "5")
    form.forget_lengths_unless_in("nm")
    assert form.value("min_size") == 5
    form.forget_lengths_unless_in("µm")
    assert form.value("min_size") is None


def test_options_in_use_are_named():
    form = FormState({})
    for name, entry in {"grow": "3", "drop_edge": True, "superpixels": False, "tile": ""}.items():
        form.enter(name, entry)
    in_use = form.in_use(["grow", "drop_edge", "superpixels", "tile", "solver"])
    assert in_use == ["grow by 3", "drop at edge", "don't use superpixels"]


def test_history():
    history = History("a")
    history.push("b")
    history.push("c")
    assert (history.go_to(2), history.current) == (["b", "c"], "a")
    assert (history.go_to(1), history.current) == (["b"], "b")
    history.push("d")
    assert (history.go_to(2), history.current) == (["b", "d"], "a")


def test_the_review_counts_and_goes_back_to_an_answer_that_was_undone():
    doubts = [Doubt((k, 0), (k, 1)) for k in range(50)]
    review = Review()
    review.extend(doubts)
    for corrections in range(3):
        review.advance()
        review.note_answer(corrections)
    assert review.progress == "3 of 40"
    assert not review.go_back(3)
    assert review.go_back(1)
    assert review.current == doubts[1]
    review.extend(doubts)
    assert review.progress == "2 of 50"


def stroke(*points):
    return traced([np.array(point) for point in points])


def test_two_clicks_or_one_line_split(walls):
    tools = Tools("split")
    assert tools.correction_for(stroke((16, 8)), [0, 1], walls) is None
    for points in ([(16, 24)], [(4, 16), (28, 16)]):
        split = tools.correction_for(stroke(*points), [0, 1], walls)
        labels = editing.corrected(walls, split).levels[0]
        assert labels[16, 8] != labels[16, 24]


def test_an_outline_replaces_what_lies_under_it(walls):
    line = stroke((35, 35), (35, 100), (60, 100), (60, 35))
    drawn = editing.corrected(walls, Tools("draw").correction_for(line, [0, 1], walls))
    labels = drawn.levels[0]
    expected = np.zeros(labels.shape, bool)
    expected[35:61, 35:101] = True
    assert np.array_equal(labels == labels[48, 48], expected)
    assert count(labels) == drawn.reports[0].count == 63
    assert labels.all()
    assert is_connected(labels)


dabs = st.tuples(st.integers(0, 70), st.integers(0, 70), st.integers(1, 30), st.integers(0, 20))


@given(st.lists(dabs, min_size=1, max_size=6))
def test_any_painting_becomes_corrections_that_repeat_it(small, painted):
    shown = Stack(small.levels[0].copy(), "YX")
    current = small
    for y, x, side, label in painted:
        shown.data[y : y + side, x : x + side] = label
        current = editing.replayed(current, drawings(current.labels, shown))
        assert np.array_equal(current.levels[0], shown.data)
    assert current.reports[0].count == count(shown.data)
    assert np.array_equal(solved_again(small, 0, current.corrections).levels[0], shown.data)
