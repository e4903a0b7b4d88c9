import pytest

from bash2com.phrasing.clause import say
from bash2com.text.features import Feature, has, is_singular, marked, opens_with, takes_pronoun
from bash2com.text.wording import Quote, sentence


@pytest.mark.parametrize("text", ["if a, then b", "NUL", "printing"])
@pytest.mark.parametrize("bare", [False, True])
def test_the_text_of_a_script_has_no_grammar(text, bare):
    assert not has(Quote(text, bare=bare), *set(Feature) - {Feature.CODE})


def test_a_mark_goes_to_the_first_word_and_changes_none():
    wording = ("", marked(Feature.LOOP, (), say("for each {0}", Quote("x"))))
    assert opens_with(wording, Feature.LOOP)
    assert not opens_with(("then ", wording), Feature.LOOP)
    assert sentence(wording).plain() == "For each `x`"


@pytest.mark.parametrize(
    ("text", "singular"),
    [("the user's name", True), ("the number of lines", True), ("the lines of `f`", False)],
)
def test_number(text, singular):
    assert is_singular(say(text)) == singular


@pytest.mark.parametrize(
    ("text", "fits"),
    [("delete ", True), ("wipe and then delete ", True), ("go to ", True), ("add branch ", False)],
)
def test_where_a_pronoun_fits(text, fits):
    assert takes_pronoun(say(text)) == fits
