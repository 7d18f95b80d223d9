"""A race's results as Markdown and as a chart."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

from bench.results import Entry, Heat, Results

TITLES = {
    "plait": "plait",
    "litert": "LiteRT",
    "openvino": "OpenVINO",
    "openvino-default": "OpenVINO's default",
}


def three_digits(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


@dataclass(frozen=True)
class Column:
    title: str
    value: Callable[[Heat], float | None]
    spell: Callable[[float], str] = three_digits
    averaged: bool = False

    def cell(self, heat: Heat) -> str:
        value = self.value(heat)
        return "-" if value is None else self.spell(value)

    def summary(self, heats: list[Heat], average: Callable[[list[float]], float]) -> str:
        values = [value for value in map(self.value, heats) if value]
        if not self.averaged or not values:
            return ""
        part = f" ({len(values)} of {len(heats)})" if len(values) < len(heats) else ""
        return f"**{self.spell(average(values))}**{part}"


def figure(engine: str, name: str, unit: str, size: float) -> Column:
    def value(heat: Heat) -> float | None:
        amount = getattr(heat.entries.get(engine, Entry()), name)
        return None if amount is None else float(amount / size)

    return Column(f"{TITLES[engine]} {unit}", value)


def ratio(title: str, value: Callable[[Heat], float | None]) -> Column:
    return Column(title, value, "{:.2f}x".format, averaged=True)


def share(engine: str) -> Column:
    value = partial(Heat.share_of_peak, engine=engine)
    return Column(f"{TITLES[engine]} of peak", value, "{:.0%}".format, averaged=True)


def error(engine: str) -> Column:
    value = figure(engine, "error", "", 1).value
    return Column(f"{TITLES[engine]} error", value, "{:.3%}".format, averaged=True)


def latency_columns(results: Results) -> list[Column]:
    engines = list(results.versions)
    return [
        Column("MMAC", lambda heat: heat.macs / 1e6),
        *(figure(engine, "seconds", "ms", 1e-3) for engine in engines),
        *(
            ratio(f"Against {TITLES[peer]}", partial(Heat.advantage, peer=peer))
            for peer in engines[1:]
        ),
        ratio("Against the faster peer", Heat.advantage_over_fastest),
        share("plait"),
        share("litert"),
        *(error(engine) for engine in engines if engine in results.inexact_engines()),
    ]


COLD_COLUMNS = [
    *(figure(engine, "cold_seconds", "ms", 1e-3) for engine in ("plait", "litert")),
    ratio("Speed against LiteRT", lambda heat: heat.advantage("litert", "cold_seconds")),
    *(figure(engine, "memory_bytes", "MiB", 2**20) for engine in ("plait", "litert")),
    ratio("LiteRT's memory over plait's", lambda heat: heat.advantage("litert", "memory_bytes")),
]


def table(title: str, heats: list[Heat], columns: list[Column]) -> str:
    rows = [
        ["Model", *(column.title for column in columns)],
        *([heat.model, *(column.cell(heat) for column in columns)] for heat in heats),
        ["Geometric mean", *(column.summary(heats, geometric_mean) for column in columns)],
        ["Median", *(column.summary(heats, median) for column in columns)],
    ]
    first, *rest = (max(map(len, cells)) for cells in zip(*rows, strict=True))
    rows.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in rest)])
    lines = (" | ".join([row[0].ljust(first), *map(str.rjust, row[1:], rest)]) for row in rows)
    return f"### {title}\n\n" + "\n".join(f"| {line} |" for line in lines)


def thread_count(threads: int) -> str:
    return "1 thread" if threads == 1 else f"{threads} threads"


def conditions(results: Results) -> str:
    versions = ", ".join(f"{TITLES[name]} {version}" for name, version in results.versions.items())
    peaks = (
        f"Peak on {thread_count(threads)}: {peak['fp32'] / 1e9:.0f} GMAC/s in fp32, "
        f"{peak['int8'] / 1e9:.0f} in int8."
        for threads, peak in results.peaks.items()
    )
    settings = " ".join(results.settings) or "its default settings"
    return "\n".join([f"{results.processor}. {versions}. plait ran with {settings}.", *peaks])


def faults(results: Results) -> str:
    lines = dict.fromkeys(
        f"- {TITLES[engine]} on {heat.model}: {entry.fault}"
        for heat in results.heats
        for engine, entry in heat.entries.items()
        if entry.fault
    )
    return "### Failures and wrong outputs\n\n" + "\n".join(lines) if lines else ""


def markdown(results: Results) -> str:
    parts = [conditions(results)]
    for threads in results.peaks:
        heats, count = results.at(threads), thread_count(threads)
        parts.append(table(f"Latency on {count}", heats, latency_columns(results)))
        if any(heat.entries["plait"].cold_seconds for heat in heats):
            parts.append(table(f"Load, first run and peak memory on {count}", heats, COLD_COLUMNS))
    return "\n\n".join(filter(None, [*parts, faults(results)])) + "\n"


def draw_chart(results: Results, path: Path) -> None:
    """A bar for each model and number of threads, growing from parity on a logarithmic axis."""
    import matplotlib
    from matplotlib.figure import Figure

    ranked = sorted(results.at(min(results.peaks)), key=lambda heat: heat.advantage("litert") or 0)
    models = [heat.model for heat in ranked]
    chart = Figure((8, 1.3 + 0.28 * len(models)), layout="constrained")
    axes, height = chart.subplots(), 0.8 / len(results.peaks)
    for lane, threads in enumerate(results.peaks):
        heats = results.at(threads)
        places = [models.index(heat.model) + 0.4 - height * (lane + 0.5) for heat in heats]
        lengths = [(heat.advantage("litert") or 1) - 1 for heat in heats]
        axes.barh(places, lengths, height, left=1, label=thread_count(threads))
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_yticks(range(len(models)), models)
    axes.set(xlabel="plait's speed over LiteRT's", title=results.processor, axisbelow=True)
    axes.set_xlim(min(axes.get_xlim()[0], 0.5), max(axes.get_xlim()[1], 2))
    axes.margins(y=0.01)
    axes.grid(axis="x", color="0.85")
    axes.legend(loc="lower right")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "plait"}):
        chart.savefig(path, metadata={"Date": None})
