"""Each private name of napari that `widget/private.py` relies on. A failure says which broke."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from napari.components import ViewerModel
from napari.layers import Labels
from napari.utils._proxies import PublicOnlyProxy

from napari_epartition.widget import private


def test_the_proxy_has___wrapped__():
    viewer = ViewerModel()
    assert private.plain_viewer(PublicOnlyProxy(viewer)) is viewer


def test_labels_have__undo_history__redo_history_and__reset_history():
    layer = Labels(np.zeros((9, 9), np.int32))
    layer.paint((4, 4), 1)
    private.add_undo_step(layer)
    layer.undo()
    assert (private.undone_steps(layer), layer.data.max()) == (1, 1)
    layer.undo()
    assert (private.undone_steps(layer), layer.data.max()) == (2, 0)
    private.forget_steps(layer)
    assert not private.has_steps(layer)
    layer.redo()
    assert (private.undone_steps(layer), layer.data.max()) == (0, 0)


def test__zero_preserving_modulo_inner_loop_is_all_that_napari_compiles():
    code = """
import numpy as np
from napari.layers import Labels
from napari.utils.colormaps._accelerated_cmap import _zero_preserving_modulo_inner_loop as loop
from napari_epartition.widget.colouring import label_colours
from napari_epartition.widget.private import compile_display
compile_display()
compile_display(many_colours=True)
before = len(loop.signatures)
layer = Labels(np.ones((9, 9), np.int32))
layer.get_color(1)
layer.colormap = label_colours(np.arange(1, 300), np.ones((299, 4)))
print(before, len(loop.signatures))
"""
    assert subprocess.check_output([sys.executable, "-c", code]).split() == [b"4", b"4"]


def test_no_other_module_uses_one():
    pattern = r"(layer|viewer|window|dims)\._\w|from napari\S*(\._| import _)"
    paths = Path(private.__file__).parent.rglob("*.py")
    users = [path.name for path in paths if re.search(pattern, path.read_text("utf-8"))]
    assert users == ["private.py"]
