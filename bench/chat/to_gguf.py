"""Writes a Llama or Qwen3 checkpoint for llama.cpp, without a tokenizer."""

import json
from pathlib import Path

import gguf
import numpy as np
from safetensors.torch import load_file

from bench.chat.models import CACHE_TOKENS

ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "qwen3": gguf.MODEL_ARCH.QWEN3}


def pair_neighbours(weights: np.ndarray, head_size: int) -> np.ndarray:
    """llama.cpp's Llama turns neighbouring values of a head, where Hugging Face's turns halves."""
    halves = weights.reshape(-1, 2, head_size // 2, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)


def write_gguf(checkpoint: Path, kind: str, target: Path) -> None:
    """Every matrix is of that kind, as in the .litertlm file, even the embeddings."""
    config = json.loads((checkpoint / "config.json").read_text())
    family, layers = config["model_type"], config["num_hidden_layers"]
    head_size = config.get("head_dim", config["hidden_size"] // config["num_attention_heads"])
    writer = gguf.GGUFWriter(target, family)
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(CACHE_TOKENS)
    writer.add_block_count(layers)
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_freq_base(config.get("rope_parameters", config)["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    names = gguf.get_tensor_name_map(ARCHITECTURES[family], layers)
    stored = gguf.GGMLQuantizationType[kind]
    for source, tensor in load_file(checkpoint / "model.safetensors").items():
        name, values = names.get_name(source, try_suffixes=[".weight"]), tensor.float().numpy()
        if family == "llama" and name.endswith(("attn_q.weight", "attn_k.weight")):
            values = pair_neighbours(values, head_size)
        if values.ndim == 1:
            writer.add_tensor(name, values)
        else:
            writer.add_tensor(name, gguf.quantize(values, stored), raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
