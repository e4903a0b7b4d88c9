"""The tables of docs/paper.md and the plot of the ablations, from the committed results."""

import json
from collections.abc import Iterator
from pathlib import Path

from bash2com_training.bootstrap import Estimate, compare
from bash2com_training.scoring import SCORES

_Tables = dict[str, list[tuple[str, str, float]]]

_METRICS = ("BLEU-4", "METEOR", "ROUGE-L")
# Each ablation: its label, its results, and the paper's BLEU-4. The first is what the rest are
# compared with.
_TABLES: _Tables = {
    "Table 7: adversarial training": [
        ("None", "adversary-none", 28.28),
        ("FGSM", "adversary-fgsm", 25.22),
        ("FGM", "adversary-fgm", 29.14),
        ("PGD", "adversary-pgd", 29.91),
        ("NP-GD", "small", 32.57),
    ],
    "Table 8: MASA": [
        ("No MASA", "masa-off", 28.98),
        ("GRU", "masa-gru", 29.83),
        ("Bi-LSTM", "masa-bilstm", 30.24),
        ("LSTM", "adversary-none", 32.57),
    ],
}


def report(results: Path, corpora: Path | None, plot: Path) -> Iterator[str]:
    """Yield Markdown rows, and write the plot."""
    for path in sorted(results.glob(f"*/{SCORES}")):
        table = json.loads(path.read_text(encoding="utf-8"))
        cells = [f"{score:.2f}" for name, score in table["all"].items() if name != "rows"]
        apart = (f"{table['seen'][m]:.2f} / {table['unseen'][m]:.2f}" for m in _METRICS)
        yield _row(path.parent.name, *cells, *apart)
    gains: dict[str, list[Estimate]] = {}
    for title, ((_, base, _), *rows) in (tables := _finished(results)).items():
        yield f"\n{title}, minus {base}"
        for label, name, _ in rows:
            gaps = compare(results / name, results / base, corpora)
            gains.setdefault(title, []).append(gaps["BLEU-4"])
            yield _row(
                label, *(f"{v:+.2f} ({low:+.2f} to {high:+.2f})" for v, low, high in gaps.values())
            )
    if tables:
        _draw(tables, gains, plot)


def _finished(results: Path) -> _Tables:
    """The ablations that have results, and something to be compared with."""
    scored = {path.parent.name for path in results.glob(f"*/{SCORES}")}
    tables = {title: [row for row in rows if row[1] in scored] for title, rows in _TABLES.items()}
    return {
        title: rows for title, rows in tables.items() if rows[1:] and rows[0] == _TABLES[title][0]
    }


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _draw(tables: _Tables, gains: dict[str, list[Estimate]], path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3), layout="constrained")
    panels = figure.subplots(1, len(tables), sharex=True, squeeze=False)[0]
    for panel, (title, ((base, _, base_bleu), *rows)) in zip(panels, tables.items(), strict=True):
        labels = [label for label, _, _ in rows]
        reach = [[g.value - g.low for g in gains[title]], [g.high - g.value for g in gains[title]]]
        values = [gain.value for gain in gains[title]]
        panel.axvline(0, color="grey", linewidth=1)
        panel.errorbar(
            values,
            labels,
            xerr=reach,
            fmt="o",
            capsize=3,
            label="Here (all-MiniLM-L6-v2), 95% interval",
        )
        panel.plot(
            [bleu - base_bleu for _, _, bleu in rows],
            labels,
            "x",
            label="Quoted from the paper (CodeBERT)",
        )
        panel.set(
            title=title, xlabel=f'BLEU-4, minus that of "{base}"', ylim=(len(rows) - 0.5, -0.5)
        )
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ablations"}):
        figure.savefig(path, metadata={"Date": None})
