import re
import subprocess
import sys
from pathlib import Path

import pytest

import napari_epartition as ep
from napari_epartition.cli.main import main, parser
from napari_epartition.settings.options import OPTIONS

ROOT = Path(__file__).parents[1]
PAGES = {
    path.name: path.read_text("utf-8") for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
}


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize(
    "page", sorted(name for name, text in PAGES.items() if blocks(text, "python"))
)
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore:Port 8787")
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.platform", "linux")
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert main(["demo", "--out", "results"]) == 0
    monkeypatch.undo()
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(PAGES[page], "python")), {"__name__": "__main__"})


def test_the_readmes_example_runs_in_a_fresh_interpreter():
    code = blocks(PAGES["README.md"], "python")[0] + "print(result.labels.max())"
    assert int(subprocess.check_output([sys.executable, "-c", code])) > 100


def test_the_settings_example_is_read(tmp_path):
    (tmp_path / "s.toml").write_text(blocks(PAGES["settings.md"], "toml")[0], "utf-8")
    assert ep.Settings.load(tmp_path / "s.toml").channel == ("DAPI",)


def test_every_setting_flag_and_public_name_is_documented():
    assert [name for name in OPTIONS if f"`{name}`" not in PAGES["settings.md"]] == []
    assert [name for name in ep.__all__ if name not in PAGES["api.md"]] == []
    flags = set(vars(parser().parse_args(["segment", "a", "--out", "b"]))) - {
        *OPTIONS,
        "inputs",
        "command",
        "version",
    }
    assert [
        flag for flag in flags if f"`--{flag.replace('_', '-')}" not in PAGES["command-line.md"]
    ] == []


def test_the_manifest_is_valid():
    from npe2 import PluginManifest

    manifest = PluginManifest.from_distribution("napari-epartition")
    manifest.validate_imports()
    assert [widget.display_name for widget in manifest.contributions.widgets] == [
        "Segment",
        "Measure",
        "Folder",
    ]
