"""Races LiteRT-LM and llama.cpp: python -m bench.chat.race FOLDER [NAME ...].

It first checks that the greedy tokens in fp32 are Hugging Face's.
"""

import argparse
import contextlib
import json
import statistics
import subprocess
import sys
from pathlib import Path

from bench.chat.engines import ENGINES, Rates
from bench.chat.models import FORMS, NAMES, PREFILL_TOKENS
from plait.chat import Chat


def check_tokens(folder: Path) -> None:
    """The conversation's prompts and answers are those that transformers made."""
    chat = Chat(folder / "fp32.litertlm", backends="cpu", strict=True)
    turns = json.loads((folder / "expected.json").read_text())
    for turn in turns:
        wanted = turn["tokens"]
        answer = chat.send(turn["question"], max_tokens=len(wanted))
        tokens = list(chat.generator.generate(turn["prompt"], max_tokens=len(wanted)))
        if tokens != wanted or answer != turn["answer"]:
            sys.exit(f"{folder.name} gives {tokens}, {answer!r}, and should give {turn}")
    count = sum(len(turn["tokens"]) for turn in turns)
    print(f"{folder.name}: all {count} greedy tokens of {len(turns)} turns are Hugging Face's")


class Worker(contextlib.AbstractContextManager["Worker"]):
    def __init__(self, engine: str, path: Path, threads: int) -> None:
        self.log = path.with_name(f"{engine}.log")
        command = [sys.executable, "-m", "bench.chat.engines", engine, str(path), str(threads)]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True
            )

    def run(self, length: int) -> Rates:
        assert self.process.stdin and self.process.stdout
        print(length, file=self.process.stdin, flush=True)
        if not (line := self.process.stdout.readline()):
            sys.exit(f"an engine failed: see {self.log}")
        prefill, decode = map(float, line.split())
        return prefill, decode

    def __exit__(self, *exception: object) -> None:
        self.process.communicate()


def race(path: Path, arguments: argparse.Namespace) -> None:
    """The engines take turns. Each one's first is for warming up."""
    with contextlib.ExitStack() as stack:
        workers = {e: stack.enter_context(Worker(e, path, arguments.threads)) for e in ENGINES}
        rounds = [
            {engine: worker.run(arguments.prompt) for engine, worker in workers.items()}
            for _ in range(1 + arguments.rounds)
        ][1:]
    for index, phase in enumerate(("prefill", "decode")):
        cells = []
        for engine in ENGINES:
            cell = f"{engine} {statistics.median(each[engine][index] for each in rounds):.1f}"
            if engine != "plait":
                ratios = [each["plait"][index] / each[engine][index] for each in rounds]
                cell += f" ({statistics.median(ratios):.2f}x, worst {min(ratios):.2f}x)"
            cells.append(cell)
        print(f"{path.parent.name} {path.stem} {phase}, tokens/s:", ", ".join(cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--forms", nargs="+", default=["fp32", *FORMS])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--prompt", type=int, default=PREFILL_TOKENS + 1, help="its tokens")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    for name in arguments.names:
        for form in arguments.forms:
            if form == "fp32":
                check_tokens(arguments.folder / name)
            else:
                race(arguments.folder / name / f"{form}.litertlm", arguments)


if __name__ == "__main__":
    main()
