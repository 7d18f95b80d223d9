"""The two kinds of tokenizer that a .litertlm file may hold."""

import re
import zlib
from collections.abc import Iterable
from typing import Protocol

from plait.chat.extra import require
from plait.errors import ModelError

_SIZE_BYTES = 8
_LARGEST_JSON = 1 << 30


class Tokenizer(Protocol):
    markers: set[str]
    """Tokens that mark a conversation's parts, such as "<|im_end|>"."""

    def encode(self, text: str) -> list[int]:
        """Markers in the text become their tokens. Nothing is added."""

    def decode(self, tokens: list[int]) -> str:
        """A token that it does not know gives nothing."""

    def spell(self, token: int) -> str:
        """Text that encodes to a marker."""


def any_of(texts: Iterable[str]) -> re.Pattern[str]:
    """Matches the longest, as its one group."""
    longest_first = sorted(texts, key=len, reverse=True)
    return re.compile(f"({'|'.join(map(re.escape, longest_first)) or '(?!)'})")


class HuggingFace:
    def __init__(self, section: bytes) -> None:
        tokenizers = require("tokenizers")
        size = int.from_bytes(section[:_SIZE_BYTES], "little")
        try:
            text = zlib.decompressobj().decompress(section[_SIZE_BYTES:], _LARGEST_JSON)
            if len(text) != size:
                raise ValueError(f"it has {len(text)} bytes, and should have {size}")
            self._tokenizer = tokenizers.Tokenizer.from_buffer(text)
        except (zlib.error, ValueError) as error:
            raise ModelError(f"the model's tokenizer is damaged: {error}") from None
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        added = self._tokenizer.get_added_tokens_decoder().values()
        self.markers = {token.content for token in added if token.special}

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, skip_special_tokens=False))

    def spell(self, token: int) -> str:
        return self.decode([token])


class SentencePiece:
    """`template` is any text that uses the model's markers, which the library does not list."""

    def __init__(self, section: bytes, template: str) -> None:
        self._processor = processor = require("sentencepiece").SentencePieceProcessor()
        try:
            processor.load_from_serialized_proto(section)
        except RuntimeError as error:
            raise ModelError(f"the model's tokenizer is damaged: {error}") from None
        self._size = processor.get_piece_size()
        controls = filter(processor.is_control, range(self._size))
        self._controls = {processor.id_to_piece(token): token for token in controls}
        self._any_control = any_of(self._controls)
        bracketed = re.findall(r"<[^<>\s]+>|\[[^\[\]\s]+\]", template)
        pieces = {text for text in bracketed if processor.piece_to_id(text) != processor.unk_id()}
        self.markers = pieces | set(self._controls)

    def encode(self, text: str) -> list[int]:
        """The library never takes text for a control token, such as "</s>"."""
        tokens: list[int] = []
        for part in self._any_control.split(text):
            control = self._controls.get(part)
            tokens += self._processor.encode(part) if control is None else [control]
        return tokens

    def decode(self, tokens: list[int]) -> str:
        return str(self._processor.decode([token for token in tokens if token < self._size]))

    def spell(self, token: int) -> str:
        return str(self._processor.id_to_piece(token)) if token < self._size else ""
