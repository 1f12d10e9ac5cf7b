"""The table and the chart."""

from typing import NamedTuple

HEADER = "| work | beside | artifactd | the other | ratio | target |\n|---|---|--:|--:|--:|--:|"


class Row(NamedTuple):
    work: str
    beside: str
    ours: float
    theirs: float
    target: float | None = None
    unit: str = "s"

    @property
    def ratio(self):
        """Above 1, artifactd is the faster or the smaller."""
        return self.ours / self.theirs if self.unit == "calls/s" else self.theirs / self.ours

    def __str__(self):
        target = (
            "" if self.target is None else f"{self.target:.3g}" + " (missed)" * (self.ratio < self.target)
        )
        cells = (
            self.work,
            self.beside,
            self._shown(self.ours),
            self._shown(self.theirs),
            _number(self.ratio),
            target,
        )
        return f"| {' | '.join(cells)} |"

    def _shown(self, value):
        return f"{_number(value * 1000)} ms" if self.unit == "s" else f"{_number(value)} {self.unit}"


def chart(rows, path):
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "artifactd", "font.size": 9})
    rows = sorted(rows, key=lambda row: row.ratio)
    figure, axes = pyplot.subplots(figsize=(7.5, 0.27 * len(rows) + 0.8), layout="constrained")
    bars = axes.barh(
        [row.work.replace("`", "") for row in rows], [row.ratio - 1 for row in rows], left=1, color="#3b6ea5"
    )
    axes.bar_label(bars, [f"{_number(row.ratio)}x" for row in rows], padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(
        xscale="log",
        xlim=(0.5, rows[-1].ratio * 2),
        xlabel="times better than ollama-intern-mcp 2.10.0 (log scale)",
    )
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def _number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"
