"""Write the networks as int8 ONNX graphs, and read them back to train on.

The graphs are built by hand because the stock quantizer picks activation scales at run time,
from the whole batch, which lets a text's neighbours move its score. Here the scales are fixed
from a sample. Weights keep to 7 bits, since CPUs without VNNI overflow on the full 8.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from unbarb_classifier.models.windows import equal_length_batches
from unbarb_classifier.training.cascade.network import Gate, Layer, Reader, Verdict

_CONTRIB = "com.microsoft"
_WEIGHT_LIMIT = 64
_TOKENS = helper.make_tensor_value_info("tokens", onnx.TensorProto.INT32, ["rows", "length"])
_STATES = helper.make_tensor_value_info("states", onnx.TensorProto.FLOAT, ["rows", "length", None])

Ranges = dict[nn.Module, tuple[float, float]]


def export_reader(reader: Reader, sample: Sequence[Sequence[int]], paths: Sequence[Path]) -> None:
    """Write each part of `reader`, with scales that fit the token sequences in `sample`."""
    ranges = _input_ranges(reader.cpu().eval(), sample)
    for (layers, verdict), path in zip(reader.parts(), paths, strict=True):
        graph, x = _Graph(reader, ranges), "states"
        if path == paths[0]:
            places = graph.slice(graph.constant(reader.places), 0, graph.length(), axis=0)
            x = graph.add_and_norm(graph.embed(reader.words), places, reader.norm)
        for layer in layers:
            attended = graph.linear(graph.attend(x, layer), layer.mix)
            x = graph.add_and_norm(attended, x, layer.mix_norm)
            widened = graph.node("Gelu", graph.linear(x, layer.up), domain=_CONTRIB)
            x = graph.add_and_norm(graph.linear(widened, layer.down), x, layer.down_norm)
        outputs = [graph.verdict(x, verdict)] + ([] if path == paths[-1] else [x])
        graph.save(_TOKENS if path == paths[0] else _STATES, outputs, path)


def export_gate(gate: Gate, sample: Sequence[Sequence[int]], path: Path) -> None:
    """Write `gate`, with scales that fit the token sequences in `sample`."""
    graph = _Graph(gate, _input_ranges(gate.cpu(), sample))
    padding = graph.constant(np.array([0, 0, 0, 0, gate.SPAN - 1, 0]))
    x = graph.node("Pad", graph.embed(gate.words), padding)
    shifted = [graph.slice(x, i, i + 1 - gate.SPAN or 2**31, axis=1) for i in range(gate.SPAN)]
    x = graph.node("Relu", graph.linear(graph.node("Concat", *shifted, axis=2), gate.convolve))
    graph.save(_TOKENS, [graph.verdict(x, gate.verdict)], path)


def import_reader(paths: Sequence[Path]) -> Reader:
    """The reader as exported, rounding included."""
    state: dict[str, Tensor] = {}
    exits = []
    for path in paths:
        state |= _read_weights(path)
        exits.append(sum(name.endswith("qkv.bias") for name in state))
    return Reader.from_state(state, exits)


def import_gate(path: Path) -> Gate:
    """The gate as exported, rounding included."""
    return Gate.from_state(_read_weights(path))


def _read_weights(path: Path) -> dict[str, Tensor]:
    found = {
        c.name: torch.tensor(numpy_helper.to_array(c)) for c in onnx.load(path).graph.initializer
    }
    state = {name: value for name, value in found.items() if ":" not in name}
    for name, value in state.items():
        if (scales := found.get(f"{name}:scales")) is not None:
            state[name] = value * scales if name == "words.weight" else (value * scales).T
    return state


@torch.no_grad()
def _input_ranges(network: Reader | Gate, sample: Sequence[Sequence[int]]) -> Ranges:
    """What each linear layer is fed: the extremes of a batch, at the 90th percentile of batches."""
    seen: dict[nn.Module, list[tuple[float, float]]] = {}

    def note(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        seen.setdefault(layer, []).append((-inputs[0].min().item(), inputs[0].max().item()))

    linears = [module for module in network.modules() if isinstance(module, nn.Linear)]
    hooks = [linear.register_forward_pre_hook(note) for linear in linears]
    for rows in equal_length_batches(sample, 512):
        tokens = torch.tensor([sample[row] for row in rows])
        network(tokens, torch.ones_like(tokens).bool())
    for hook in hooks:
        hook.remove()
    reach = {layer: np.percentile(extremes, 90, axis=0) for layer, extremes in seen.items()}
    return {layer: (-max(below, 0.0), above) for layer, (below, above) in reach.items()}


class _Graph:
    """Collects nodes; each method returns the name of its output."""

    def __init__(self, network: Reader | Gate, ranges: Ranges) -> None:
        self._ranges = ranges
        self._names = {id(parameter): name for name, parameter in network.named_parameters()}
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, value: Any, name: str = "") -> str:
        """A parameter keeps its name; any other name has a colon in it."""
        name = name or self._names.get(id(value), f":{len(self._constants)}")
        array = value.detach().numpy() if isinstance(value, Tensor) else np.asarray(value)
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def length(self) -> str:
        return self.node("Shape", "tokens", start=1)

    def slice(self, x: str, start: int, end: int | str, axis: int) -> str:
        stop = end if isinstance(end, str) else self.constant([end])
        return self.node("Slice", x, self.constant([start]), stop, self.constant([axis]))

    def embed(self, words: nn.Embedding) -> str:
        table, scales = _quantize(words.weight, 127)
        vectors = self.node("Gather", self.constant(table, "words.weight"), "tokens")
        return self.node(
            "Mul",
            self.node("Cast", vectors, to=onnx.TensorProto.FLOAT),
            self.node("Gather", self.constant(scales[:, None], "words.weight:scales"), "tokens"),
        )

    def add_and_norm(self, x: str, residual: str, norm: nn.LayerNorm) -> str:
        gain, shift = self.constant(norm.weight), self.constant(norm.bias)
        return self.node(
            "LayerNormalization", self.node("Add", x, residual), gain, shift, epsilon=norm.eps
        )

    def linear(self, x: str, layer: nn.Linear) -> str:
        x, scale, zero, weight, weight_scales, bias = self._operands(x, layer)
        inputs = (x, weight, scale, weight_scales, zero, "", bias)
        return self.node("MatMulIntegerToFloat", *inputs, domain=_CONTRIB)

    def attend(self, x: str, layer: Layer) -> str:
        x, scale, zero, weight, weight_scales, bias = self._operands(x, layer.qkv)
        inputs = (x, weight, bias, scale, weight_scales, "", zero)
        return self.node("QAttention", *inputs, domain=_CONTRIB, num_heads=layer.heads)

    def verdict(self, x: str, verdict: Verdict) -> str:
        pooled = [self.node(pool, x, axes=[1]) for pool in ("ReduceMax", "ReduceMean")]
        x = self.linear(self.node("Concat", *pooled, axis=2), verdict.hidden)
        # The head is in floats, but not by MatMul, whose rounding depends on the number of rows.
        layer = verdict.head
        products = self.node(
            "Mul", self.node("Gelu", x, domain=_CONTRIB), self.constant(layer.weight)
        )
        sums = self.node("ReduceSum", products, self.constant([2]), keepdims=0)
        return self.node("Add", sums, self.constant(layer.bias))

    def save(self, given: onnx.ValueInfoProto, outputs: list[str], path: Path) -> None:
        results = [helper.make_tensor_value_info(o, onnx.TensorProto.FLOAT, None) for o in outputs]
        graph = helper.make_graph(self._nodes, path.stem, [given], results, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)

    def _operands(self, x: str, layer: nn.Linear) -> tuple[str, ...]:
        low, high = self._ranges[layer]
        step = (high - low) / 255
        scale, zero = self.constant(np.float32(step)), self.constant(np.uint8(round(-low / step)))
        weight, weight_scales = _quantize(layer.weight, _WEIGHT_LIMIT)
        name = self._names[id(layer.weight)]
        constants = (
            self.constant(weight.T.contiguous(), name),
            self.constant(weight_scales, f"{name}:scales"),
            self.constant(layer.bias),
        )
        return (self.node("QuantizeLinear", x, scale, zero), scale, zero, *constants)


def _quantize(rows: Tensor, limit: int) -> tuple[Tensor, Tensor]:
    scales = rows.detach().abs().amax(dim=1).clamp(min=1e-8) / limit
    return (rows.detach() / scales[:, None]).round().to(torch.int8), scales
