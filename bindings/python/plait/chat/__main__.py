"""python -m plait.chat MODEL.litertlm [MESSAGE]"""

import argparse
import contextlib
import dataclasses
import io
import logging
import os
import re
import signal
import sys
from collections.abc import Iterator

from plait.chat import Chat, Sampling
from plait.errors import Error, LimitError

_EPILOG = """At a terminal, Ctrl-C breaks off an answer, /reset begins afresh, and Ctrl-D or /exit
leaves. From a pipe, each line is a message."""
# A terminal obeys control characters, and the last of these reorder what it shows.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m plait.chat", description="Talk with a language model.", epilog=_EPILOG
    )
    add = parser.add_argument
    add("model", help="a .litertlm file")
    add("message", nargs="?", help="answer only this; - stands for all of standard input")
    add("--system", metavar="TEXT", help="instructions that begin the conversation")
    add("--temperature", type=float, metavar="T", help="0 takes the likeliest token each time")
    add("--top-k", type=int, metavar="K", help="draw from this many of the likeliest tokens")
    add("--top-p", type=float, metavar="P", help="draw from those that make up this probability")
    add("--seed", type=int, metavar="N", help="draw alike each time")
    add("--max-tokens", type=int, metavar="N", help="the longest answer")
    add("--stop", action="append", default=[], metavar="TEXT", help="end an answer before this")
    add("--threads", type=int, metavar="N", help="how many threads to use")
    add("--backends", metavar="LIST", help="such as cpu or acl_cl")
    add("--config", metavar="FILE", help="an INI file of settings")
    arguments = parser.parse_intermixed_args()
    if arguments.max_tokens is not None and arguments.max_tokens < 1:
        parser.error("--max-tokens must be 1 or more")
    return arguments


def chosen_sampling(default: Sampling, arguments: argparse.Namespace) -> Sampling:
    """To ask for top-k or top-p is to ask for sampling, even of a model that is greedy."""
    names = (field.name for field in dataclasses.fields(Sampling))
    given = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    if given.keys() & {"top_k", "top_p"}:
        given.setdefault("temperature", default.temperature or 1)
    return dataclasses.replace(default, **given)


def printable(text: str) -> str:
    """Even for a pipe, which may lead to a terminal."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r", ""))


def note(text: object) -> None:
    print(f"plait.chat: {printable(str(text))}", file=sys.stderr)


class Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def answer(chat: Chat, message: str, arguments: argparse.Namespace) -> None:
    forgotten, turns = chat.forgotten, len(chat.history)
    try:
        for piece in chat.stream(message, max_tokens=arguments.max_tokens, stop=arguments.stop):
            print(printable(piece), end="", flush=True)
    finally:
        if len(chat.history) > turns:
            print(flush=True)
    if chat.forgotten > forgotten:
        note(f"the cache is full, so the model has forgotten up to turn {chat.forgotten}")
    if chat.ending == "cache_full":
        note(f"the answer is cut short, since the cache holds {chat.generator.capacity} tokens")


def typed_messages() -> Iterator[str]:
    """Ctrl-C at the prompt leaves, as Ctrl-D does."""
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401  # It gives input() editing and recall.
    with contextlib.suppress(EOFError):
        while True:
            if sys.stdout.isatty():
                yield input("> ")
            else:
                print("> ", end="", file=sys.stderr, flush=True)
                yield input()
    print(file=sys.stderr)


def converse(chat: Chat, arguments: argparse.Namespace) -> None:
    for message in filter(None, map(str.strip, typed_messages())):
        if message == "/exit":
            return
        if message == "/reset":
            chat.reset()
            continue
        try:
            answer(chat, message, arguments)
        except KeyboardInterrupt:
            note("broken off")
        except LimitError as error:
            note(error)


def answer_lines(chat: Chat, arguments: argparse.Namespace) -> int:
    """A line that is too long is reported, and the rest go on."""
    status = 0
    for message in filter(None, map(str.strip, sys.stdin)):
        try:
            answer(chat, message, arguments)
        except LimitError as error:
            note(error)
            status = 1
    return status


def run(arguments: argparse.Namespace) -> int:
    chosen_sampling(Sampling(), arguments)  # A bad value is refused before the model loads.
    chat = Chat(
        arguments.model,
        system=arguments.system,
        config=arguments.config,
        threads=arguments.threads,
        backends=arguments.backends,
    )
    chat.sampling = chosen_sampling(chat.sampling, arguments)
    if arguments.message is not None:
        message = sys.stdin.read().strip() if arguments.message == "-" else arguments.message
        answer(chat, message, arguments)
    elif sys.stdin.isatty():
        converse(chat, arguments)
    else:
        return answer_lines(chat, arguments)
    return 0


def main() -> int:
    arguments = parse_arguments()
    logging.getLogger("plait").addHandler(Notes())
    if isinstance(sys.stdin, io.TextIOWrapper):
        encoding = sys.stdin.encoding if sys.stdin.isatty() else "utf-8-sig"
        sys.stdin.reconfigure(encoding=encoding, errors="replace", newline=None)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        return run(arguments)
    except KeyboardInterrupt:
        print(file=sys.stderr)
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # Python flushes once more as it ends.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (Error, OSError, ModuleNotFoundError) as error:
        note(error)
        return 1


if __name__ == "__main__":
    sys.exit(main())
