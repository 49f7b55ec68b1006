"""Draws docs/benchmarks.svg from the tables in docs/benchmarks.md, so each figure stands once."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parent.parent / "docs"
SECTIONS = {"Training": "a whole fit, two threads", "Scoring": "one thread"}


def speed_ups(page: str, heading: str) -> dict[str, float]:
    """The first and last cells of each row of the section's first table."""
    table = re.findall(rf"## {heading}\n.*?\n((?:\|[^\n]*\n)+)", page, re.DOTALL)[0]
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]
    return {row[0]: float(row[-1]) for row in rows}


def main() -> None:
    page = (DOCS / "benchmarks.md").read_text(encoding="utf-8")
    tables = {heading: speed_ups(page, heading) for heading in SECTIONS}
    heights = [len(table) for table in tables.values()]
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "hornbeam", "font.size": 9}
    figure, panels = plt.subplots(
        len(tables), figsize=(7.5, 1.4 + sum(heights) / 4), height_ratios=heights, layout="tight"
    )
    for axes, (heading, table) in zip(panels, tables.items(), strict=True):
        axes.bar_label(axes.barh(list(table), table.values(), color="#3f7d4e"), padding=3)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set_title(f"{heading}, {SECTIONS[heading]}: times the fastest peer", loc="left")
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "benchmarks.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
