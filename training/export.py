"""Write a checkpoint as the ONNX file that the plugin runs, in 8-bit integers."""

import copy
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from napari_epartition.runtime.onnx import load_onnxruntime

from .network import Detector, split_survey

OUTPUTS = ("maps", "content", "octaves", "whole_cells", "too_small", "too_large")
# These stay in float, or the outputs would get plateaus.
LAST_LAYERS = ("/detector/maps/Conv", "/detector/survey/survey.1/Conv")


class NamedOutputs(nn.Module):
    """The detector with batch norm folded in, and its survey as probabilities."""

    def __init__(self, detector: Detector) -> None:
        super().__init__()
        self.detector = copy.deepcopy(detector).cpu().eval()
        for part in list(self.detector.modules()):
            if isinstance(part, nn.Sequential) and isinstance(part[-1], nn.BatchNorm2d | nn.ReLU):
                part[0] = fuse_conv_bn_eval(part[0], part[1])
                part[1] = nn.Identity()

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        maps, channels = self.detector(image)
        survey = split_survey(channels)
        return (
            maps,
            survey.content.softmax(1),
            survey.octaves,
            survey.whole_cells.sigmoid(),
            survey.too_small.sigmoid(),
            survey.too_large.sigmoid(),
        )


def export_float(detector: Detector) -> bytes:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # the newer exporter needs onnxscript
        path = Path(folder, "float.onnx")
        torch.onnx.export(
            NamedOutputs(detector).eval(),
            (torch.zeros(1, 3, 64, 64),),
            path,
            input_names=["image"],
            output_names=list(OUTPUTS),
            dynamic_axes={
                name: {0: "n", 2: f"{name}_y", 3: f"{name}_x"} for name in ("image", *OUTPUTS)
            },
            opset_version=17,
            dynamo=False,
        )
        return path.read_bytes()


def quantised(network: bytes, batches: Iterable[np.ndarray]) -> bytes:
    """With ranges that are calibrated on batches of images.

    Weights get 7 bits: see ``models/weights.py``.
    """
    load_onnxruntime()
    import onnx
    from onnxruntime import quantization

    feeds = ({"image": batch} for batch in batches)

    class Feeder(quantization.CalibrationDataReader):
        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(feeds, None)

    model = onnx.load_from_string(network)
    first_conv = [node.op_type for node in model.graph.node].index("Conv")
    # So does all up to the first layer: in 8 bits, dim objects beside bright ones would vanish.
    first_layers = [node.name for node in model.graph.node[: first_conv + 2]]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "int8.onnx")
        quantization.quantize_static(
            model,
            path,
            Feeder(),
            quant_format=quantization.QuantFormat.QDQ,
            per_channel=True,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
            nodes_to_exclude=[*first_layers, *LAST_LAYERS],
            extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.2},
        )
        return path.read_bytes()


def without_weights(network: bytes) -> tuple[bytes, dict[str, np.ndarray]]:
    """The graph, which then names its tensors as external; and those tensors."""
    import onnx

    model = onnx.load_from_string(network)
    tensors = {}
    for number, tensor in enumerate(model.graph.initializer):
        array = onnx.numpy_helper.to_array(tensor)
        if tensor.name.endswith("zero_point") and array.ndim:  # those of weights are always 0
            continue
        name = tensor.name if tensor.name.startswith("detector.") else f"activation{number}"
        for node in model.graph.node:
            node.input[:] = [name if one == tensor.name else one for one in node.input]
        tensors[name] = array.copy()
        tensor.CopyFrom(onnx.numpy_helper.from_array(array, name))
        onnx.external_data_helper.set_external_data(tensor, "weights")
        tensor.ClearField("raw_data")
    return model.SerializeToString(), tensors
