"""Each model's inputs, and how far two right answers may lie apart."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.onnx.steady import steady_kokoro
from plait.tensor import Array

Feed = dict[str, Array]


@dataclass(frozen=True)
class Case:
    feed: Callable[[int], Feed]
    """The inputs, of a given length."""
    length: int
    varies: bool = True
    """Whether users give it many lengths."""
    step: int = 1
    """Its lengths are multiples of this."""
    short: int = 0
    """A length for slow backends, if not the usual one."""
    steady: Callable[[Path, Path], None] | None = None
    """Writes a copy to compare instead, if rounding changes the model's own outputs wholly."""


def noise(*shape: int) -> Array:
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def tokens(count: int, low: int, high: int) -> Array:
    return np.random.default_rng(0).integers(low, high, (1, count))


def sentence(count: int) -> Feed:
    ids = tokens(count, 1000, 20000)
    return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}


def piper(count: int) -> Feed:
    """With no noise, so that the engines agree."""
    ids = tokens(count, 14, 60) * (np.arange(count) % 2)
    scales = np.array([0, 1, 0], np.float32)
    return {"input": ids, "input_lengths": np.array([count]), "scales": scales}


def kokoro(count: int) -> Feed:
    style, speed = noise(1, 256) / 10, np.ones(1, np.float32)
    return {"input_ids": tokens(count, 43, 68), "style": style, "speed": speed}


def silero_vad(count: int) -> Feed:
    return {"input": noise(1, count) / 10, "state": noise(2, 1, 128) / 10, "sr": np.array(16000)}


def next_token(past: int) -> Feed:
    """One step of decoding, after `past` tokens."""
    layers, cache = 30, noise(1, 3, past, 64) / 4
    names = (f"past_key_values.{i}.{part}" for i in range(layers) for part in ("key", "value"))
    mask = np.ones((1, past + 1), np.int64)
    return {"input_ids": tokens(1, 100, 9000), "attention_mask": mask} | dict.fromkeys(names, cache)


def image(name: str, height: int, scale: float = 1) -> Callable[[int], Feed]:
    return lambda width: {name: noise(1, 3, height, width) * np.float32(scale)}


CASES = {
    "minilm": Case(sentence, 64, short=8),
    "minilm_int8": Case(sentence, 64, short=8),
    "piper": Case(piper, 60, short=4),
    "kokoro": Case(kokoro, 12, short=2, steady=steady_kokoro),
    "silero_vad": Case(silero_vad, 576, varies=False),
    "smart_turn": Case(lambda frames: {"input_features": noise(1, 80, frames) / 2}, 800, False),
    "magika": Case(lambda count: {"bytes": tokens(count, 32, 127).astype(np.int32)}, 2048, False),
    "ocr_detection": Case(image("x", 320), 480, step=32, short=32),
    "ocr_recognition": Case(image("x", 48), 320, step=4, short=32),
    "yunet": Case(image("input", 320, 100), 480, step=32, short=32),
    "resnet18": Case(image("image", 224), 224, varies=False),
    "detector": Case(image("image", 320), 320, varies=False),
    "smollm2_int4": Case(next_token, 128, short=8),
}
