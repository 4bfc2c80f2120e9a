import inspect
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import napari_epartition as ep
from napari_epartition.settings.options import OPTIONS, parse

STORED = Path(__file__).parents[1] / "stored"


def test_a_results_settings_replay_it_also_from_a_windows_editor(discs, tmp_path):
    result = ep.segment(
        np.stack([discs, discs.T]), axes="CYX", channel=1, spacing=(0.3, 0.3), unit="um", grow=1
    )
    result.settings.save(path := tmp_path / "s.toml")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    again = ep.segment(np.stack([discs, discs.T]), settings=path)
    assert again.settings == result.settings
    assert np.array_equal(again.labels, result.labels)
    with pytest.raises(FileExistsError):
        result.settings.save(path)


def test_format_1_is_read_whole():
    assert ep.Settings.load(STORED / "settings-1.toml") == ep.Settings(
        content="tissue",
        size=14,
        granularity=-0.2,
        channel=(0, "GFP"),
        axes="CYX",
        spacing=(0.5, 0.5),
        unit="µm",
        min_size=2,
        max_size=90,
        drop_edge=True,
        grow=1.5,
        one_per_seed=True,
        superpixels=False,
        solver="expansion",
        nuclei="none",
        overrule=["axes"],
        from_image=["spacing"],
    )


@pytest.mark.parametrize(
    ("stored", "stated", "expected"),
    [
        (
            {"size": 14, "spacing": (0.5, 0.5), "unit": "µm"},
            ((250, 250), "nm"),
            (14, (0.25, 0.25), "µm"),
        ),
        ({"size": 28, "unit": "pixel"}, ((0.5, 0.5), "µm"), (14, (0.5, 0.5), "µm")),
        ({"size": 14}, ((0.5, 0.5), "µm"), (14, (0.5, 0.5), "µm")),
        ({"size": 14, "spacing": (0.5, 0.5), "unit": "µm"}, (None, None), (14, (0.5, 0.5), "µm")),
        (
            {"size": 14, "spacing": (0.5, 0.5), "unit": "µm", "from_image": "spacing"},
            (None, None),
            (28, None, "pixel"),
        ),
        (
            {"size": 14, "spacing": (0.5, 0.5), "unit": "µm", "overrule": "spacing"},
            ((9, 9), "nm"),
            (14, (0.5, 0.5), "µm"),
        ),
    ],
)
def test_lengths_carry_over_to_a_file_with_another_calibration(discs, stored, stated, expected):
    fitted = ep.segment(
        ep.Image(discs, "YX", *stated, name="a.tif"), settings=ep.Settings(**stored)
    ).settings
    assert (pytest.approx(fitted.size), fitted.spacing, fitted.unit) == expected


def test_a_new_spacing_keeps_the_unit_and_the_physical_size(discs):
    stored = ep.Settings(size=7, spacing=(0.5, 0.5), unit="µm")
    fitted = ep.segment(discs, settings=stored, spacing=(0.25, 0.25)).settings
    assert (fitted.size, fitted.unit) == (7, "µm")


def test_a_unit_alone_converts(discs, disc_labels):
    image = ep.Image(discs, "YX", (500, 500), "nm")
    assert ep.measure(disc_labels, image, unit="um")["area_um2"][0] == np.sum(disc_labels == 1) / 4
    assert ep.segment(image, unit="um").settings.spacing == (0.5, 0.5)
    assert ep.segment(image, unit="pixel", size=28).settings.size == 14000


def test_a_physical_size_needs_a_pixel_size(discs):
    with pytest.raises(ValueError, match="give its spacing"):
        ep.segment(discs, settings=ep.Settings(size=14, unit="µm"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"granularty = 0.5", "'granularty' is not a setting; did you mean 'granularity'"),
        (b"size = 14,5", "line 1"),
        (b"size = true", "size must be a number"),
        (b"", "empty"),
        (b"format = 4", "format 4"),
        ("size = 3".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, text, cause):
    (tmp_path / "s.toml").write_bytes(text)
    with pytest.raises(ValueError, match=cause):
        ep.Settings.load(tmp_path / "s.toml")


VALUES = [
    "0",
    "-1",
    "0.5",
    "40",
    "1e400",
    "nan",
    "true",
    '""',
    '"auto"',
    '"YX"',
    "[]",
    "[1, 2]",
    '[1, "a"]',
    "[[1], 2]",
    "{a = 1}",
    "2020-01-01",
    "9" * 400,
]


@pytest.mark.parametrize("name", [*OPTIONS, "format"])
def test_any_value_is_kept_or_refused_by_name(tmp_path, name):
    for value in VALUES:
        (path := tmp_path / "s.toml").write_text(f"{name} = {value}")
        try:
            settings = ep.Settings.load(path)
        except ValueError as error:
            assert name in str(error).partition("s.toml")[2]
        else:
            settings.save(path, overwrite=True)
            assert ep.Settings.load(path) == settings


@given(st.integers(0, 300), st.binary(max_size=4))
def test_a_damaged_file_is_read_or_refused(tmp_path, place, junk):
    text = (STORED / "settings-1.toml").read_bytes()
    (path := tmp_path / "s.toml").write_bytes(text[:place] + junk + text[place + 2 :])
    try:
        assert isinstance(ep.Settings.load(path), ep.Settings)
    except ValueError as error:
        assert "s.toml" in str(error)


@pytest.mark.parametrize("version", ["", "format = 1", "format = 2"])
@pytest.mark.parametrize(
    ("scope", "of_calibrated", "of_uncalibrated"),
    [("arrays", 2, None), ("unstated", 2, 0.5), ("all", 0.5, 0.5)],
)
def test_earlier_formats_give_their_spacing_to_the_same_files(
    discs, tmp_path, version, scope, of_calibrated, of_uncalibrated
):
    path = tmp_path / "s.toml"
    path.write_text(f'{version}\nspacing = [0.5, 0.5]\nunit = "um"\nspacing_for = "{scope}"')
    ep.Settings.load(path).save(path, overwrite=True)
    for stated, expected in (((2, 2), of_calibrated), (None, of_uncalibrated)):
        image = ep.Image(discs[:64, :64], "YX", stated, stated and "µm", name="a.tif")
        assert ep.segment(image, settings=path).settings.spacing == (expected and (expected,) * 2)


def test_what_was_read_from_one_file_is_not_given_to_another(discs):
    settings = ep.segment(ep.Image(discs, "YX", (0.5, 0.5), "µm", name="a.tif")).settings
    for _ in range(2):
        assert (
            ep.segment(ep.Image(discs, "YX", name="b.png"), settings=settings).settings.spacing
            is None
        )
        assert not ep.segment(ep.Image(discs, "YX", (0.4, 0.4), "µm"), settings=settings).warnings
        settings = ep.segment(discs, settings=settings).settings
        assert settings.spacing == (0.5, 0.5)


def test_what_overruled_a_file_does_so_again(discs):
    image = ep.Image(discs, "YX", (3, 3), "µm", name="a.tif")
    settings = ep.segment(image, spacing=(0.5, 0.5)).settings
    assert ep.segment(image, settings=settings).settings == settings


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("spacing", "0,65", (0.65, 0.65)),
        ("spacing", "2 0,5 0,5", (2, 0.5, 0.5)),
        ("spacing", "1,3; 1,3", (1.3, 1.3)),
        ("spacing", "1, 3", (1, 3)),
        ("spacing", "2,1,1", (2, 1, 1)),
        ("spacing", "0.5,0.25", (0.5, 0.25)),
        ("spacing", "0.5 x 0.25", (0.5, 0.25)),
        ("size", "7,5", 7.5),
        ("grow", "0,125", 0.125),
    ],
)
def test_decimal_commas(name, text, value):
    assert parse(name, text) == value


@pytest.mark.parametrize(("name", "text"), [("spacing", "1,3"), ("size", "1,500")])
def test_a_comma_with_two_meanings_gets_a_question(name, text):
    with pytest.raises(ValueError, match=f"two ways: type .*{text.replace(',', '.')}"):
        parse(name, text)


def test_each_option_is_a_documented_keyword():
    keywords = inspect.signature(ep.segment).parameters
    assert set(OPTIONS) - set(keywords) <= {"overrule", "from_image"}
    assert [name for name in keywords if name not in ep.segment.__doc__] == ["unknown"]
