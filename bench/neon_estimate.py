"""Estimates how near the neon plugin's hot loops come to each core's multiply-add issue rate.

It finds each kernel's hot loop in the built objects, counts the loop's spills, and has llvm-mca
simulate it. The limit is the cycles that the loop's multiply-adds alone would occupy their pipes.
"""

import argparse
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ITERATIONS = 200
# Winograd's transforms add as well as multiply, on the same pipes.
MULTIPLY_ADDS = ("fmla", "smlal", "smlal2", "sdot", "smmla", "fadd", "fsub", "fmul")
VECTOR_ACCESS = re.compile(r"^(?:ld|st)\w+\s+\{?\s*[qdsv]\d+.*\[(sp|x\d+)")
BRANCH = re.compile(r"^(b|b\.\w+|cbn?z|tbn?z)\s.*?0x([0-9a-f]+)")


@dataclass(frozen=True)
class Core:
    name: str
    has_i8mm: bool


CORES = (
    Core("cortex-a55", False),
    Core("cortex-a510", True),
    Core("neoverse-n1", False),
    Core("neoverse-n2", True),
    Core("neoverse-v2", True),
)


@dataclass(frozen=True)
class Kernel:
    title: str
    object_name: str
    function: str


def tiles(title: str, object_name: str, kind: str, shapes: str = "4x4 6x3 8x2") -> list[Kernel]:
    return [Kernel(f"{title} {shape}", object_name, f"{kind}_{shape}") for shape in shapes.split()]


KERNELS = (
    *tiles("float32", "gemm_float.armv8.o", "GEMM_FLOAT"),
    *tiles("int16 by int16", "gemm_words.armv8.o", "GEMM_WORDS"),
    *tiles("int16 by int8", "gemm_words.armv8.o", "GEMM_WORDS_COMPACT"),
    *tiles("dot product", "gemm_bytes.dotprod.o", "GEMM_BYTES"),
    *tiles("i8mm", "gemm_bytes.i8mm.o", "GEMM_BYTES"),
    *tiles("half", "gemm_halves.fp16.o", "GEMM_HALVES", "4x4"),
    Kernel("depthwise, 3 taps", "depthwise.armv8.o", "depthwise_3_8"),
    Kernel("depthwise, 3 taps, stride 2", "depthwise.armv8.o", "depthwise_3_by_2_8"),
    Kernel("depthwise, 5 taps", "depthwise.armv8.o", "depthwise_5_8"),
    Kernel("Winograd, input", "winograd.armv8.o", "winograd_4_input"),
    Kernel("Winograd, output", "winograd.armv8.o", "winograd_4_output"),
)

Listing = dict[int, str]  # Instructions by address.


def output_of(command: list[str], text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def disassemble(llvm: str, path: Path, function: str) -> Listing:
    options = ["--no-show-raw-insn", "--mattr=+all", f"--disassemble-symbols={function}"]
    text = output_of([f"llvm-objdump{llvm}", *options, str(path)])
    lines = re.findall(r"^\s*([0-9a-f]+):\s+(.*?)\s*(?://.*)?$", text, re.MULTILINE)
    return {int(address, 16): instruction for address, instruction in lines}


def multiply_adds(instructions: list[str]) -> list[str]:
    return [each for each in instructions if each.split()[0] in MULTIPLY_ADDS]


def successors(listing: Listing, address: int) -> list[int]:
    branch = BRANCH.match(listing[address])
    if not branch:
        return [] if listing[address].startswith("ret") else [address + 4]
    return [int(branch[2], 16)] if branch[1] == "b" else [address + 4, int(branch[2], 16)]


def shortest_loop(listing: Listing, start: int) -> list[str]:
    """The shortest way from an instruction back to itself; empty if there is none."""
    paths, seen = [[start]], set()
    for path in paths:
        for following in successors(listing, path[-1]):
            if following == start:
                return [listing[address] for address in path]
            if following in listing and following not in seen:
                seen.add(following)
                paths.append([*path, following])
    return []


def hot_loop(listing: Listing) -> list[str]:
    """Of the loops around the multiply-adds, the one that is densest in them."""
    starts = [address for address, each in listing.items() if multiply_adds([each])]
    loops = [loop for start in starts if (loop := shortest_loop(listing, start))]
    return max(loops, key=lambda loop: len(multiply_adds(loop)) / len(loop))


def count_spills(listing: Listing, loop: list[str]) -> int:
    """Vector accesses to the stack. Where it is no frame pointer, x29 is an ordinary register."""
    has_frame = any(re.match(r"(mov|add)\s+x29, sp", each) for each in listing.values())
    bases = [access[1] for each in loop if (access := VECTOR_ACCESS.match(each))]
    return bases.count("sp") + (bases.count("x29") if has_frame else 0)


def simulate(llvm: str, core: Core, loop: list[str]) -> dict[str, float]:
    source = "top:\n" + "\n".join(re.sub(r"0x[0-9a-f]+ <.*", "top", each) for each in loop)
    options = ["-mtriple=aarch64", f"-mcpu={core.name}", f"-iterations={ITERATIONS}", "-json"]
    report = json.loads(output_of([f"llvm-mca{llvm}", *options], source))
    return dict(report["CodeRegions"][0]["SummaryView"])


def share_of_limit(llvm: str, core: Core, loop: list[str]) -> str:
    if not core.has_i8mm and any(each.startswith("smmla") for each in loop):
        return "-"
    limit = simulate(llvm, core, multiply_adds(loop))["BlockRThroughput"]
    return f"{limit * ITERATIONS / simulate(llvm, core, loop)['TotalCycles']:.0%}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of a build for aarch64")
    parser.add_argument("--llvm", default="-19", help="the suffix of LLVM's programs")
    arguments = parser.parse_args()
    print("| Loop | Multiply-adds | Instructions | Spills |", *(f"{c.name} |" for c in CORES))
    print("|---|" + "--:|" * (3 + len(CORES)))
    spilling = []
    for kernel in KERNELS:
        path = next((arguments.build / "obj").rglob(kernel.object_name))
        listing = disassemble(arguments.llvm, path, kernel.function)
        loop = hot_loop(listing)
        spills = count_spills(listing, loop)
        shares = [share_of_limit(arguments.llvm, core, loop) for core in CORES]
        cells = [kernel.title, len(multiply_adds(loop)), len(loop), spills, *shares]
        print("|", *(f"{cell} |" for cell in cells), flush=True)
        if spills:
            spilling.append(kernel.title)
    if spilling:
        print("These loops spill vectors:", "; ".join(spilling), file=sys.stderr)
    return int(bool(spilling))


if __name__ == "__main__":
    sys.exit(main())
