"""A conversation with the model in a .litertlm file."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping

from plait.bundle import Bundle
from plait.chat.generator import Ending, Generator, Sampling
from plait.chat.metadata import Metadata, read_metadata
from plait.chat.prompt import Message, Prompter
from plait.chat.text import StopTexts, decode_stream
from plait.chat.tokenizer import HuggingFace, SentencePiece, Tokenizer
from plait.errors import InputError, LimitError, ModelError
from plait.model import Model
from plait.settings import StrPath, Value

_EMBEDDERS = ("tf_lite_embedder", "tf_lite_per_layer_embedder")
# Forgetting a turn makes the model read all the rest again, so it makes room for several more.
_SHARE_KEPT = 0.75


def _read_tokenizer(bundle: Bundle, metadata: Metadata) -> Tokenizer:
    if "hf_tokenizer_zlib" in bundle.names:
        return HuggingFace(bundle.read("hf_tokenizer_zlib"))
    if "sp_tokenizer" in bundle.names:
        affixes = "".join(map("".join, metadata.affixes.values()))
        return SentencePiece(bundle.read("sp_tokenizer"), metadata.template + affixes)
    raise ModelError("the file has no tokenizer")


def _turns(messages: list[Message]) -> list[int]:
    """Where each begins. What comes before the first is never forgotten."""
    return [at for at, message in enumerate(messages) if message["role"] == "user"]


class Chat:
    """A conversation, for one thread at a time.

    Args:
        path: A .litertlm file.
        system: Instructions that begin the conversation, and are never forgotten.
        config, settings, **runtime: As for a Model.

    Attributes:
        history: The messages so far, each with a "role" and "content". It may be edited.
        sampling: How tokens are chosen. It begins as the file says, or else greedy.
        ending: Why the last answer ended, or None if it was broken off.
        generator, tokenizer: The parts under it.
    """

    def __init__(
        self,
        path: StrPath,
        *,
        system: str | None = None,
        config: StrPath | None = None,
        settings: Mapping[str, Value] | None = None,
        **runtime: Value,
    ) -> None:
        bundle = Bundle(path)
        if "llm_metadata" not in bundle.names:
            raise ModelError(f"'{path}' has no language model's metadata; chat needs a .litertlm")
        metadata = read_metadata(bundle.read("llm_metadata"))
        self.tokenizer = _read_tokenizer(bundle, metadata)
        self._prompter = Prompter(metadata, self.tokenizer)
        self._banned = metadata.banned

        options = {**(settings or {}), **runtime}

        def graph(name: str) -> Model:
            return Model(path, member=name, config=config, settings=options)

        embedders = (graph(name) if name in bundle.names else None for name in _EMBEDDERS)
        self.generator = Generator(graph("tf_lite_prefill_decode"), *embedders)
        self.sampling: Sampling = metadata.sampling
        self.ending: Ending | None = None
        self.history: list[Message] = [{"role": "system", "content": system}] if system else []
        self._oldest_heard: Message | None = None

    @property
    def forgotten(self) -> int:
        """How many of the history's first turns no longer fit the cache, and are left out."""
        return self._forgotten_of(self.history)

    def _forgotten_of(self, messages: list[Message]) -> int:
        questions = (messages[at] for at in _turns(messages))
        return next((n for n, asked in enumerate(questions) if asked is self._oldest_heard), 0)

    def reset(self) -> None:
        """Forgets all but the system's instructions."""
        self.history = [message for message in self.history if message["role"] == "system"]

    def send(self, text: str, *, max_tokens: int | None = None, stop: Iterable[str] = ()) -> str:
        """The whole answer to a message."""
        return "".join(self.stream(text, max_tokens=max_tokens, stop=stop))

    def stream(
        self, text: str, *, max_tokens: int | None = None, stop: Iterable[str] = ()
    ) -> Iterator[str]:
        """The answer to a message, in pieces. It ends before any text of `stop`.

        The history gains both as soon as the answer begins, so one that is broken off stays as far
        as it came.
        """
        stops = [stop] if isinstance(stop, str) else list(stop)
        if "" in stops:
            raise InputError("a text to stop at cannot be empty")
        self.ending = None
        question, answer = {"role": "user", "content": text}, {"role": "assistant", "content": ""}
        ender = StopTexts([*self._prompter.stop_texts, *stops])
        tokens = self._tokens([*self.history, question], max_tokens)
        for piece in ender.cut(decode_stream(self.tokenizer, tokens)):
            if not answer["content"]:
                self.history += [question, answer]
            answer["content"] += piece
            yield piece
        if not answer["content"]:
            self.history += [question, answer]
        self.ending = "stop" if ender.stopped else self.generator.ending

    def _tokens(self, messages: list[Message], max_tokens: int | None) -> Iterator[int]:
        """If the answer fills the cache, it goes on once earlier turns have been forgotten."""
        answer: list[int] = []
        prompt = self._fitting_prompt(messages, 0)
        if len(prompt) > self.generator.capacity:
            raise LimitError(
                f"the message takes {len(prompt)} tokens with its template, and the model's cache "
                f"holds {self.generator.capacity}"
            )
        while len(prompt) + len(answer) <= self.generator.capacity:
            for token in self.generator.generate(
                prompt + answer,
                self._sampling_after(len(prompt) + len(answer)),
                max_tokens=None if max_tokens is None else max_tokens - len(answer),
                stop_tokens=self._prompter.stop_tokens,
                banned_tokens=self._banned,
            ):
                answer.append(token)
                yield token
            if self.generator.ending != "cache_full":
                return
            prompt = self._fitting_prompt(messages, len(answer))

    def _sampling_after(self, tokens: int) -> Sampling:
        """With one seed, every answer would draw the same numbers."""
        seed = self.sampling.seed
        return dataclasses.replace(self.sampling, seed=None if seed is None else seed + tokens)

    def _fitting_prompt(self, messages: list[Message], answered: int) -> list[int]:
        """Forgets the oldest turns, if it must and that is enough. Else the result is too long."""
        turns = _turns(messages)
        limit = float(self.generator.capacity)
        for first in turns[self._forgotten_of(messages) :]:
            prompt = self._prompter.prompt(messages[: turns[0]] + messages[first:])
            if len(prompt) + answered <= limit:
                break
            limit = _SHARE_KEPT * self.generator.capacity
        if len(prompt) + answered <= self.generator.capacity:
            self._oldest_heard = messages[first]
        return prompt
