"""The detector's weights by name, as its graph takes them: most layers in 8-bit integers."""

from collections.abc import Mapping

import numpy as np

from ..runtime.arrays import Array

type Tensors = Mapping[str, Array]

# CPUs without VNNI add pairs of products in 16 bits. 2 * 255 * 64 is the most that cannot saturate.
LARGEST_WEIGHT = 64
LARGEST_BIAS = 2**30


def as_floats(tensors: Tensors) -> dict[str, Array]:
    """Each layer's ``.weight`` and ``.bias``."""
    floats = {}
    for name, values in tensors.items():
        if name.endswith((".weight", ".bias")):
            floats[name] = values
        elif name.endswith(".weight_quantized"):
            layer = name.removesuffix(".weight_quantized")
            scales = tensors[f"{layer}.weight_scale"]
            floats[f"{layer}.weight"] = values * scales.reshape(-1, 1, 1, 1)
            bias = tensors[f"{layer}.bias_quantized"] * tensors[f"{layer}.bias_quantized_scale"]
            floats[f"{layer}.bias"] = bias.astype(np.float32)
    return floats


def with_floats(tensors: Tensors, floats: Tensors) -> dict[str, Array]:
    """With other weights for some layers. The ranges of the activations stay as they are."""
    changed = dict(tensors)
    for name, weight in floats.items():
        if name in tensors:
            changed[name] = weight
        elif name.endswith(".weight"):
            layer = name.removesuffix(".weight")
            changed |= _quantised(tensors, layer, weight, floats[f"{layer}.bias"])
    return changed


def _quantised(before: Tensors, layer: str, weight: Array, bias: Array) -> dict[str, Array]:
    old_scales = before[f"{layer}.weight_scale"]
    input_scale = before[f"{layer}.bias_quantized_scale"][0] / old_scales[0]
    # The old steps are kept where they suffice, so that weights that hardly moved stay the same.
    needed = np.maximum(
        np.abs(weight).max((1, 2, 3)) / (LARGEST_WEIGHT + 0.49),
        np.abs(bias) / input_scale / LARGEST_BIAS,
    )
    scales = np.maximum(old_scales, needed).astype(np.float32)
    bias_scales = input_scale * scales
    return {
        f"{layer}.weight_scale": scales,
        f"{layer}.weight_quantized": np.rint(weight / scales.reshape(-1, 1, 1, 1)).astype(np.int8),
        f"{layer}.bias_quantized_scale": bias_scales,
        f"{layer}.bias_quantized": np.rint(bias / bias_scales).astype(np.int32),
    }
