"""Turning a stream of tokens into a stream of text."""

from collections.abc import Iterable, Iterator, Sequence

from plait.chat.tokenizer import Tokenizer, any_of

_INCOMPLETE = "\N{REPLACEMENT CHARACTER}"


def decode_stream(tokenizer: Tokenizer, tokens: Iterable[int]) -> Iterator[str]:
    """A character whose bytes are split across tokens waits until it is whole.

    Tokens are decoded after those of the piece before, since a tokenizer may drop the space that
    begins a text.
    """
    before: list[int] = []
    waiting: list[int] = []

    def new_text() -> str:
        return tokenizer.decode(before + waiting)[len(tokenizer.decode(before)) :]

    for token in tokens:
        waiting.append(token)
        text = new_text()
        if text and not text.endswith(_INCOMPLETE):
            yield text
            before, waiting = waiting, []
    if text := new_text():
        yield text


class StopTexts:
    """Ends a stream before the first of some texts, and holds back what may be the start of one."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._any = any_of(texts)
        self._starts = {text[:length] for text in texts for length in range(len(text))} | {""}
        self.stopped = False

    def cut(self, pieces: Iterable[str]) -> Iterator[str]:
        held = ""
        for piece in pieces:
            held += piece
            if stop := self._any.search(held):
                held, self.stopped = held[: stop.start()], True
                break
            safe = next(at for at in range(len(held) + 1) if held[at:] in self._starts)
            if safe:
                yield held[:safe]
            held = held[safe:]
        if held:
            yield held
