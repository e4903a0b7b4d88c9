import pytest

from bash2com.hosts.kinds import kind_of

KINDS = [
    ("deploy", "ls", None, "Bash"),
    ("site.conf", "a=1", None, "Bash"),
    ("readme.sh", "ls", None, "Bash"),
    ("notes.txt", "#!/bin/sh", None, "Bash"),
    ("a", "\ufeff#! /bin/bash -e\r\n", None, "Bash"),
    ("a", "#!/usr/bin/env -S -u X A=/b bash -e", None, "Bash"),
    ("a", "#!/bin/busybox sh", None, "Bash"),
    ("a", "#!@BASH@", None, "Bash"),
    ("a", "#!/bin/false", None, "Bash"),
    ("a", "{ ls; }", None, "Bash"),
    ("a.sh", "#!/usr/bin/python3.11", None, "Python"),
    ("a", "#!/usr/bin/env -S node --harmony", None, "JavaScript"),
    ("a", "#!/usr/bin/env -Sperl -w", None, "Perl"),
    ("a", "#!/usr/bin/env nix-shell\n#! nix-shell -i python3", None, "Python"),
    ("a", "#!/usr/bin/fish", "shellscript", "a script for `fish`"),
    ("rules", "#!/usr/bin/make -f", None, "Makefile"),
    ("d/DATA.CSV", "a,b", None, "CSV"),
    ("README", "ls", None, "plain text"),
    ("README.md", "ls", None, "Markdown"),
    ("ci.yml.example", "a: b", None, "YAML"),
    ("Dockerfile.dev", "FROM a", None, "Dockerfile"),
    ("Makefile.in", "a:", None, "Makefile"),
    ("", '{\n  "a": 1}', None, "JSON"),
    ("a.sh", "#!/bin/zsh", "sh", "zsh"),
    (".zshrc", "ls", "shellscript", "zsh"),
    ("_git", "#compdef git", None, "zsh"),
    ("a.sh", "ls", "zsh", "zsh"),
    ("a.zsh", "#!/bin/bash", None, "Bash"),
    ("a", "#!/bin/ksh93", None, "ksh"),
    ("a.ksh", "ls", None, "ksh"),
    ("a.sh", "ls", "python", "Python"),
    ("a.sh", "ls", "elixir", "elixir"),
    ("a", "ls", "yaml.ansible", "YAML"),
    ("a.txt", "ls", "bash-ts", "Bash"),
    ("a.csv", "ls", "plaintext", "CSV"),
]


@pytest.mark.parametrize(("name", "text", "language_id", "language"), KINDS)
def test_kinds(name, text, language_id, language):
    assert kind_of(name, text, language_id).language == language
