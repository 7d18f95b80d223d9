"""Exports the PyTorch networks: python -m bench.zoo.from_torch FOLDER [NAME ...].

litert-torch converts each, and ai-edge-quantizer makes the other forms of that file.
"""

from pathlib import Path

import litert_torch
import torch
from ai_edge_litert.interpreter import Interpreter
from ai_edge_quantizer import quantizer, recipe

from bench.zoo.folders import export_all, save_inputs, saved_inputs
from bench.zoo.torch_networks import NETWORKS, build

RECIPES = {
    "dynamic": recipe.dynamic_wi8_afp32,
    "int8": recipe.static_wi8_ai8,
    "16x8": recipe.static_wi8_ai16,
}


def quantise(source: Path, form: str, target: Path) -> None:
    job = quantizer.Quantizer(str(source), RECIPES[form]())
    ranges = None
    if job.need_calibration:
        [(key, signature)] = Interpreter(str(source)).get_signature_list().items()
        sample = dict(zip(signature["inputs"], saved_inputs(source.parent), strict=True))
        ranges = job.calibrate({key: [sample]})
    job.quantize(ranges).export_model(str(target))


def export(name: str, form: str, target: Path) -> None:
    if form != "float":
        quantise(target.with_stem("float"), form, target)
        return
    with torch.no_grad():
        network = build(name)
        save_inputs(target.parent, [tensor.numpy() for tensor in network.inputs])
        litert_torch.convert(network.module, network.inputs).export(str(target))


if __name__ == "__main__":
    export_all(list(NETWORKS), export)
