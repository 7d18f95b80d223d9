"""The loop on token ids, which needs no further packages."""

import secrets
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from plait import _native
from plait.errors import Error, InputError
from plait.locks import new_lock
from plait.model import Model
from plait.tensor import Array

Ending: TypeAlias = Literal["stop", "max_tokens", "cache_full"]
_ENDINGS: dict[int, Ending] = {-1: "stop", -2: "max_tokens", -3: "cache_full"}


@dataclass(frozen=True)
class Sampling:
    """How each token is chosen.

    Attributes:
        temperature: It divides the logits. At 0 the likeliest token is taken.
        top_k: Only this many of the likeliest may be drawn. 0 is all.
        top_p: Of those, the fewest that make up this probability.
        seed: None draws differently each time.
    """

    temperature: float = 0
    top_k: int = 0
    top_p: float = 1
    seed: int | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.temperature < float("inf"):
            raise InputError(f"the temperature must be 0 or more, not {self.temperature}")
        if self.top_k < 0:
            raise InputError(f"top_k must be 0 or more, not {self.top_k}")
        if not 0 < self.top_p <= 1:
            raise InputError(f"top_p must be above 0 and at most 1, not {self.top_p}")


GREEDY = Sampling()


def _packed(tokens: Iterable[int]) -> bytes:
    try:
        return array("i", list(tokens)).tobytes()
    except OverflowError:
        raise InputError("a token does not fit 32 bits") from None


class Generator:
    """Continues lists of tokens with a decoder that litert-torch exported.

    Attributes:
        capacity: The most tokens that the model's cache holds.
        vocabulary: How many logits there are.
        ending: Why the last generation ended, or None if it has not.
    """

    def __init__(
        self, model: Model, embedder: Model | None = None, per_layer_embedder: Model | None = None
    ) -> None:
        self._native = _native.new_generator(
            model._model,
            None if embedder is None else embedder._model,
            None if per_layer_embedder is None else per_layer_embedder._model,
        )
        self._lock = new_lock()
        self._started = 0
        self.capacity, self.vocabulary = _native.generator_sizes(self._native)
        self.ending: Ending | None = None

    def generate(
        self,
        prompt: Iterable[int],
        sampling: Sampling = GREEDY,
        *,
        max_tokens: int | None = None,
        stop_tokens: Iterable[int] = (),
        banned_tokens: Iterable[int] = (),
    ) -> Iterator[int]:
        """The tokens that follow the prompt, without the stop token.

        As much of the prompt's start as the cache already holds is not run again.
        """
        if max_tokens is not None and max_tokens < 1:
            raise InputError(f"max_tokens must be 1 or more, not {max_tokens}")
        with self._lock:
            _native.start_generator(
                self._native,
                _packed(prompt),
                _packed(stop_tokens),
                _packed(set(banned_tokens)),
                min(max_tokens or 0, self.capacity + 1),
                sampling.temperature,
                min(sampling.top_k, self.vocabulary),
                sampling.top_p,
                secrets.randbits(64) if sampling.seed is None else sampling.seed,
            )
            self.ending = None
            self._started += 1
            return self._tokens(self._started)

    def _tokens(self, generation: int) -> Iterator[int]:
        while True:
            with self._lock:
                if generation != self._started:
                    raise Error("a later generation has taken this one's place")
                token = _native.next_token(self._native)
                if token < 0:
                    self.ending = _ENDINGS[token]
                    return
            yield token

    @property
    def logits(self) -> Array:
        """A copy of those from which the last token was chosen."""
        with self._lock:
            return np.frombuffer(_native.generator_logits(self._native), np.float32).copy()
