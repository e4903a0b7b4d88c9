import pytest

from bash2com.suggesting.sed_syntax import is_sed_script

VALID = [
    "s/a/b/g", r"s|/a\||b|2", "s/[/]//;s/a/b/", "1d;$d", "/a/,/b/p", "/a/!d", "0~2p", "2,+3d",
    "5{p;q}", "/x/{n;d;}", ":a;N;$!ba;s/\\n/ /g", "1i id,name", "y/ab/cd/", "$=", r"\,a/b,d", "",
]  # fmt: skip
INVALID = ["14", "BEGIN,ENDp", "s/_/g", "s/a/b/z", "/a/", "5{p", "p}", "/a", "dd", "1i"]


@pytest.mark.parametrize("script", VALID + INVALID)
def test_a_script_is_judged_as_sed_would(script):
    assert is_sed_script(script) == (script in VALID)
