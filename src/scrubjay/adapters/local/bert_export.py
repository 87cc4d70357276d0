"""Writes a BERT's published weights as an ONNX graph with 8-bit weights, for one unpadded text a run."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

CONFIG_FILE, WEIGHTS_FILE = "config.json", "model.safetensors"

_FUSED = "com.microsoft"
# Full bytes overflow the 16-bit sums that onnxruntime uses on x86 processors without VNNI.
_LARGEST_WEIGHT = 63
_LARGEST_IN_A_QUANTISED_EXPORT = 64


def export(source: Path, target: Path) -> None:
    """The output is a classifier's logits, or else a vector for each token."""
    weights = {name.removeprefix("bert."): array for name, array in load_file(source / WEIGHTS_FILE).items()}
    graph = _Graph(weights, json.loads((source / CONFIG_FILE).read_bytes()), _LARGEST_WEIGHT)
    onnx.save(graph.model(), target)


def fuse(source: Path, config: dict[str, Any], target: Path) -> None:
    """Rewrites a quantised export of PyTorch's, with the same matrices, in a fraction of its operations."""
    graph = onnx.load(source).graph
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}

    def floats(name: str) -> NDArray[np.float32]:
        stem = name.removesuffix("_quantized")
        values: NDArray[np.float32] = stored[name].astype(np.float32) - stored[f"{stem}_zero_point"]
        values *= stored[f"{stem}_scale"]
        return values

    tables = (name for name in stored if name.endswith(".weight_quantized"))
    weights = stored | {name.removesuffix("_quantized"): floats(name) for name in tables}
    for node in graph.node:
        if node.op_type == "MatMulInteger":  # Its matrix is only numbered, and the node has the layer's path.
            weights[".".join([*node.name.split("/")[1:-1], "weight"])] = floats(node.input[1]).T
    onnx.save(_Graph(weights, config, _LARGEST_IN_A_QUANTISED_EXPORT).model(), target)


class _Graph:
    def __init__(self, weights: dict[str, NDArray[np.float32]], config: dict[str, Any], largest: int) -> None:
        self._weights, self._config, self._largest = weights, config, largest
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def model(self) -> onnx.ModelProto:
        hidden = self._embeddings()
        for number in range(self._config["num_hidden_layers"]):
            hidden = self._layer(hidden, f"encoder.layer.{number}")
        if "classifier.weight" in self._weights:
            first = self._op("Gather", hidden, np.array(0), axis=1)
            hidden = self._dense(self._op("Tanh", self._dense(first, "pooler.dense")), "classifier")
        inputs = [
            helper.make_tensor_value_info(n, TensorProto.INT64, [1, "n"]) for n in ("input_ids", "token_type_ids")
        ]
        output = helper.make_tensor_value_info(hidden, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "bert", inputs, [output], self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=8)

    def _embeddings(self) -> str:
        table, scales = _quantised(self._weights["embeddings.word_embeddings.weight"], 127)
        words = self._op("Cast", self._op("Gather", table, "input_ids"), to=TensorProto.FLOAT)
        words = self._op("Mul", words, self._op("Gather", scales[:, np.newaxis], "input_ids"))
        length = self._op("Shape", "input_ids", start=1)
        places = self._op("Slice", self._weights["embeddings.position_embeddings.weight"], np.array([0]), length)
        types = self._op("Gather", self._weights["embeddings.token_type_embeddings.weight"], "token_type_ids")
        return self._normalised(self._op("Add", words, places), types, "embeddings")

    def _layer(self, hidden: str, name: str) -> str:
        attended = self._dense(self._attention(hidden, f"{name}.attention.self"), f"{name}.attention.output.dense")
        hidden = self._normalised(attended, hidden, f"{name}.attention.output")
        widened = self._op("Gelu", self._dense(hidden, f"{name}.intermediate.dense"), domain=_FUSED)
        return self._normalised(self._dense(widened, f"{name}.output.dense"), hidden, f"{name}.output")

    def _attention(self, hidden: str, name: str) -> str:
        joined, bias = (
            np.concatenate([self._weights[f"{name}.{view}.{part}"] for view in ("query", "key", "value")])
            for part in ("weight", "bias")
        )
        matrix, scales = _quantised(joined, self._largest)
        value = self._op("DynamicQuantizeLinear", hidden)
        self._nodes[-1].output.extend([scale := f"{value}-scale", zero := f"{value}-zero"])
        heads = self._config["num_attention_heads"]
        return self._op("QAttention", value, matrix.T, bias, scale, scales, "", zero, domain=_FUSED, num_heads=heads)

    def _dense(self, value: str, name: str) -> str:
        matrix, scales = _quantised(self._weights[f"{name}.weight"], self._largest)
        bias = self._weights[f"{name}.bias"]
        return self._op("DynamicQuantizeMatMul", value, matrix.T, scales, "", bias, domain=_FUSED)

    def _normalised(self, value: str, skipped: str, name: str) -> str:
        gain, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        epsilon = self._config["layer_norm_eps"]
        return self._op("LayerNormalization", self._op("Add", value, skipped), gain, bias, epsilon=epsilon)

    def _op(self, kind: str, *operands: str | NDArray[Any], **attributes: Any) -> str:
        names = [operand if isinstance(operand, str) else self._constant(operand) for operand in operands]
        self._nodes.append(helper.make_node(kind, names, [f"v{len(self._nodes)}"], **attributes))
        return str(self._nodes[-1].output[0])

    def _constant(self, array: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(array, f"c{len(self._constants)}"))
        return self._constants[-1].name


def _quantised(matrix: NDArray[np.float32], largest: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """With a scale for each row."""
    scales = np.maximum(np.abs(matrix).max(axis=1), np.float32(1e-8)) / np.float32(largest)
    return np.rint(matrix / scales[:, np.newaxis]).astype(np.int8), scales
