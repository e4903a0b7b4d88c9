import pytest

from bash2com.suggesting.clauses import gist
from bash2com.suggesting.request import read_request
from bash2com.suggesting.rewording import reworded


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("list the empty files without deleting them", "list the empty files"),
        ("undo the last commit but keep my changes", "undo the last commit"),
        ("my disk is full, show the largest files", "show the largest files"),
        ("list the empty files", None),
        ("list the files that don't match it", None),
        ("my disk is full, empty it", None),
    ],
)
def test_the_gist_is_the_bare_order(text, order):
    found = gist(read_request(text))
    assert (found and " ".join(word for word, _ in found.pieces)) == order


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("list the files on my desktop", "list the files in ~/Desktop"),
        ("the load on my desktop computer", "the load on my desktop computer"),
        ("search for 'on my desktop'", "search for 'on my desktop'"),
        ("reload my bashrc", "reload ~/.bashrc"),
        ("wait half an hour", "wait 30 minutes"),
        ("find `a.txt' here", "find 'a.txt' here"),
    ],
)
def test_an_allusion_is_written_out(text, read):
    assert reworded(text) == read
