"""Pins the sentence and risks of every glossary example and model-labelled command.

Running this rewrites the files, so that `git diff tests/snapshots` shows each change of wording.
"""

from collections.abc import Iterable
from pathlib import Path

from bash2com.glossary import entries, idiom_files
from bash2com.phrasing.reader import read_code
from bash2com.text.wording import phrase, sentence

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "tests/snapshots"


def commands() -> dict[str, list[str]]:
    """The code to pin, by the name of its snapshot."""
    families = (entries.load(name).family() for name in sorted(entries.names()))
    groups = {"glossary": [code for family in families for e in family for code in e.examples]}
    groups["idioms"] = [c for one in idiom_files.everything() for c in (*one.examples, *one.unlike)]
    for table in sorted((ROOT / "training/data/labelled").glob("*.tsv")):
        rows = table.read_text(encoding="utf-8").splitlines()
        groups[table.stem] = [row.split("\t")[0] for row in rows]
    return groups


def rendered(codes: Iterable[str]) -> str:
    lines = []
    for code in dict.fromkeys(codes):
        reading = read_code(code)
        lines.append("$ " + code.replace("\n", "⏎"))
        lines.append(sentence(reading.wording).plain() if reading else "(not valid Bash)")
        lines += (f"! {phrase(risk).plain()}" for risk in (reading.risks if reading else ()))
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    for name, codes in commands().items():
        (FOLDER / f"{name}.txt").write_text(rendered(codes), encoding="utf-8")
