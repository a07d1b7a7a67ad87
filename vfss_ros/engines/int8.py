"""Rewriting a converted network's large linear layers to multiply in 8-bit integers."""

import functools
from typing import Any

import numpy as np

from vfss_ros.engines.quiet_openvino import openvino

_LEAST_WEIGHTS = 100_000
"""A smaller layer would spend more on rounding its input than it saves."""
_LARGEST_WEIGHT = 63
"""AVX2 adds pairs of products in 16 bits, which an eighth bit could overflow."""
_ZERO, _PEAK = 128, 127
"""The code of 0, and the steps from there to a peak. Signed codes are slower to compile."""

ops = openvino.opset13


def quantise(model: openvino.Model) -> None:
    """Change `model` in place. Each token is scaled as it runs, so nothing needs calibrating."""
    rounded = functools.cache(_round_tokens)  # Queries, keys and values share their input.
    for layer in model.get_ordered_ops():
        if layer.get_type_name() != "MatMul" or not layer.get_transpose_b():
            continue
        tokens, weights = layer.input_values()
        if weights.node.get_type_name() == "Constant" and weights.node.data.size >= _LEAST_WEIGHTS:
            codes, peaks = rounded(tokens)
            product = _multiply(codes, weights.node.data)
            product = ops.reshape(product, list(layer.shape), special_zero=False)
            layer.output(0).replace(ops.multiply(product, peaks).output(0))
    model.validate_nodes_and_infer_types()


def _round_tokens(tokens: Any) -> tuple[Any, Any]:
    """Return `(1, channels, 1, tokens)` codes from 0 to 255, and each token's peak."""
    # Two reductions read the tokens in place, where `abs` would write a copy of them.
    high, low = (end(tokens, [-1], keep_dims=True) for end in (ops.reduce_max, ops.reduce_min))
    peaks = ops.maximum(ops.maximum(high, ops.negative(low)), np.float32(1e-4))
    limits = np.array([-_ZERO / _PEAK, 1, 0, 255], np.float32)
    codes = ops.fake_quantize(ops.divide(tokens, peaks), *limits, levels=256)
    row = ops.reshape(codes, [1, 1, -1, tokens.shape[-1]], special_zero=False)
    return ops.transpose(row, [0, 3, 1, 2]), peaks


def _multiply(codes: Any, weights: Any) -> Any:
    """Apply `(outputs, channels)` weights as a convolution: AVX2 has no quick integer MatMul."""
    steps = np.abs(weights).max(1, keepdims=True).clip(1e-12) / _LARGEST_WEIGHT
    whole = np.round(weights / steps).astype(np.int8)
    kernel = ops.convert(whole[..., None, None], "f32")
    kernel = ops.multiply(kernel, steps[..., None, None] / _PEAK)
    product = ops.convolution(codes, kernel, [1, 1], [0, 0], [0, 0], [1, 1])
    offsets = -_ZERO / _PEAK * (whole * steps).sum(1).reshape(1, -1, 1, 1)
    return ops.transpose(ops.add(product, offsets), [0, 2, 3, 1])
