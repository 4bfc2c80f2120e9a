"""All use of names that are private in napari, or differ between its versions.

``tests/widget/test_private.py`` checks each.
"""

from typing import Any

from numba import types


def plain_viewer(viewer: Any) -> Any:
    """Plugins get a proxy, which wraps each layer anew, so that layers cannot be told apart."""
    return getattr(viewer, "__wrapped__", viewer)


def camera_of(viewer: Any) -> Any:
    """napari 0.9 moved it into the scene."""
    return getattr(viewer, "scene", viewer).camera


def add_undo_step(layer: Any) -> None:
    """A step that holds no pixels, so that Ctrl-Z goes through ours and napari's in one order."""
    layer._redo_history.clear()
    layer._undo_history.append([])


def undone_steps(layer: Any) -> int:
    return len(layer._redo_history)


def has_steps(layer: Any) -> bool:
    return bool(layer._undo_history or layer._redo_history)


def forget_steps(layer: Any) -> None:
    layer._reset_history()


def compile_display(*, many_colours: bool = False) -> None:
    """napari compiles a kernel when it first shows 32-bit labels, which stalls the window for a
    second. It is only compiled here: to run a parallel kernel off the window's thread is unsafe.
    With over 255 colours, as when they show a measurement, it compiles another.
    """
    from napari.utils.colormaps import _accelerated_cmap

    loop: Any = getattr(_accelerated_cmap, "_zero_preserving_modulo_inner_loop", None)
    if hasattr(loop, "compile"):  # not if napari has found a faster library than numba
        for ndim in (1, 2):
            labels = types.Array(types.int32, ndim, "C")
            colours = types.Array(types.uint16 if many_colours else types.uint8, ndim, "C")
            loop.compile((labels, types.int64, types.int64, colours))
