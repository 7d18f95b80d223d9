"""From a conversation's messages to the tokens of its prompt."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NoReturn, TypeAlias

from plait.chat.extra import require
from plait.chat.metadata import Metadata, Tokens
from plait.chat.tokenizer import Tokenizer, any_of
from plait.errors import InputError, ModelError

# With the keys "role" and "content".
Message: TypeAlias = dict[str, str]

# Where the prompt's text is cut before it is encoded. Unicode keeps this code for such inner uses.
_CUT = "\ufdd0"


def _refuse(reason: str) -> NoReturn:
    raise InputError(f"the model's template refuses the conversation: {reason}")


def _to_json(value: object, ensure_ascii: bool = False, **options: Any) -> str:
    """Jinja's own filter escapes for HTML."""
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


def _compile(source: str) -> Any:
    """A template is code from a stranger's file, so it runs in Jinja's sandbox."""
    environment = require("jinja2.sandbox").ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    environment.filters["tojson"] = _to_json
    environment.globals["raise_exception"] = _refuse
    environment.globals["strftime_now"] = lambda form: datetime.now().strftime(form)
    try:
        return environment.from_string(source)
    except (require("jinja2").TemplateError, RecursionError) as error:
        raise ModelError(f"the model's template is damaged: {error}") from None


class Prompter:
    """Applies the model's template and tokenizer.

    Attributes:
        stop_tokens: The file's stops that are one token.
        stop_texts: Its longer ones.
    """

    def __init__(self, metadata: Metadata, tokenizer: Tokenizer) -> None:
        self._tokenizer, self._affixes = tokenizer, metadata.affixes
        self._template = _compile(metadata.template) if metadata.template else None
        self._any_marker = any_of(tokenizer.markers)
        self._start = self._ids(metadata.start)

        stops = [self._ids(stop) for stop in metadata.stops]
        self.stop_tokens = [stop[0] for stop in stops if len(stop) == 1]
        texts = {self._text(stop) for stop in metadata.stops}
        # Files list ".<end>" beside "<end>", and the full stop belongs to the answer.
        self.stop_texts = [t for t in texts if t and not any(t[1:] == other for other in texts)]
        self._variables = {
            "bos_token": self._text(metadata.start),
            "eos_token": self._text(self.stop_tokens[:1]),
        }

    def _ids(self, tokens: Tokens) -> list[int]:
        if isinstance(tokens, str):
            return self._tokenizer.encode(tokens)
        if any(token < 0 for token in tokens):
            raise ModelError("the model's metadata is damaged: it has a negative token")
        return tokens

    def _text(self, tokens: Tokens) -> str:
        if isinstance(tokens, str):
            return tokens
        return (
            self._tokenizer.spell(*tokens) if len(tokens) == 1 else self._tokenizer.decode(tokens)
        )

    def _as_text(self, message: Message) -> Message:
        """A marker that a message quotes is cut in two, so that it cannot end the turn."""
        content = message["content"].encode(errors="replace").decode()
        if message["role"] != "assistant":
            content = self._any_marker.sub(lambda found: found[0][0] + _CUT + found[0][1:], content)
        return message | {"content": content}

    def _render(self, messages: list[Message]) -> str:
        if self._template is None:
            turns = (m["content"].join(self._affixes.get(m["role"], ("", ""))) for m in messages)
            return "".join(turns) + self._affixes["assistant"][0]
        try:
            return str(
                self._template.render(
                    messages=messages, add_generation_prompt=True, **self._variables
                )
            )
        except InputError:
            raise
        except Exception as error:  # A template's expressions may raise anything.
            raise ModelError(f"the model's template failed: {error}") from None

    def prompt(self, messages: Sequence[Message]) -> list[int]:
        """The tokens after which the assistant speaks."""
        text = self._render([self._as_text(message) for message in messages])
        tokens = [token for part in text.split(_CUT) for token in self._tokenizer.encode(part)]
        return tokens if tokens[: len(self._start)] == self._start else self._start + tokens
