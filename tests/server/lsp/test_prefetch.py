import os
import sys
import time

SPY = """
import sys
from bash2com.ide.explainer import Explainer

original = Explainer.explain

def explain(self, script, statement, *rest):
    explanation = original(self, script, statement, *rest)
    print(statement.line, file=sys.stderr, flush=True)
    return explanation

Explainer.explain = explain
"""


def test_the_nearest_statements_are_explained_once_and_ahead_of_time(start, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(SPY)
    client = start(env={"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])})
    cursors = client.open("\n" * 20 + "‸frobnicate\n" * 80)

    def explained():
        return sorted(map(int, client.log().split()))

    assert client.hover(cursors[29])
    for _ in range(1000):
        if len(explained()) == 8:
            break
        time.sleep(0.05)
    assert explained() == list(range(46, 54))
    for line in (50, 49, 51):
        assert client.hover(cursors[line - 21] + 3)
    assert [line for line in explained() if line in (49, 50, 51)] == [49, 50, 51]


ENDLESS = """
import sys
from bash2com.phrasing import commands
from bash2com.shell.pausing import pause

original = commands.simple

def simple(context, node, stdin):
    if node.words[0].text == "endless":
        print("begun", file=sys.stderr, flush=True)
        while True:
            pause()
    return original(context, node, stdin)

commands.simple = simple
"""


def test_a_cancelled_hover_does_not_hold_up_another_document(start, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(ENDLESS)
    client = start(env={"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])})
    request = client.start("textDocument/hover", client.at(*client.open("‸endless")))
    while "begun" not in client.log():
        client.request("bash2com/status")
    client.notify("$/cancelRequest", {"id": request})
    other = "file:///scripts/other.sh"
    assert client.hover(*client.open("‸ls -l", other), other)
