"""What a race measures."""

from dataclasses import dataclass, field

from plait.race.engines import settings_of


@dataclass
class Entry:
    """One engine on one model. A figure is None where it was not measured."""

    seconds: float | None = None
    cold_seconds: float | None = None
    memory_bytes: float | None = None
    fault: str | None = None  # Why it did not run, or how its outputs were wrong.
    error: float | None = None  # For an engine that is allowed to be inexact.


@dataclass
class Heat:
    """One model at one number of threads."""

    model: str
    threads: int
    macs: float
    peak: float  # Multiply-adds a second, in the model's arithmetic, on that many threads.
    entries: dict[str, Entry] = field(default_factory=dict)

    def advantage(self, peer: str, figure: str = "seconds") -> float | None:
        """The peer's figure over plait's, so more is better. Wrong results win nothing."""
        ours, theirs = self.entries["plait"], self.entries.get(peer, Entry())
        if ours.fault or not getattr(ours, figure) or not getattr(theirs, figure):
            return None
        return float(getattr(theirs, figure) / getattr(ours, figure))

    def advantage_over_fastest(self) -> float | None:
        ratios = [self.advantage(peer) for peer in self.entries if peer != "plait"]
        return min((ratio for ratio in ratios if ratio), default=None)

    def share_of_peak(self, engine: str) -> float | None:
        seconds = self.entries.get(engine, Entry()).seconds
        return self.macs / seconds / self.peak if seconds else None


@dataclass
class Results:
    processor: str
    versions: dict[str, str]
    settings: list[str]
    peaks: dict[int, dict[str, float]]  # By threads, then by arithmetic.
    heats: list[Heat] = field(default_factory=list)

    def inexact_engines(self) -> set[str]:
        is_exact = settings_of(self.settings).get("precision", "fp32") == "fp32"
        return {"openvino-default"} if is_exact else {"openvino-default", "plait"}

    def at(self, threads: int) -> list[Heat]:
        return [heat for heat in self.heats if heat.threads == threads]
