"""The one way in which onnxruntime is loaded: with its telemetry off."""

import os
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from .arrays import Array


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


def new_session(graph: bytes, tensors: Mapping[str, Array]) -> Any:
    """``tensors`` are those that the graph names as external."""
    onnxruntime = load_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the threads are ours, one to a block
    options.enable_mem_pattern = (
        False  # nearly each block has a new shape, and would be planned anew
    )
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in tensors.values()]
    if values:
        options.add_external_initializers(list(tensors), values)
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
