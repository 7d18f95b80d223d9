"""One engine in a process of its own: python -m bench.chat.engines ENGINE FILE THREADS.

For each line of its input, a number of tokens, it reads a prompt of that length and decodes
greedily. It prints the tokens a second of both.
"""

import ctypes
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from bench.chat.models import CACHE_TOKENS, DECODED_TOKENS

Rates = tuple[float, float]
Engine = Callable[[int], Rates]


def random_prompt(length: int) -> list[int]:
    """No two are alike, so that no engine can reuse its cache."""
    return [int(token) for token in np.random.default_rng().integers(100, 40000, length)]


def timed(length: int, first_token: Callable[[], object], step: Callable[[], object]) -> Rates:
    start = time.perf_counter()
    first_token()
    middle = time.perf_counter()
    for _ in range(DECODED_TOKENS):
        step()
    return length / (middle - start), DECODED_TOKENS / (time.perf_counter() - middle)


def on_plait(path: Path, threads: int) -> Engine:
    import plait
    from plait.chat import Generator

    generator = Generator(plait.Model(path, threads=threads, backends="cpu", strict=True))

    def run(length: int) -> Rates:
        step = generator.generate(random_prompt(length)).__next__
        return timed(length, step, step)

    return run


def on_litert_lm(path: Path, threads: int) -> Engine:
    """Its own benchmark, which times itself. Its prompt's length is fixed when it opens."""
    import litert_lm

    opened: dict[int, litert_lm.Benchmark] = {}

    def run(length: int) -> Rates:
        if length not in opened:
            backend = litert_lm.Backend.CPU(thread_count=threads)
            opened[length] = litert_lm.Benchmark(
                str(path), backend, length, DECODED_TOKENS, cache_dir=":nocache"
            ).__enter__()
        result = opened[length].run()
        return result.last_prefill_tokens_per_second, result.last_decode_tokens_per_second

    return run


def on_llama_cpp(path: Path, threads: int) -> Engine:
    """Its C API with its default options, as llama-bench calls it."""
    from llama_cpp import llama_cpp as api

    api.llama_backend_init()
    weights = bytes(path.with_suffix(".gguf"))
    model = api.llama_model_load_from_file(weights, api.llama_model_default_params())
    options = api.llama_context_default_params()
    options.n_ctx, options.n_threads, options.n_threads_batch = CACHE_TOKENS, threads, threads
    context = api.llama_init_from_model(model, options)
    vocabulary = api.llama_vocab_n_tokens(api.llama_model_get_vocab(model))

    def run(length: int) -> Rates:
        api.llama_memory_clear(api.llama_get_memory(context), False)
        pending = random_prompt(length)

        def step() -> None:
            tokens = (ctypes.c_int32 * len(pending))(*pending)
            if api.llama_decode(context, api.llama_batch_get_one(tokens, len(tokens))):
                raise RuntimeError("llama_decode failed")
            logits = np.ctypeslib.as_array(api.llama_get_logits_ith(context, -1), (vocabulary,))
            pending[:] = [int(logits.argmax())]

        return timed(length, step, step)

    return run


ENGINES = {"plait": on_plait, "LiteRT-LM": on_litert_lm, "llama.cpp": on_llama_cpp}

if __name__ == "__main__":
    engine = ENGINES[sys.argv[1]](Path(sys.argv[2]), int(sys.argv[3]))
    for line in sys.stdin:
        print(*engine(int(line)), flush=True)
