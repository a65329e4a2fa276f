"""Rewrites a transformer's matrix products to run on 8-bit integers.

ONNX Runtime's own dynamic quantizer takes one scale for a whole batch, which makes a frame's
vector depend on the frames beside it. Here each token has its own scale.
"""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from vindex.models import compiled

# Processors without VNNI add pairs of products in 16 bits, which 8-bit weights would overflow.
_WEIGHT_LEVELS = 63
# A channel that is small in the few examples may be large for other inputs, and would swamp the
# rest if it were scaled up. So each channel's peak counts as at least this quantile of all peaks.
_QUIET_CHANNELS, _QUIET_NEURONS = 0.5, 0.97

Inputs = dict[str, NDArray[Any]]


def quantize(model: onnx.ModelProto, examples: list[Inputs]) -> None:
    """In place. `examples` show which channels have large values; the weights absorb that scale."""
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer if len(tensor.dims) == 2}
    products = [n for n in graph.node if n.op_type == "MatMul" and n.input[1] in weights]
    del products[-1:]  # The final projection is cheap, and its errors reach the output whole.
    peaks = _channel_peaks(model, sorted({node.input[0] for node in products}), examples)

    def constant(name: str, value: object) -> str:
        graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    zero = constant("int8.zero", np.uint8(128))
    step = constant("int8.step", np.float32(1 / 127))
    last_axis = constant("int8.last_axis", np.array([-1], np.int64))
    floor = constant("int8.floor", np.float32(1e-12))
    outputs, shares, nodes = {node.output[0] for node in products}, {}, []
    for node in graph.node:
        if node.output[0] not in outputs:
            nodes.append(node)
            continue
        (x, name), y = node.input, node.output[0]
        weight = numpy_helper.to_array(weights[name])
        if x not in shares:  # SmoothQuant (Xiao et al., 2023): split each channel's range evenly.
            is_sparse = weight.shape[0] > weight.shape[1]  # the neurons of an MLP
            least = np.quantile(peaks[x], _QUIET_NEURONS if is_sparse else _QUIET_CHANNELS)
            ranges = peaks[x].clip(max(float(least), 1e-3))
            shares[x] = np.sqrt(ranges / (np.abs(weight).max(axis=1) + 1e-6))
            nodes += [
                helper.make_node("Mul", [x, constant(f"{x}.gain", 1 / shares[x])], [f"{x}.even"]),
                helper.make_node("Abs", [f"{x}.even"], [f"{x}.size"]),
                helper.make_node("ReduceMax", [f"{x}.size", last_axis], [f"{x}.max"]),
                helper.make_node("Max", [f"{x}.max", floor], [f"{x}.peak"]),
                helper.make_node("Div", [f"{x}.even", f"{x}.peak"], [f"{x}.unit"]),
                helper.make_node("QuantizeLinear", [f"{x}.unit", step, zero], [f"{x}.int"]),
            ]
        weight = weight * shares[x][:, None]
        scale = np.abs(weight).max(axis=0).clip(1e-12) / _WEIGHT_LEVELS
        integers = constant(f"{y}.weight", np.round(weight / scale).astype(np.int8))
        inputs = [f"{x}.int", integers, step, constant(f"{y}.scale", scale), zero]
        nodes += [
            helper.make_node(
                "MatMulIntegerToFloat", inputs, [f"{y}.unit_product"], domain="com.microsoft"
            ),
            helper.make_node("Mul", [f"{y}.unit_product", f"{x}.peak"], [y]),
        ]
    del graph.node[:]
    graph.node.extend(nodes)
    used = {name for node in nodes for name in node.input}
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name not in used:
            del graph.initializer[index]
    if all(opset.domain != "com.microsoft" for opset in model.opset_import):
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))


def _channel_peaks(
    model: onnx.ModelProto, names: list[str], examples: list[Inputs]
) -> dict[str, NDArray[np.float32]]:
    outputs = model.graph.output
    outputs.extend(helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, None) for n in names)
    session = compiled.session(model.SerializeToString(), threads=1, prepack=False)
    del outputs[len(outputs) - len(names) :]
    peaks = [
        [
            np.abs(value).reshape(-1, value.shape[-1]).max(axis=0)
            for value in session.run(names, example)
        ]
        for example in examples
    ]
    return {name: np.max(values, axis=0) for name, *values in zip(names, *peaks, strict=True)}
