from types import SimpleNamespace

import numpy as np
import pytest
from napari._app_model import get_app_model
from qtpy.QtCore import QEvent, QPointF, Qt
from qtpy.QtGui import QMouseEvent
from qtpy.QtWidgets import QApplication, QFileDialog, QPushButton

from napari_epartition.widget.private import camera_of
from napari_epartition.widget.segment import Segment

LEFT = Qt.MouseButton.LeftButton
NONE = Qt.KeyboardModifier.NoModifier


@pytest.fixture
def viewer(make_napari_viewer):
    return make_napari_viewer(show=True)


@pytest.fixture
def settle(qtbot):
    def wait(widget):
        runners = (widget.runner, widget.warmer, widget.tables.runner)
        qtbot.waitUntil(
            lambda: not (any(r.busy for r in runners) or widget.tables.timer.isActive()),
            timeout=120_000,
        )

    return wait


@pytest.fixture
def widget(viewer, settle):
    """Opened as a user does, from Layers > Segment."""
    from npe2 import PluginManager

    plugins = PluginManager.instance()
    if "napari-epartition" not in plugins:
        plugins.register("napari-epartition")
    app = get_app_model()
    (entry,) = (
        item
        for item in app.menus.get_menu("napari/layers/segment")
        if "epartition" in item.command.id
    )
    app.commands.execute_command(entry.command.id).result()
    (made,) = (w for w in viewer.window.dock_widgets.values() if isinstance(w, Segment))
    yield made
    settle(made)


@pytest.fixture
def run(widget, settle):
    def press_run():
        widget.run_button.native.click()
        settle(widget)
        return widget.output and widget.output.layer

    return press_run


@pytest.fixture
def remove(viewer):
    def remove_layer(layer):
        # With Mesa's software GL, napari can crash when it draws after a layer has been removed.
        viewer.window._qt_window.hide()
        viewer.layers.remove(layer)

    return remove_layer


@pytest.fixture
def answer(monkeypatch):
    """Give the answers to the file dialogs to come."""
    paths = []
    for name in ("getSaveFileName", "getOpenFileName"):
        monkeypatch.setattr(QFileDialog, name, lambda *_: (str(paths.pop(0)), ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(paths.pop(0)))
    return lambda *given: paths.extend(given)


@pytest.fixture
def click(widget, settle):
    def press(text):
        (button,) = (b for b in widget.native.findChildren(QPushButton) if b.text() == text)
        button.click()
        settle(widget)

    return press


@pytest.fixture
def key(viewer, qtbot, widget, settle):
    def press(letter, modifier=NONE):
        qtbot.keyClick(
            viewer.window._qt_viewer.canvas.native, getattr(Qt.Key, f"Key_{letter}"), modifier
        )
        settle(widget)

    return press


@pytest.fixture
def drag(viewer, qtbot):
    def through(*points):
        canvas = viewer.window._qt_viewer.canvas
        viewer.screenshot(flash=False)
        size = np.array([canvas.native.height(), canvas.native.width()])
        for kind, point in [
            ("MouseButtonPress", points[0]),
            *(("MouseMove", p) for p in points[1:]),
            ("MouseButtonRelease", points[-1]),
        ]:
            y, x = (np.array(point) - camera_of(viewer).center[-2:]) * camera_of(
                viewer
            ).zoom + size / 2
            button, held = (
                (Qt.MouseButton.NoButton, LEFT)
                if kind == "MouseMove"
                else (LEFT, LEFT if "Press" in kind else Qt.MouseButton.NoButton)
            )
            QApplication.sendEvent(
                canvas.native,
                QMouseEvent(
                    getattr(QEvent.Type, kind), QPointF(x, y), QPointF(x, y), button, held, NONE
                ),
            )
            qtbot.wait(30)

    return through


@pytest.fixture
def folder_widget(viewer, widget, settle, qtbot):
    """The Folder widget, with ``press(text)``, which waits for all that a button starts."""
    _, folder = viewer.window.add_plugin_dock_widget("napari-epartition", "Folder")

    def wait():
        runners = (folder.runner, folder.form.previewer, folder.writer)
        qtbot.waitUntil(
            lambda: not (any(one.busy for one in runners) or folder.timer.isActive()),
            timeout=60_000,
        )
        settle(widget)

    def press(text):
        (button,) = (one for one in folder.native.findChildren(QPushButton) if one.text() == text)
        button.click()
        wait()

    def run(images, results):
        folder.form.images.value = images
        folder.form.results.value = results
        wait()
        press("Run the folder")

    yield SimpleNamespace(widget=folder, wait=wait, press=press, run=run)
    wait()


@pytest.fixture
def open_with_ours(viewer, widget, monkeypatch):
    """As a user does, from the File menu. Gives the new layers."""

    def open_file(*paths):
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (list(map(str, paths)), ""))
        before = len(viewer.layers)
        app = get_app_model()
        menu = app.menus.get_menu("napari/file/io_utilities")
        (entry,) = (item for item in menu if "epartition" in item.command.id)
        app.commands.execute_command(entry.command.id).result()
        return viewer.layers[before:]

    return open_file
