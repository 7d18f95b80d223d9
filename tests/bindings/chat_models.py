"""Tiny .litertlm files, packed by the format's own builder, whose answers follow a script."""

import io
import itertools
from pathlib import Path

import litert_lm_builder
import numpy as np
import sentencepiece
import tokenizers
from ai_edge_litert import schema_py_generated as schema
from litert_lm_builder.runtime.proto.llm_metadata_pb2 import LlmMetadata

from tests.bindings.models import Op, Type, _file, _node, _signature, _tensor

MARKERS = ("<|system|>", "<|user|>", "<|assistant|>", "<|end|>", "<|start|>")
ASSISTANT, END, START = 258, 259, 260
VOCABULARY = 400
TEMPLATE = """{% for message in messages %}
<|{{ message.role }}|>{{ message.content }}{{ eos_token }}{% endfor %}
{% if add_generation_prompt %}<|assistant|>{% endif %}"""


def decoder(script, capacity):
    """In the list `script`, each token is far the likeliest after the one before."""
    table = np.zeros((VOCABULARY, VOCABULARY), np.float32)
    for token, following in itertools.pairwise(script):
        table[token, following] = 10
    tensors = [_tensor(name, Type.INT32) for name in ("tokens", "input_pos")]
    tensors += [_tensor(name, shape=(1, capacity)) for name in ("cache", "new_cache")]
    tensors += [_tensor("table", shape=table.shape, buffer=2), _tensor("y", shape=(1, VOCABULARY))]
    nodes = [_node(Op.GATHER, [4, 0], [5], "Gather"), _node(Op.NEG, [2], [3])]
    inputs = {"tokens": 0, "input_pos": 1, "kv_cache_k_0": 2}
    signature = _signature("decode", 0, inputs, {"kv_cache_k_0": 3, "logits": 5})
    return _file([schema.SubGraphT(tensors, [0, 1, 2], [3, 5], nodes)], [signature], [table])


def byte_tokenizer():
    """A token is a byte's value, and the markers follow."""
    vocabulary = {f"<0x{byte:02X}>": byte for byte in range(256)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, [], byte_fallback=True))
    tokenizer.decoder = tokenizers.decoders.ByteFallback()
    tokenizer.add_special_tokens(list(MARKERS))
    return tokenizer.to_str()


def sentence_pieces():
    """It knows the words "one", "two" and "three", and spells others in letters or bytes."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["one two three"]),
        model_writer=model,
        model_type="bpe",
        vocab_size=283,
        hard_vocab_limit=False,
        byte_fallback=True,
        user_defined_symbols=["<turn>", "<model>"],
        minloglevel=2,
    )
    return model.getvalue()


def usual_metadata(template=TEMPLATE, **fields):
    stops = [{"token_ids": {"ids": [END]}}]
    return LlmMetadata(**{"jinja_prompt_template": template, "stop_tokens": stops} | fields)


def saying(answer):
    """The script for an answer in which no byte comes twice."""
    return [ASSISTANT, *(answer.encode() if isinstance(answer, str) else answer), END]


def write_model(folder, script, metadata=None, capacity=64, pieces=None):
    folder = Path(folder)
    metadata = usual_metadata() if metadata is None else metadata
    builder = litert_lm_builder.LitertLmFileBuilder()

    def part(name, content):
        (folder / name).write_bytes(content)
        return str(folder / name)

    builder.add_llm_metadata(part("metadata.pb", metadata.SerializeToString()))
    if pieces:
        builder.add_sentencepiece_tokenizer(part("tokenizer.model", pieces))
    else:
        builder.add_hf_tokenizer(part("tokenizer.json", byte_tokenizer().encode()))
    graph = part("decoder.tflite", decoder(script, capacity))
    builder.add_tflite_model(graph, litert_lm_builder.TfLiteModelType.PREFILL_DECODE)
    with (folder / "model.litertlm").open("wb") as file:
        builder.build(file)
    return folder / "model.litertlm"
