import pytest

from bash2com.cli.drafts import Plan, draft_of
from bash2com.ide.comments import applied
from bash2com.ide.explainer import Explainer
from bash2com.ide.files import opened
from bash2com.phrasing.reader import read_code
from bash2com.shell.script import Script
from bash2com.text.wording import sentence
from lsp_client import CAPABLE, URI, ResponseError

GENERATE, FILE = "Generate comment", "Comment this file"
COMMAND = {"command": "bash2com.commentFile", "arguments": [URI]}
A, B = "mkdir -p logs", "cp -r src backup"
HARD, HARDER = "name=${path##*/}", "umask 077"
# A marked script, and the same with `{code}` for its headline and `[code]` for its sentence.
COMMENTED = [
    (f"#!/bin/sh\n‸{A}\n", f"#!/bin/sh\n# {{{A}}}\n{A}\n"),
    (f"f() {{\r\n\t{A}‸\r\n}}", f"f() {{\r\n\t# {{{A}}}\r\n\t{A}\r\n}}"),
    (f"‸  {A}", f"  # {{{A}}}\n  {A}"),
    (f"\ufeff‸{A}", f"\ufeff# {{{A}}}\n{A}"),
    (f"{A}; ‸{B}\n", f"# {{{A}; {B}}}\n{A}; {B}\n"),
    ("cp -r \\\n ‸src backup\n", f"# {{{B}}}\ncp -r \\\n src backup\n"),
    ("‸frobnicate\n", "# {frobnicate}\nfrobnicate\n"),
    (f"‸{A}\nfrobnicate\n{B}\n‸{A}\n", f"# [{A}]\n{A}\nfrobnicate\n# [{B}]\n{B}\n{A}\n"),
    (f"‸# Mine\n{A}\n{B}‸", f"# Mine\n{A}\n# {{{B}}}\n{B}"),
]
LEFT_ALONE = ["‸", "ls\n‸\nls", f"# Mine\n‸{A}", "‸#!/bin/sh\nls", "‸echo 'half"]
LONG = "".join(f"{A}{n}\n" for n in range(20_000))


def commented(code):
    text = applied(code, draft_of(Explainer(), opened("a.sh", code), Plan(500)).edits)
    assert text.startswith("# ")
    return text


def with_summaries(template, summary):
    for code in (A, B, f"{A}; {B}", "frobnicate"):
        complete = sentence(read_code(code).wording)
        template = template.replace(f"{{{code}}}", summary(code).plain())
        template = template.replace(f"[{code}]", complete.plain())
    return template


@pytest.mark.parametrize(("marked", "expected"), COMMENTED)
def test_generate_comment(client, summary, marked, expected):
    client.configure(commentWidth=500)
    action = client.actions(*client.open(marked))[GENERATE]
    assert "edit" not in action
    edit = client.request("codeAction/resolve", action)["edit"]
    assert client.edited(edit) == with_summaries(expected, summary)


@pytest.mark.parametrize("marked", LEFT_ALONE)
def test_no_comment_is_offered(client, marked):
    assert set(client.actions(*client.open(marked))) <= {FILE, "Explain this script"}


def test_the_edit_is_versioned(client, summary):
    client.open("")
    client.edit(0, 0, "\nfrobnicate")
    action = client.request("codeAction/resolve", client.actions(1)[GENERATE])
    edit = {"range": client.range(1, 1), "newText": f"# {summary('frobnicate').plain()}\n"}
    assert action["edit"] == {
        "documentChanges": [{"textDocument": {"uri": URI, "version": 2}, "edits": [edit]}]
    }


def test_an_action_is_not_resolved_against_a_later_text(client):
    action = client.actions(*client.open(f"‸{A}"))[GENERATE]
    client.edit(0, 0, "cat <<E\n")
    with pytest.raises(ResponseError, match="has changed"):
        client.request("codeAction/resolve", action)


def test_a_client_that_cannot_resolve_gets_the_edit_at_once(start, summary):
    client = start({})
    actions = client.actions(*client.open(f"‸{A}\n"))
    assert client.edited(actions[GENERATE]["edit"]) == f"# {summary(A).plain()}\n{A}\n"
    assert FILE not in actions


def test_a_client_that_cannot_apply_edits_resolves_the_file(start):
    client = start({"textDocument": CAPABLE["textDocument"]})
    action = client.request(
        "codeAction/resolve", client.actions(*client.open(f"‸\n{HARD}\n"))[FILE]
    )
    assert client.edited(action["edit"]) == f"\n{commented(HARD)}\n"


@pytest.mark.parametrize("code", [A, B, "ls -l", "rm -rf build"])
def test_other_wordings_are_offered_when_asked_for(client, code):
    client.configure(commentWidth=500)
    script = Script(code)
    others = [text.plain() for text in Explainer().wordings(script, script.statement_at(0))[1:]]
    actions = client.actions(*client.open(f"‸{code}"))
    assert list(actions) == [GENERATE, *(f"Comment: {other}" for other in others), FILE]
    for other in others:
        assert client.edited(actions[f"Comment: {other}"]["edit"]) == f"# {other}\n{code}"
    assert list(client.actions(0, triggerKind=2)) == [GENERATE, FILE]


@pytest.mark.parametrize(
    ("only", "offered"), [("quickfix", False), ("source.fixAll", False), ("refactor", True)]
)
def test_other_kinds_of_action_are_left_to_other_servers(client, only, offered):
    assert bool(client.actions(*client.open(f"‸{A}"), only=[only])) == offered


def test_comment_this_file_is_one_edit_with_progress(client):
    client.configure(commentWidth=500)
    [cursor] = client.open(f"‸{HARD}\n{A}\n{B}\n{HARDER}\necho 'half\n")
    command = client.actions(cursor)[FILE]["command"]
    assert command == COMMAND | {"title": FILE}
    client.request("workspace/executeCommand", COMMAND)
    [change] = client.take("workspace/applyEdit")
    assert client.edited(change["edit"]) == (
        f"{commented(HARD)}\n{A}\n{B}\n{commented(HARDER)}\necho 'half\n"
    )
    steps = [(p["value"]["kind"], p["value"].get("percentage")) for p in client.take("$/progress")]
    assert steps == [("begin", 0), ("report", 50), ("report", 100), ("end", None)]


def test_a_file_with_nothing_to_add_says_so(client):
    client.open("frobnicate\n")
    client.request("workspace/executeCommand", COMMAND)
    assert client.take("workspace/applyEdit") == []
    assert ["nothing to add" in message for message in client.messages()] == [True]


@pytest.mark.parametrize("interruption", ["button", "cancelRequest", "edit"])
def test_commenting_can_be_stopped_and_does_not_block_hovers(client, interruption):
    client.open(LONG)
    request = client.start("workspace/executeCommand", COMMAND)
    token = client.expect("$/progress")["token"]
    assert client.hover(0)
    if interruption == "cancelRequest":
        client.notify("$/cancelRequest", {"id": request})
        with pytest.raises(ResponseError, match="cancel"):
            client.result(request)
    else:
        if interruption == "button":
            client.notify("window/workDoneProgress/cancel", {"token": token})
        else:
            client.edit(0, 0, "\n")
        assert client.result(request) is None
    assert client.take("$/progress")[-1] == {"token": token, "value": {"kind": "end"}}
    assert client.take("workspace/applyEdit") == []


def test_commenting_the_file_is_a_source_action(client):
    [cursor] = client.open(f"‸{A}")
    assert FILE not in client.actions(cursor, only=["refactor.rewrite"])
    assert list(client.actions(cursor, only=["source"])) == [FILE, "Explain this script"]


@pytest.mark.parametrize(
    ("text", "language", "cause"),
    [
        (f'{A}\nsed 1,3d "$0"\n', "sh", "line 2 may read"),
        (f"#!/usr/bin/perl\n{A}\n", "sh", "Perl"),
        (f"{A}\n", "python", "Python"),
    ],
)
def test_a_file_that_comments_could_break_is_left_alone(client, start, text, language, cause):
    client.open(text, language=language)
    assert (client.actions(text.index(A), triggerKind=2), client.messages()) == ({}, [])
    client.request("workspace/executeCommand", COMMAND)
    assert client.take("workspace/applyEdit") == []
    assert [cause in message for message in client.messages()] == [True]
    client = start({"textDocument": {"codeAction": {"disabledSupport": True}}})
    client.open(text, language=language)
    assert cause in client.actions(text.index(A))[GENERATE]["disabled"]["reason"]


def test_a_long_script_is_checked_when_the_action_is_chosen(client):
    client.open(f"{A}\n" * 2000 + 'tail "$0"\n')
    action = client.actions(0, triggerKind=2)[GENERATE]
    assert "edit" not in client.request("codeAction/resolve", action)
    assert ["line 2001 may read" in message for message in client.messages()] == [True]


def test_the_kind_of_file_follows_its_shebang(client):
    client.open(f"#!/usr/bin/perl\n{A}")
    assert client.hover(20) is None
    client.edit(11, 15, "bash")
    assert client.hover(20)
