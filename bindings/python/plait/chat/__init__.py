"""Language models: `Chat(path).send(text)`, or `Generator(model).generate(tokens)`."""

from plait.chat.conversation import Chat
from plait.chat.generator import Ending, Generator, Sampling

__all__ = ["Chat", "Ending", "Generator", "Sampling"]
