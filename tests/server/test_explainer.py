import pytest

from bash2com.errors import Bash2ComError
from bash2com.ide.explainer import Explainer
from bash2com.shell.script import Script
from bash2com_model.errors import Cancelled

LONG = 'find "$log_dir" -name "*.gz" -mtime +30 -print0 | xargs -0 rm -f'


class Scripted(Explainer):
    """An explainer whose network always prefers the option at one place."""

    def __init__(self, place=0):
        super().__init__()
        self.place, self.calls = place, []
        self._network.load = lambda: self

    def choose(self, sources, cancelled):
        self.calls += sources
        return [[9.0 * (at == self.place) for at in range(s.count("\t") + 1)] for s in sources]


def answer(explainer, code):
    explanation = explainer.explain_code(code)
    return explanation.source, explanation.summary.plain()


def test_without_a_network_the_rules_choose_and_the_detail_is_complete():
    explanation = Explainer("none").explain_code(LONG)
    assert explanation.source == "composed"
    assert explanation.summary.plain() == "Delete old `.gz` files under the log directory"
    assert "modified at least 31 days ago" in explanation.detail.plain()


def test_the_network_chooses_among_the_headlines():
    assert answer(Scripted(1), LONG) == ("model", "Delete old `.gz` files under `$log_dir`")


def test_with_no_choice_there_is_no_call_and_no_detail():
    explainer = Scripted()
    explanation = explainer.explain_code("rm old")
    assert (explanation.source, explanation.summary.plain()) == ("composed", "Delete `old`")
    assert explanation.detail is None
    assert explainer.calls == []


def test_a_choice_is_made_once():
    explainer = Scripted()
    assert answer(explainer, LONG) == answer(explainer, LONG)
    assert len(explainer.calls) == 1


def test_the_rules_choose_while_the_network_loads():
    explainer = Scripted(1)
    explainer.go_on_while_loading()
    assert answer(explainer, LONG) == answer(Explainer("none"), LONG)


def test_other_wordings_start_with_the_usual_one_and_end_with_the_complete():
    script = Script(LONG)
    first, *_, last = Scripted(1).wordings(script, script.statement_at(0))
    explanation = Scripted(1).explain_code(LONG)
    assert (first, last) == (explanation.summary, explanation.detail)


def test_cancellation():
    script = Script("rm a")
    with pytest.raises(Cancelled):
        Scripted().explain(script, script.statement_at(0), cancelled=lambda: True)


def test_a_comment_alone_is_refused():
    with pytest.raises(Bash2ComError, match="no command"):
        Scripted().explain_code("# nothing")


def test_a_bundle_of_format_1_opens_and_leaves_the_choice_to_the_rules(tiny_bundle):
    explainer = Explainer(tiny_bundle, "cpu")
    assert explainer.load().bundle.manifest.format == 1
    assert answer(explainer, LONG) == answer(Explainer("none"), LONG)


def test_the_shipped_network_chooses():
    source, summary = answer(Explainer(), LONG)
    assert source == "model"
    assert "delete" in summary.lower()
