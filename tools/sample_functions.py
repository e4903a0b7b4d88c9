"""Print random definitions and calls of functions with their summaries, to be read beside the code.

python tools/sample_functions.py -n 40 --seed 1 SCRIPT...
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bash2com.flow.calls import Definition
from bash2com.flow.frame import Frame
from bash2com.flow.graph import Step
from bash2com.flow.project import Flow
from bash2com.flow.view import View
from bash2com.ide.sourced import read_sourced
from bash2com.phrasing.context import Input
from bash2com.phrasing.reader import Reader, read_statement
from bash2com.shell import tree
from bash2com.shell.script import Script
from bash2com.text.wording import sentence


class Use(NamedTuple):
    """A definition or a call."""

    frame: Frame
    step: Step
    definition: Definition

    def says_more(self) -> bool:
        """Than the function's name."""
        assert self.step.node
        view = View(self.frame.module, self.frame.origin.offset)
        reader = Reader(self.frame.graph.source, view, brief=True)
        reader.headers_only = True
        return reader.command(self.step.node, Input(self.frame.is_fed(self.step))).known


def uses(path: Path) -> Iterator[tuple[str, Use]]:
    flow = Flow(Script(path.read_text(errors="replace"), path=str(path.resolve())), read_sourced)
    frames = list(flow.root.blocks())
    for frame in frames:
        for step in frame.graph.steps:
            if isinstance(step.node, tree.Function):
                frames.append(frame.definition(step).frame)
                yield "definitions", Use(frame, step, frame.definition(step))
            elif step.name and (called := frame.definitions(step.name, step)[0]):
                yield "calls", Use(frame, step, called[0])


def show(use: Use, is_call: bool, most_lines: int) -> None:
    flow = use.frame.module.flow
    statement = flow.root.script.statement_at(use.frame.spot(use.step).offset)
    if statement is None or statement.problem:
        return
    node = use.definition.node
    lines = use.definition.outer.graph.source.text[node.start : node.end].splitlines()
    lines = [each for each in lines if each.strip()]
    print(f"--- {flow.root.script.name}:{statement.line}")
    print(*lines[:most_lines], sep="\n")
    if len(lines) > most_lines:
        print(f"[{len(lines) - most_lines} more lines]")
    if is_call:
        print("CALL:", statement.code)
    print("=>", sentence(read_statement(flow, statement, brief=True).wording).plain())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", nargs="+", type=Path)
    parser.add_argument("-n", type=int, default=40, help="how many of each to print")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--lines", type=int, default=200, help="of each function, at most")
    parser.add_argument("--count", type=int, help="how many of each to count; all by default")
    parser.add_argument("--each", type=int, help="how many of each one script may give, at most")
    options = parser.parse_args()
    found: dict[str, list[Use]] = {"definitions": [], "calls": []}
    chance = random.Random(options.seed)
    for path in options.scripts:
        own = list(uses(path))
        chance.shuffle(own)
        for kind, every in found.items():
            every += [use for its_kind, use in own if its_kind == kind][: options.each]
    for kind, every in found.items():
        for use in chance.sample(every, min(options.n, len(every))):
            show(use, kind == "calls", options.lines)
    for kind, every in found.items():
        counted = chance.sample(every, min(options.count or len(every), len(every)))
        told = sum(use.says_more() for use in counted)
        share = told / (len(counted) or 1)
        print(f"{told} of {len(counted)} {kind} say more than the name: {share:.1%}")


if __name__ == "__main__":
    main()
