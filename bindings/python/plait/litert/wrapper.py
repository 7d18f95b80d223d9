"""`Interpreter._interpreter`: the calls of LiteRT's C++ wrapper, which some tools reach for."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from plait.tensor import Array

if TYPE_CHECKING:
    from plait.litert.interpreter import Interpreter


class Wrapper:
    def __init__(self, owner: "Interpreter") -> None:
        self._owner = owner

    def AllocateTensors(self, subgraph_index: int = -1) -> None:
        self._owner._subgraph(max(subgraph_index, 0)).allocate_tensors()

    def Invoke(self, subgraph_index: int = 0) -> None:
        self._owner._subgraph(subgraph_index).invoke()

    def ResetVariableTensors(self) -> None:
        self._owner.reset_all_variables()

    def ResizeInputTensor(
        self, i: int, value: ArrayLike, strict: bool, subgraph_index: int = 0
    ) -> None:
        self._owner._subgraph(subgraph_index).resize_tensor_input(i, value, strict)

    def SetTensor(self, i: int, value: ArrayLike, subgraph_index: int = 0) -> None:
        self._owner._subgraph(subgraph_index).set_tensor(i, value)

    def GetTensor(self, tensor_index: int, subgraph_index: int = 0) -> Array:
        return self._owner.get_tensor(tensor_index, subgraph_index)

    def tensor(self, base_object: object, tensor_index: int, subgraph_index: int = 0) -> Array:
        return self._owner._subgraph(subgraph_index).tensor(tensor_index)()

    def InputIndices(self) -> Array:
        return np.array(list(self._owner._input_at), np.int32)

    def OutputIndices(self) -> Array:
        return np.array(self._owner._own_outputs, np.int32)

    def GetSignatureDefs(self) -> dict[str, dict[str, dict[str, int]]]:
        return self._owner._get_full_signature_list()

    def GetSubgraphIndexFromSignature(self, key: str) -> int:
        if key not in self._owner.model.signatures:
            raise ValueError(f"No matching signature for {key!r}")
        return self._owner.model.signatures[key].subgraph

    def NumSubgraphs(self) -> int:
        return self._owner.num_subgraphs()

    def NumTensors(self, subgraph_index: int = 0) -> int:
        return len(self._owner.model.tensors(subgraph_index))

    def NumNodes(self) -> int:
        return len(self._owner._operators)

    def NodeName(self, i: int) -> str:
        return self._owner._operator(i).name

    def NodeInputs(self, i: int) -> Array:
        return np.array(self._owner._operator(i).inputs, np.int32)

    def NodeOutputs(self, i: int) -> Array:
        return np.array(self._owner._operator(i).outputs, np.int32)

    def TensorName(self, i: int, subgraph_index: int = 0) -> Any:
        return self._owner._get_tensor_details(i, subgraph_index)["name"]

    def TensorType(self, i: int, subgraph_index: int = 0) -> Any:
        return self._owner._get_tensor_details(i, subgraph_index)["dtype"]

    def TensorSize(self, i: int, subgraph_index: int = 0) -> Any:
        return self._owner._get_tensor_details(i, subgraph_index)["shape"]

    def TensorSizeSignature(self, i: int, subgraph_index: int = 0) -> Any:
        return self._owner._get_tensor_details(i, subgraph_index)["shape_signature"]

    def TensorQuantization(self, i: int, subgraph_index: int = 0) -> Any:
        return self._owner._get_tensor_details(i, subgraph_index)["quantization"]

    def TensorQuantizationParameters(self, i: int, subgraph_index: int = 0) -> Any:
        details = self._owner._get_tensor_details(i, subgraph_index)
        return tuple(details["quantization_parameters"].values())

    def TensorSparsityParameters(self, i: int, subgraph_index: int = 0) -> Any:
        return self._owner._get_tensor_details(i, subgraph_index)["sparsity_parameters"]
