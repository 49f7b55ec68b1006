"""Collects the nodes and constants of a graph, and names the tensors between them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
import onnx
from onnx import helper, numpy_helper

from hornbeam._types import Array, ColumnName
from hornbeam.runtime import VERSION

DOUBLE, STRING = onnx.TensorProto.DOUBLE, onnx.TensorProto.STRING
# No category's code is this large.
CODE_LIMIT = 2.0**31
OUTPUT = "prediction"

# Left unset, these would follow whichever release of onnx is installed.
_IR_VERSION, _OPSETS = 10, {"": 21, "ai.onnx.ml": 5}
_ML_OPERATORS = ("LabelEncoder", "TreeEnsemble")
_MOST_BYTES = 2**31 - 1

# The name of a tensor, or a constant.
Operand = str | float | Array
Shape = Sequence[int | str]


class ExportError(ValueError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"cannot export to ONNX: {cause}")


def require_room(size: int) -> None:
    if size > _MOST_BYTES:
        raise ExportError("the graph would pass the 2 GiB that a file can hold")


class Graph:
    """An ONNX graph that is being built."""

    def __init__(self, input_names: Collection[str], columns: Sequence[ColumnName]) -> None:
        self._columns, self._prefix = columns, "t"
        while any(name.startswith(self._prefix) for name in input_names):
            self._prefix += "_"
        self._tensor_count = 0
        self._inputs: list[onnx.ValueInfoProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._category_keys: dict[tuple[str, int], str] = {}

    def add_input(self, name: str, element: int, width: int | str) -> None:
        self._inputs.append(helper.make_tensor_value_info(name, element, ["n", width]))

    def apply(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        """Adds a node, and names its result. An attribute that is an array becomes a tensor."""
        names = [each if isinstance(each, str) else self._constant(each) for each in operands]
        results = [self._new_name() for _ in range(2 if operator == "TopK" else 1)]
        values: dict[str, Any] = {
            key: numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value
            for key, value in attributes.items()
        }
        domain = "ai.onnx.ml" if operator in _ML_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, names, results, domain=domain, **values))
        return results[0]

    def translate(self, tensor: str, keys: Array, values: Array, default: float) -> str:
        """Replaces each key by its value, and anything else by the default."""
        if not len(keys):  # the operator needs at least one
            keys = np.full(1, "" if keys.dtype == object else 0, keys.dtype)
            values = np.array([default], values.dtype)
        return self.apply(
            "LabelEncoder",
            tensor,
            keys_tensor=keys,
            values_tensor=values,
            default_tensor=np.array([default], values.dtype),
        )

    def join(self, matrices: Sequence[str]) -> str:
        """Puts the matrices side by side."""
        return matrices[0] if len(matrices) == 1 else self.apply("Concat", *matrices, axis=1)

    def take(self, matrix: str, columns: Sequence[int] | Array) -> str:
        return self.apply("Gather", matrix, np.array(columns, np.int64), axis=1)

    def cast(self, tensor: str, dtype: type[np.generic]) -> str:
        return self.apply("Cast", tensor, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def round_to_float32(self, tensor: str) -> str:
        return self.cast(self.cast(tensor, np.float32), np.float64)

    def category_keys(self, columns: str, position: int) -> str:
        """Turns a column of codes into integers: a code plus 1, or 0 if it is missing."""
        if (columns, position) not in self._category_keys:
            apply, codes = self.apply, self.take(columns, [position])
            bounds = apply("GreaterOrEqual", codes, 0.0), apply("Less", codes, CODE_LIMIT)
            known = self.cast(apply("Where", apply("And", *bounds), codes, -1.0), np.int64)
            self._category_keys[columns, position] = apply("Add", known, 1)
        return self._category_keys[columns, position]

    def refuse(self, position: int, problem: str) -> NoReturn:
        """Gives up the export, because of one of the model's columns."""
        raise ExportError(f"column {self._columns[position]!r} {problem}")

    def serialize(self, result: str, shape: Shape, metadata: Mapping[str, str]) -> bytes:
        nodes = [*self._nodes, helper.make_node("Identity", [result], [OUTPUT])]
        sizes = [node.ByteSize() for node in nodes] + [each.ByteSize() for each in self._constants]
        require_room(sum(sizes))
        output = helper.make_tensor_value_info(OUTPUT, DOUBLE, shape)
        model = helper.make_model(
            helper.make_graph(nodes, "hornbeam", self._inputs, [output], self._constants),
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
            producer_name="hornbeam",
            producer_version=VERSION,
        )
        helper.set_model_props(model, dict(metadata))
        return bytes(model.SerializeToString())

    def _constant(self, value: float | Array) -> str:
        """Adds a constant. A Python float is a double, and an int has 64 bits."""
        name = self._new_name()
        array = np.asarray(value, np.int64 if isinstance(value, int) else None)
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def _new_name(self) -> str:
        self._tensor_count += 1
        return f"{self._prefix}{self._tensor_count}"
