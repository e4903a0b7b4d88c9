"""Uses an installed bash2com as an editor would. `tests/install` runs this."""

import importlib.util
import sys
from pathlib import Path

import bash2com
from bash2com.ide.explainer import Explainer
from bash2com.suggesting.suggester import Suggester
from lsp_client import Client

CODE = 'rm -rf "$build"'

assert Path(bash2com.__file__).is_relative_to(sys.prefix)
assert not any(map(importlib.util.find_spec, ["torch", "bash2com_training", "bash2com_export"]))

explanation = Explainer().explain_code(CODE)
assert explanation.source == "model"

first, *_ = Suggester(Explainer()).suggest("count the lines in notes.txt")
assert first.code == "wc -l notes.txt"

with Client() as client:
    client.initialize()
    (cursor,) = client.open(f"#!/bin/sh\n‸{CODE}\n")
    assert explanation.summary.markdown() in str(client.hover(cursor))
    action = client.request("codeAction/resolve", client.actions(cursor)["Generate comment"])
    assert client.edited(action["edit"]) == f"#!/bin/sh\n# {explanation.summary.plain()}\n{CODE}\n"
