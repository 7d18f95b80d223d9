"""The tensors between operators, which a run fuses away unless they are among its outputs.

So that programs pay only for what they read, such a tensor is computed when it is first asked for,
by repeating the last run on a clone of the model.
"""

from collections.abc import Sequence

from plait.model import Model
from plait.signature import Signature
from plait.tensor import STORED_DTYPES, Array

# How their names begin, in lower case: as builtins or in ONNX, and as Flex operators.
_RANDOM_OPERATORS = ("random", "multinomial", "bernoulli", "flexrandom", "flexmultinomial")


def signature_of(model: Model, subgraph: int) -> Signature | None:
    """The one that runs the subgraph. Any others would have shapes and buffers of their own."""
    signatures = (model, *model.signatures.values())
    return next((signature for signature in signatures if signature.subgraph == subgraph), None)


def computed_tensors(model: Model, subgraph: int) -> list[int]:
    """The results of the subgraph's operators, but for those that numpy has no type for."""
    tensors = model.tensors(subgraph)
    results = (index for operator in model.operators(subgraph) for index in operator.outputs)
    return [index for index in results if tensors[index].type_name in STORED_DTYPES]


def is_random(model: Model) -> bool:
    subgraphs = map(model.operators, range(model.subgraph_count))
    names = (operator.name.lower() for operators in subgraphs for operator in operators)
    return any(name.startswith(_RANDOM_OPERATORS) for name in names)


def replay(
    model: Model, subgraph: int, inputs: tuple[Array, ...], wanted: Sequence[int]
) -> dict[int, Array]:
    """The wanted tensors of a run on `inputs`, from the state that the model began with."""
    signature = signature_of(model.clone(), subgraph)
    assert signature
    signature.choose_outputs(wanted)
    return dict(zip(wanted, signature.run(inputs, resize=True), strict=True))
