"""The one way in which onnxruntime is loaded: with its telemetry off."""

import os
from types import ModuleType


def load_onnxruntime() -> ModuleType:
    # Read once, on import. Without it a device id is stored, and events are sent to Microsoft.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime
    except ImportError as error:
        raise ImportError(
            f"onnxruntime could not be loaded ({error}). On Windows that happens once PyQt5 has "
            "been imported: install napari with PyQt6 or PySide6 instead."
        ) from error
    # If other code imported it first, this still keeps our own sessions out of its events.
    onnxruntime.disable_telemetry_events()
    return onnxruntime
