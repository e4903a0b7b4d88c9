import pytest
from bash2com.neural.masking import mask

from bash2com.errors import Bash2ComError
from bash2com.ide.explainer import Explainer
from bash2com.phrasing.reader import read_code
from bash2com.shell.script import Script
from bash2com_model.errors import Cancelled
from bash2com_model.runner import Candidate


class Scripted(Explainer):
    """An explainer whose network gives the same candidates for everything."""

    def __init__(self, *outputs):
        super().__init__()
        self.outputs, self.calls = outputs, []
        self._network.load = lambda: self

    def generate(self, sources, beam, cancelled):
        self.calls.append((sources, beam))
        return [[Candidate(text, 0.0) for text in self.outputs[:beam]] for _ in sources]


def answer(explainer, code):
    explanation = explainer.explain_code(code)
    return explanation.source, explanation.summary.plain()


def test_a_passing_candidate_is_shown_in_the_networks_words():
    explainer = Scripted("remove §1")
    assert answer(explainer, "rm old") == ("model", "Remove `old`")
    assert explainer.calls == [(["<house> rm §1"], 1)]


def test_the_beam_widens_only_after_a_failure():
    explainer = Scripted("copy §2 to §1", "copy §1 to §2")
    assert answer(explainer, "cp a b") == ("model", "Copy `a` to `b`")
    assert [beam for _, beam in explainer.calls] == [1, 4]


def test_wrong_candidates_are_never_shown():
    assert answer(Scripted("list §1", "delete §2"), "rm old") == ("composed", "Delete `old`")


def test_statements_with_one_template_are_decoded_once():
    explainer = Scripted("remove §1")
    assert [answer(explainer, f"rm {name}")[1] for name in "ab"] == ["Remove `a`", "Remove `b`"]
    assert len(explainer.calls) == 1


def test_other_wordings_start_with_the_usual_one():
    script = Script("tail -n 5 f")
    wordings = Scripted("show the last §1 lines of §2").wordings(script, script.statement_at(0))
    assert [text.plain() for text in wordings] == [
        "Show the last 5 lines of `f`",
        "Print the last 5 lines of `f`",
        "Print the last 5 lines in `f`",
    ]


def test_cancellation():
    script = Script("rm a")
    with pytest.raises(Cancelled):
        Scripted().explain(script, script.statement_at(0), cancelled=lambda: True)


def test_a_comment_alone_is_refused():
    with pytest.raises(Bash2ComError, match="no command"):
        Scripted().explain_code("# nothing")


def test_a_bundle_that_was_just_trained_is_served(tiny_bundle):
    explainer = Explainer(tiny_bundle, "cpu")
    assert answer(explainer, "mkdir out") == ("model", "Create directory `out`")


@pytest.mark.parametrize("code", ["rm -rf build", "tar -xzf a.tgz -C out", "git pull --rebase"])
def test_the_shipped_network_words_everyday_commands(code):
    assert Explainer().explain_code(code).source == "model"


def test_a_statement_too_long_for_the_network_is_composed_whole():
    code = "cat a | " + " | ".join(["sed -e s/x/y/g -e s/y/z/g"] * 7) + " | wc -c"
    explainer = Explainer()
    assert not explainer.load().fits(mask(read_code(code)).source)
    source, summary = answer(explainer, code)
    assert source == "composed"
    assert summary.endswith("count the bytes")
