"""plait and LiteRT behind one call: a model's bytes and several runs' inputs give their outputs.

PLAIT_BACKENDS and the rest apply as usual.
"""

from pathlib import Path

from ai_edge_litert.interpreter import Interpreter, OpResolverType

import plait

ROOT = Path(__file__).resolve().parents[2]


def run_plait(content, runs):
    """Runs one model on each list of inputs in turn. In place of a list, None resets it."""
    model, results = plait.Model(content), []
    for inputs in runs:
        if inputs is None:
            model.reset()
        else:
            results.append(model.run(tuple(inputs)))
    return results


def litert_interpreter(content, kernels=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES):
    interpreter = Interpreter(model_content=content, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    return interpreter


def run_litert(interpreter, runs):
    results = []
    for inputs in runs:
        for details, array in zip(interpreter.get_input_details(), inputs, strict=True):
            interpreter.set_tensor(details["index"], array)
        interpreter.invoke()
        results.append(
            [interpreter.get_tensor(d["index"]) for d in interpreter.get_output_details()]
        )
    return results
