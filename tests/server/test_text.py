import pytest

from bash2com.text.prose import Code, Text


@pytest.mark.parametrize(
    ("piece", "plain", "markdown"),
    [
        (Code("a*b"), "`a*b`", "`a*b`"),
        (Code("`a`"), "`` `a` ``", "`` `a` ``"),
        (Code("a\nb\x1b[0m"), r"`a\nb\x1b[0m`", r"`a\nb\x1b[0m`"),
        (Code("a\u202eb"), r"`a\u202eb`", r"`a\u202eb`"),
        ("[a](b) <i>", "[a](b) <i>", r"\[a\](b) \<i\>"),
        ("https://example.com", "https://example.com", r"https\://example.com"),
    ],
)
def test_text_stays_text(piece, plain, markdown):
    assert (Text((piece,)).plain(), Text((piece,)).markdown()) == (plain, markdown)
