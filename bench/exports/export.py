"""Exports the models: python -m bench.exports.export FOLDER [NAME ...].

Each becomes FOLDER/NAME/FORM.tflite or .circle. A network's inputs and PyTorch's output lie beside
it, and the decoder's vocabulary. A file that exists is kept.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import torch

from bench.exports.networks import NETWORKS, Network

DECODER = "smollm2"
PREFILL_TOKENS = 64
CACHE_TOKENS = 1280  # The converter's default.
CIRCLE = ("resnet18", "minilm")
RECIPES = {
    "int8": "dynamic_wi8_afp32",
    "int4": "dynamic_wi4_afp32",
    "int4_block32": "dynamic_wi4b32_afp32",
    "int8_weights": "weight_only_wi8_afp32",
}
FORMS = {DECODER: tuple(RECIPES), "minilm": ("int8", "int4_block32")}


def export_decoder(target: Path) -> None:
    from huggingface_hub import snapshot_download
    from litert_torch.generative.examples.smollm import smollm
    from litert_torch.generative.utilities import converter, export_config

    checkpoint = snapshot_download(
        "HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=["*.json", "*.safetensors"]
    )
    vocabulary = json.loads(Path(checkpoint, "vocab.json").read_text(encoding="utf-8"))
    lines = "".join(f"{token}\n" for token in sorted(vocabulary, key=vocabulary.get))
    target.with_name("vocabulary.txt").write_text(lines, encoding="utf-8")
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        converter.convert_to_tflite(
            smollm.build_model_v2(checkpoint, mask_cache_size=CACHE_TOKENS),
            output_path=folder,
            output_name_prefix=DECODER,
            prefill_seq_len=PREFILL_TOKENS,
            kv_cache_max_len=CACHE_TOKENS,
            quantize="none",
            export_config=export_config.ExportConfig(),
        )
        next(Path(folder).glob("*.tflite")).rename(target)


def export_network(network: Network, target: Path) -> None:
    import litert_torch

    for index, tensor in enumerate(network.inputs):
        np.save(target.with_name(f"input_{index}.npy"), tensor.numpy())
    np.save(target.with_name("pytorch.npy"), network.module.eval()(*network.inputs).numpy())
    litert_torch.convert(network.module, network.inputs).export(str(target))


def export_circle(network: Network, target: Path) -> None:
    import tico

    tico.convert(network.module.eval(), network.inputs).save(str(target))


def quantise(source: Path, recipe_name: str, target: Path) -> None:
    from ai_edge_quantizer import quantizer, recipe

    job = quantizer.Quantizer(str(source), getattr(recipe, recipe_name)())
    job.quantize().export_model(str(target))


def export(name: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    fp32 = folder / "fp32.tflite"
    if not fp32.exists() and name == DECODER:
        export_decoder(fp32)
    elif not fp32.exists():
        export_network(NETWORKS[name](), fp32)
    for form in FORMS.get(name, ("int8",)):
        if not (target := folder / f"{form}.tflite").exists():
            quantise(fp32, RECIPES[form], target)
    if name in CIRCLE and not (target := folder / "fp32.circle").exists():
        export_circle(NETWORKS[name](), target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=[DECODER, *NETWORKS])
    arguments = parser.parse_args()
    with torch.no_grad():
        for name in arguments.names:
            export(name, arguments.folder / name)


if __name__ == "__main__":
    main()
