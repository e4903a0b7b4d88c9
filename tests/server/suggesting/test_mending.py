import re
from pathlib import Path

import pytest

from bash2com.suggesting.mending import mended
from bash2com.suggesting.operands import fill
from bash2com.suggesting.systems import read_for_system

LINES = Path(__file__).with_name("mends.txt").read_text(encoding="utf-8").splitlines()


def cases():
    text = None
    for line in LINES:
        if line.startswith("  "):
            written, _, expected = line.strip().partition(" => ")
            yield pytest.param(text, written, expected or written, id=f"{text}: {written}")
        elif line and not line.startswith("#"):
            text = line


@pytest.mark.parametrize(("text", "written", "expected"), list(cases()))
def test_what_an_output_becomes(text, written, expected):
    request = read_for_system(text)
    output = written
    for slot, literal in request.slots.items():
        output = re.sub(rf"(?<=[ =]){re.escape(literal.text)}(?!\S)", slot, f" {output}")[1:]
    assert fill(mended(output, request), request).code == expected
