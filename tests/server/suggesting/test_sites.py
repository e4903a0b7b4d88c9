import pytest

from bash2com.shell.script import Script
from bash2com.suggesting.sites import request_site


def site_in(marked):
    script = Script(marked.replace("‸", ""))
    return script.text, request_site(script, script.line_of(marked.index("‸")))


@pytest.mark.parametrize(
    ("marked", "request_text", "expected"),
    [
        ("‸# list files\n", "list files", "# list files\nls\n"),
        ("‸# list files", "list files", "# list files\nls"),
        ("\ufeff‸#list files\r\npwd\r\n", "list files", "\ufeff#list files\r\nls\r\npwd\r\n"),
        ("f() {\n\t# list‸\n\tpwd\n}", "list", "f() {\n\t# list\n\tls\n\tpwd\n}"),
        ("if a; then\n  # list‸\nfi\n", "list", "if a; then\n  # list\n  ls\nfi\n"),
        (
            "‸# list logs\n# older than x\n",
            "list logs older than x",
            "# list logs\n# older than x\nls\n",
        ),
        ("# list logs in\n# there‸\n", "list logs in there", "# list logs in\n# there\nls\n"),
        ("‸# list logs\n# count them\n", "list logs", "# list logs\nls\n# count them\n"),
        ("#!/bin/sh\n‸# list logs\n", "list logs", "#!/bin/sh\n# list logs\nls\n"),
    ],
)
def test_the_command_goes_below_its_comment(marked, request_text, expected):
    text, site = site_in(marked)
    assert site.text == request_text
    assert text[: site.offset] + site.insertion("ls") + text[site.offset :] == expected


@pytest.mark.parametrize(
    "marked",
    [
        "‸",
        "‸#\n",
        "‸# ------\n",
        "‸#!/bin/bash\n",
        "‸# shellcheck disable=SC2086\nls",
        "pwd # list ‸files\n",
        "cat <<E\n‸# list files\nE\n",
        "echo '\n‸# list files\n'\n",
        "pwd |\n‸# list files\nsort\n",
        "pwd &&\n‸# list files\nsort\n",
        "a=(\n‸# list files\nb\n)\n",
        "case $a in\n‸# list files\nb) pwd ;;\nesac\n",
    ],
)
def test_where_no_command_can_go(marked):
    assert site_in(marked)[1] is None
