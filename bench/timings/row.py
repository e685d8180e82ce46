"""A row of the table: one measure, what it is held against, and the ratio that it may reach."""

from dataclasses import dataclass
from functools import partial

from rig import in_turns, medians

HEADING = "| Measure | ms | Against | ms | Time | Memory |\n|---|--:|---|--:|--:|--:|"


@dataclass(frozen=True)
class Row:
    measure: str
    against: str
    pairs: list  # Seconds for both sides, in each round.
    limit: float  # The ratio that we hold it to. Rows are ordered by how much of it they use.
    memory: float | None = None  # The ratio of the peaks.

    @property
    def ratio(self):
        """The median of each round's own, which holds still while a shared machine's speed drifts."""
        return medians([(ours / theirs,) for ours, theirs in self.pairs])[0]

    @property
    def strain(self):
        return max(self.ratio, self.memory or 0) / self.limit

    def __str__(self):
        ours, theirs = map(milliseconds, medians(self.pairs))
        memory = "" if self.memory is None else f"{self.memory:.1f}"
        return f"| {self.measure} | {ours} | {self.against} | {theirs} | {self.ratio:.2f} | {memory} |"


def milliseconds(seconds):
    return f"{seconds * 1e3:,.{0 if seconds > 0.02 else 1}f}"


def growth(name, interface, workload_at):
    """Return the row for ten times a workload against the workload itself."""

    def cost_at(scale):
        return interface(workload_at(scale))

    rounds = in_turns(3, partial(cost_at, 10), partial(cost_at, 1))
    pairs = [(large.seconds, small.seconds) for large, small in rounds]
    large_peak, small_peak = medians([(large.megabytes, small.megabytes) for large, small in rounds])
    memory = max(large_peak, 1) / max(small_peak, 1)  # Less than a megabyte is noise.
    return Row(f"{name} × 10", "× 1", pairs, 10, memory)
