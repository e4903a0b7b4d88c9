"""What each host takes for shell code: the statements, with its expressions as it spells them."""

import pytest

from bash2com.errors import Bash2ComError
from bash2com.ide.files import opened

WORKFLOW = ".github/workflows/ci.yml"


def job(steps, settings="runs-on: ubuntu-latest"):
    return f"jobs:\n  a:\n    {settings}\n    steps:\n" + "".join(f"    - {s}\n" for s in steps)


MATRIX = "runs-on: ${{ matrix.os }}\n    strategy: {matrix: {os: [ubuntu-24.04, windows-2025]}}"
CASES = [
    ("Dockerfile", "FROM a\nrun --mount=type=cache,target=/x --network=none ls\nCOPY a b", ["ls"]),
    ("Dockerfile", "FROM a\nRUN a\\\n# no\n\nb 'c\\\nd'", ["ab 'cd'"]),
    ("Dockerfile", "FROM a\nRUN a && b", ["a && b"]),
    ("Dockerfile", "FROM a\nRUN a && b \\\n && c", ["a", "b", "c"]),
    ("Dockerfile", "FROM a\nRUN a && b || c && d && e", ["a && b || c", "d", "e"]),
    ("Dockerfile", "FROM a\nRUN a && b && [ -f x ] && rm y", ["a", "b", "[ -f x ] && rm y"]),
    ("Dockerfile", "FROM a\nRUN a && b && c; d", ["a && b && c", "d"]),
    ("Dockerfile", "FROM a\nRUN a && b && c &", ["a && b && c &"]),
    ("Dockerfile", "FROM a\nRUN a # b \\\n c", ["a"]),
    ("Dockerfile", "# escape=`\nFROM a\nRUN a `\n;b\\\nRUN c", ["a", "b\\", "c"]),
    ("Dockerfile", "FROM a\nRUN <<EOF\na\nb\nEOF\nRUN c", ["a", "b", "c"]),
    ("Dockerfile", "FROM a\nRUN <<EOF\n#!/usr/bin/env python\na\nEOF", []),
    ("Dockerfile", "FROM a\nRUN cat <<-'E' >f\nRUN a\n\tE\nRUN b", ["cat <<-'E' >f", "b"]),
    ("Dockerfile", "FROM a\nCOPY <<E /f\nRUN a\nE", []),
    ("Dockerfile", 'FROM a\nRUN echo "<<E"\nRUN b', ['echo "<<E"', "b"]),
    ("Dockerfile", 'FROM a\nCMD ["rm", "$H/it\'s", ""]', ["rm '$H/it'\\''s' ''"]),
    ("Dockerfile", 'FROM a\nCMD ["/bin/sh", "-ec", "a; b \\"c\\""]', ["a", 'b "c"']),
    ("Dockerfile", 'FROM a\nENTRYPOINT ["ls"]\nCMD ["-l"]', ["ls -l"]),
    ("Dockerfile", 'FROM a\nCMD ["--help"]', []),
    ("Dockerfile", 'FROM a\nCMD ["ls", ', []),
    ("Dockerfile", 'FROM a\nRUN [ "$a" ] || b', ['[ "$a" ] || b']),
    (
        "Dockerfile",
        "FROM a\nHEALTHCHECK --interval=5s CMD a\nHEALTHCHECK NONE\nONBUILD RUN b",
        ["a", "b"],
    ),
    ("Containerfile", 'FROM a AS w\nSHELL ["pwsh"]\nRUN a\nFROM w\nRUN b\nFROM a\nRUN c', ["c"]),
    ("Dockerfile", "FROM mcr.microsoft.com/windows/servercore\nRUN del a", []),
    (WORKFLOW, job(["run: a ${{ b }} '${{ c }}'"]), ["a ${{ b }} '${{ c }}'"]),
    (WORKFLOW, job(["run: a ${{ format('}}{0}', b) }}"]), ["a ${{ format('}}{0}', b) }}"]),
    (
        WORKFLOW,
        job(["run: |\n        a\n        b", "run: >-\n        c\n        d"]),
        ["a", "b", "c d"],
    ),
    (WORKFLOW, job(['run: "a\\x20\\"b\\"\\nc"', "run: 'd ''e'''"]), ['a "b"', "c", "d 'e'"]),
    (WORKFLOW, job(["run: &x a", "run: *x", "{run: b, shell: sh}", "with: {run: c}"]), ["a", "b"]),
    (WORKFLOW, job(["run: a\n      shell: pwsh", "run: b\n      shell: bash -l {0}"]), ["b"]),
    (WORKFLOW, "defaults: {run: {shell: python}}\n" + job(["run: a"]), []),
    (WORKFLOW, job(["run: a", "{run: b, shell: bash}"], "runs-on: windows-2025"), ["b"]),
    (WORKFLOW, job(["run: a", "{run: b, if: runner.os == 'Windows'}"], MATRIX), ["a"]),
    (
        WORKFLOW,
        job(["run: a", 'name: "half\n      run: b', "run: c\n      she", "run: d"]),
        ["a", "b", "c", "d"],
    ),
    (WORKFLOW, "\ufeff" + job(["name: é😀\x85\udce9", "run: a é"]).replace("\n", "\r\n"), ["a é"]),
    (WORKFLOW, "[" * 100_000, []),
    ("action.yml", "runs:\n  steps:\n  - {run: a, shell: bash}", ["a"]),
    ("copy.yml", "on: push\n" + job(["run: a"]), ["a"]),
    (
        ".gitlab-ci.yml",
        ".s: &s [a]\nj:\n  tags: [b]\n  script:\n  - *s\n  - c\n  after_script: d",
        ["a", "c", "d"],
    ),
    (
        ".gitlab-ci.yml",
        "j:\n  script:\n  - !reference [.a, script]\n  - echo a: b\nvariables: {script: c}",
        [],
    ),
    (".gitlab-ci.yml", ".w: {tags: [windows]}\nj: {extends: .w, script: a}\nk: {script: b}", ["b"]),
    (
        ".gitlab-ci.yml",
        "j: &j\n  script: &s [*s, 'a $[[ inputs.b ]]']\n  <<: *j",
        ["a $[[ inputs.b ]]"],
    ),
    ("compose.yaml", "services:\n  a: {command: rm '*' $A $$B}", ["rm '*' $A '$B'"]),
    ("compose.yaml", 'services:\n  a:\n    command: sh -c "a $$B; c"', ["a $B", "c"]),
    ("compose.yaml", "services:\n  a: {entrypoint: [sh, -c], command: [a; b]}", ["a", "b"]),
    ("compose.yaml", "services:\n  a: {entrypoint: ls, command: -l}", ["ls -l"]),
    ("compose.yaml", "services:\n  a: {command: server /data}\n  b: {command: --port 1}", []),
    ("compose.yaml", "services:\n  a: {command: ls && ls}", []),
    ("compose.yaml", "services:\n  a: {healthcheck: {test: [CMD-SHELL, a || b]}}", ["a || b"]),
    (
        "Makefile",
        "a: b\n\t-@a $$b $(c) $@\n\n# d\nifdef E\n\tf\nendif\nG = 1\n\th",
        ["a $b $(c) $@", "f"],
    ),
    ("Makefile", "a: ; b\nc: D = e; f\n\tg", ["b"]),
    ("Makefile", "A := $(strip $(shell b $(c))) # $(shell d)\nE != f \\\n  g", ["b $(c)", "f g"]),
    ("Makefile", "define A\nb:\n\tc\nendef\nd:\n\t$(info e)\n\t@# f", []),
    ("Makefile", "a:\n\tb $$$(C) \\$(D)", ["b $$(C) \\$(D)"]),
    ("Makefile", ".RECIPEPREFIX = >\na:\n> b", ["b"]),
    ("Makefile", ".ONESHELL:\na:\n\t@if b\n\tthen c\n\tfi", ["if b\nthen", "c"]),
    ("Makefile", "SHELL := /usr/bin/python3\na:\n\tb", []),
    ("Makefile.in", "a:\n\t@SED@ b", ["@SED@ b"]),
    ("a.md", "ls\n\n    ls\n\n```python\nls\n```\n```\nls\n```", []),
    ("a.md", "> 1. x\n>    ~~~bash title=a\n>    ls\n>    pwd\n>    ~~~", ["ls", "pwd"]),
    ("a.md", "```console\n$ a \\\n> b\nls\nme@x:~$ c\n# d\n```", ["a \\\nb", "c"]),
    ("a.md", "```sh\n$ a\nls\n```\n```\n$ b\n```", ["a", "b"]),
    (
        "a.md",
        "```sh\nimage: a\n- b\nDone, sleep 1\nrm [options] a\nmake b    builds b\ncp <old name> b",
        ["cp <old name> b"],
    ),
    (
        "package.json",
        '{"a": {"scripts": {"b": "c"}}, "scripts": {"//": "d", "e": "f \\"\\u00e9\\""}}',
        ['f "é"'],
    ),
    ("package.json", '{"scripts": {\n"a": "half\n"b": "c \\ud83d\\ude00"', ["c 😀"]),
    ("crontab", "A=b c\n# 1 * * * * ls\n1 * * * mon ls \\%a%b\n@daily /c", ["ls %a", "/c"]),
    ("/etc/cron.d/a", "1 * * * * deploy a", ["a"]),
    ("a.cron", "1 * * * * root a\n2 * * * * b c", ["a", "c"]),
    ("crontab", "1 * * * * deploy /a", []),
    ("crontab", "SHELL=/bin/tcsh\n1 * * * * ls", []),
    ("a.cron", "#!/bin/sh\nls", ["ls"]),
    (
        "a.bats",
        '@test "a b" {\n  run -1 c\n  run ! d\n  echo "\nrun e"\n}',
        ["c", "! d", 'echo "\nrun e"'],
    ),
]


@pytest.mark.parametrize(("name", "text", "codes"), CASES, ids=range(len(CASES)))
def test_statements(name, text, codes):
    found = opened(name, text).passages()
    assert [each.shell.restored(each.statement.code).strip() for each in found] == codes


@pytest.mark.parametrize("name", ["playbook.yml", "tsconfig.json", "notes.txt"])
def test_other_files_are_refused(name):
    with pytest.raises(Bash2ComError, match="not a shell script"):
        opened(name, "run: ls")


@pytest.mark.parametrize(
    ("name", "marked", "code"),
    [
        ("Dockerfile", "FROM a\nRUN a && b \\\n && ‸c d", "&& c d"),
        ("Dockerfile", "FROM a\nRUN a ‸&& b && c", "&& b"),
        ("Dockerfile", "FROM a\nR‸UN a", None),
        ("Dockerfile", "FROM a\nRUN a \\\n# ‸b\n c", None),
        ("Dockerfile", 'FROM a\nCMD ["l‸s", "a"]', '"ls", "a"'),
        ("Dockerfile", 'FROM a\nCMD [‸"ls", "a"]', '"ls", "a"'),
        (WORKFLOW, job(["r‸un: a"]), None),
        (WORKFLOW, job(['run: "a; b \\"${{ ‸c }}\\"" # d']), 'b \\"${{ c }}\\"'),
        ("Makefile", "a: ‸b\n\tc", None),
        ("Makefile", "a:\n\t‸@c", "@c"),
        ("crontab", "1 ‸* * * * ls%a", "1 * * * * ls%a"),
        ("a.md", "```console\n$ ls\nl‸s\n```", None),
        ("a.bats", '@test "‸a" {\n  b\n}', None),
    ],
)
def test_the_statement_at_a_cursor(name, marked, code):
    passage = opened(name, marked.replace("‸", "")).passage_at(marked.index("‸"))
    assert (passage and passage.code) == code
