"""Exports the language models: python -m bench.chat.export FOLDER [NAME ...].

FOLDER/NAME receives a .litertlm and a .gguf file for each form, what they come from, and a
conversation as transformers holds it. A file that exists is kept.
"""

import argparse
import json
import shutil
from pathlib import Path

from bench.chat.models import CACHE_TOKENS, FORMS, NAMES, PREFILL_TOKENS
from bench.chat.to_gguf import write_gguf

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTIONS = ("What is the capital of France?", "Write a short poem about it, in French. 🥐")
ANSWER_TOKENS = 32
QWEN3_SHAPE = {
    "vocab_size": 151936,
    "hidden_size": 1024,
    "intermediate_size": 3072,
    "num_hidden_layers": 28,
    "num_attention_heads": 16,
    "num_key_value_heads": 8,
    "head_dim": 128,
    "tie_word_embeddings": True,
}


def make_checkpoint(name: str, target: Path) -> None:
    """qwen3 has the shape of Qwen3-0.6B, with seeded weights and SmolLM2's tokenizer."""
    from huggingface_hub import snapshot_download

    published = snapshot_download(SMOLLM2, allow_patterns=["*.json", "model.safetensors"])
    if name == "smollm2":
        target.symlink_to(published)
        return

    import torch
    import transformers

    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(published)
    config = transformers.Qwen3Config(**QWEN3_SHAPE, eos_token_id=tokenizer.eos_token_id)
    transformers.Qwen3ForCausalLM(config).save_pretrained(target)
    tokenizer.save_pretrained(target)


def export_fp32(checkpoint: Path, parts: Path) -> None:
    from litert_torch.generative.export_hf import export

    export.export(
        str(checkpoint),
        str(parts),
        prefill_lengths=[PREFILL_TOKENS],
        cache_length=CACHE_TOKENS,
        quantization_recipe="none",
        keep_temporary_files=True,
    )


def quantise(parts: Path, recipe: str, target: Path) -> None:
    """What the exporter does when given a recipe, without converting the model again."""
    import litert_lm_builder
    from litert_torch.generative.export_hf.core import export_lib

    graph = export_lib.quantize_model(str(parts / "model.tflite"), recipe)
    builder = litert_lm_builder.LitertLmFileBuilder()
    builder.add_llm_metadata(str(parts / "llm_metadata.pb"))
    if (executor := parts / "executor_metadata.pb").exists():
        builder.add_executor_metadata(str(executor))
    builder.add_hf_tokenizer(str(parts / "tokenizer.json"))
    builder.add_tflite_model(graph, litert_lm_builder.TfLiteModelType.PREFILL_DECODE)
    with target.open("wb") as file:
        builder.build(file)
    Path(graph).unlink()


def write_expected(checkpoint: Path, target: Path) -> None:
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint)
    model = transformers.AutoModelForCausalLM.from_pretrained(checkpoint, dtype=torch.float32)
    messages, turns = [], []
    for question in QUESTIONS:
        messages.append({"role": "user", "content": question})
        inputs = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt"
        )
        prompt = inputs["input_ids"][0].tolist()
        text = model.generate(**inputs, do_sample=False, max_new_tokens=ANSWER_TOKENS)
        tokens = text[0, len(prompt) :].tolist()
        answer = tokenizer.decode(tokens, skip_special_tokens=True)
        messages.append({"role": "assistant", "content": answer})
        turns.append({"question": question, "prompt": prompt, "tokens": tokens, "answer": answer})
    target.write_text(json.dumps(turns))


def export(name: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    checkpoint, parts = folder / "checkpoint", folder / "parts"
    if not checkpoint.exists():
        make_checkpoint(name, checkpoint)
    if not (fp32 := folder / "fp32.litertlm").exists():
        export_fp32(checkpoint, parts)
        shutil.move(parts / "model.litertlm", fp32)
    for form, recipes in FORMS.items():
        if not (target := folder / f"{form}.litertlm").exists():
            quantise(parts, recipes.litert, target)
        if not (target := folder / f"{form}.gguf").exists():
            write_gguf(checkpoint, recipes.gguf, target)
    if not (expected := folder / "expected.json").exists():
        write_expected(checkpoint, expected)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=NAMES)
    arguments = parser.parse_args()
    for name in arguments.names:
        export(name, arguments.folder / name)


if __name__ == "__main__":
    main()
