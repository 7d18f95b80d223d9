"""Reads what Panfrost's and Freedreno's compilers print about one kernel."""

import re
from dataclasses import dataclass

# The multiply-adds in one instruction.
PRODUCTS = {
    "FMA.f32": 1,
    "FMA.v2f16": 2,
    "IDPADD.v4s8": 4,
    "mad.f32": 1,
    "mad.f16": 1,
    "dp4acc.mixed": 4,
}


@dataclass(frozen=True)
class Statistics:
    registers: int
    spills: bool  # Or uses private memory for any other reason.
    full_occupancy: bool
    # In the innermost loop with the most multiply-adds, if it has any and was listed.
    instructions_per_product: float | None


def last_number(pattern: str, text: str) -> int:
    """A driver may build variants of a kernel, of which the last is the one that runs."""
    return int(re.findall(pattern, text)[-1])


def mali_loops(text: str) -> list[list[str]]:
    """The listing is last. It has no labels, and a branch counts from the next instruction."""
    listing = text.rpartition("} from block")[2]
    code = re.findall(r"^ +([A-Z].*)$", listing, re.MULTILINE)
    branches = [(at, re.match(r"BRANCH.*offset:-(\d+)", line)) for at, line in enumerate(code)]
    return [code[at + 1 - int(back[1]) : at + 1] for at, back in branches if back]


def adreno_loops(text: str) -> list[list[str]]:
    """An instruction marked (rptN) issues N more times. A nop is only a wait."""
    code: list[str] = []
    labels, loops = {}, []
    for line in text.rpartition("Native code")[2].replace("MESA: info: ", "").splitlines():
        if label := re.fullmatch(r"(l\d+):", line):
            labels[label[1]] = len(code)
            continue
        instruction = re.sub(r"^(\(\w+\) ?)*", "", line)
        repeats = re.search(r"\(rpt(\d)\)", line)
        if not instruction.startswith("nop"):
            code += [instruction] * (1 + int(repeats[1]) if repeats else 1)
        target = re.search(r"#(l\d+)$", line)
        if target and target[1] in labels:
            loops.append(code[labels[target[1]] :])
    return loops


def products_in(loop: list[str]) -> int:
    return sum(count for line in loop for name, count in PRODUCTS.items() if line.startswith(name))


def instructions_per_product(loops: list[list[str]]) -> float | None:
    busiest = max(sorted(loops, key=len), key=products_in, default=[])
    return len(busiest) / products_in(busiest) if products_in(busiest) else None


def read_mali(text: str) -> Statistics:
    return Statistics(
        registers=last_number(r"(\d+) registers used", text),
        spills=last_number(r"(\d+):\d+ spills", text) + last_number(r"PRIVATE (\d+)", text) > 0,
        full_occupancy=last_number(r"(\d+) threads", text) > 1,
        instructions_per_product=instructions_per_product(mali_loops(text)),
    )


def read_adreno(text: str) -> Statistics:
    """A full register holds four values. stp and ldp reach private memory."""
    most_waves = 16
    code = text.rpartition("Native code")[2]
    return Statistics(
        registers=4 * last_number(r"(\d+) full", text),
        spills=bool(re.search(r"\b(stp|ldp)\.", code)) or last_number(r"PRIVATE (\d+)", text) > 0,
        full_occupancy=last_number(r"(\d+) max_waves", text) >= most_waves,
        instructions_per_product=instructions_per_product(adreno_loops(text)),
    )
