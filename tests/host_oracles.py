"""What a host file means to its own parser, and what must hold of every answer about one."""

import json
import re
import subprocess

import yaml
from markdown_it import MarkdownIt

from bash2com.ide import passages
from bash2com.ide.comments import comment_text
from bash2com.ide.files import opened
from bash2com.ide.sites import site_of

_ESCAPES = re.compile(r"\\(?:\r?\n|u[0-9a-f]{4})")
_STAND_IN = re.compile(r"_\d+_\d+_|\ufdd0|\$\{_[\d_]*…")


def commented(explainer, name, text, width=80):
    targets = [(p, site) for p in opened(name, text).passages() if (site := site_of(p))]
    summaries = passages.comments(explainer, [passage for passage, _ in targets])
    for (_, site), summary in reversed(list(zip(targets, summaries, strict=True))):
        if summary:
            comment = comment_text(site, summary.plain(), width)
            text = text[: site.offset] + comment + text[site.offset :]
    return text


def faults(file, passage, answer):
    def fault(what):
        return f"line {passage.line}: {what}"

    if answer.code != file.text[passage.start : passage.end]:
        yield fault("the code is not the text in the range")
    hovered = file.passage_at(passage.start)
    if hovered is None or (hovered.start, hovered.end) != (passage.start, passage.end):
        yield fault("a hover on its start finds something else")
    # Each word that the shell is given must stand in the range, in order.
    rest, written = 0, _ESCAPES.sub("", passage.code)
    for word in re.findall(r"\b[A-Za-z]\w*", _ESCAPES.sub("", passage.statement.code), re.ASCII):
        rest = written.lower().find(word.lower(), rest)
        if rest < 0:
            # An entry point's arguments are written elsewhere.
            if (
                word not in file.text
                or passage.shell.in_file(passage.statement.end - 1, passage.statement.end)[0]
                < passage.end
            ):
                yield fault(f"`{word}` is not in the range")
            break
    if (leak := _STAND_IN.search(repr(answer))) and leak[0] not in file.text:
        yield fault(f"`{leak[0]}` is shown")
    for _, part in (row for top in answer.parts for row in top.outline()):
        if not 0 <= part.start <= part.end <= len(answer.code):
            yield fault(f"the part `{part.text}` is outside it")


def printed(code):
    """The commands as Bash parses them. Where it cannot, the lines that are not comments."""
    command = ["bash", "--pretty-print", "-O", "extglob", "/dev/stdin"]
    data = code.replace("\r\n", "\n").encode("utf-8", "surrogateescape")
    result = subprocess.run(command, input=data, capture_output=True)
    return _without_comments(code) if result.returncode else result.stdout.split()


def _without_comments(text):
    return [line for line in text.split("\n") if not line.lstrip("\ufeff \t").startswith("# ")]


def _yaml(text):
    def told(event):
        if getattr(event, "style", None) != "|":
            return type(event).__name__, getattr(event, "value", None)
        # These are replaced wherever they stand, in comments too.
        pasted = re.findall(r"\$\{\{.*?\}\}|\$\[\[", event.value)
        return pasted, printed(re.sub(r"\$\{\{.*?\}\}", "x", event.value))

    try:
        return [told(event) for event in yaml.parse(text, yaml.BaseLoader)]
    except yaml.YAMLError:
        return _without_comments(text)


def _dockerfile(text):
    import dockerfile  # Docker's own parser.

    return [
        (each.cmd, each.flags, each.json, each.value, [printed(h.content) for h in each.heredocs])
        for each in dockerfile.parse_string(text)
    ]


def _markdown(text):
    tokens = MarkdownIt().parse(text)
    return [
        (t.type, t.level, printed(t.content) if t.type == "fence" else t.content) for t in tokens
    ]


def meaning(host, text):
    """Other people's makefiles are compared as text, since even `make -n` runs some commands."""
    if host in ("github", "gitlab", "compose"):
        return _yaml(text)
    if host == "bats":
        return printed(re.sub(r"(?m)^\s*@test .*\{", "f() {", text))
    if host == "makefile":
        return [line for line in re.split(r"(?<!\\)(?<!\\\r)\n", text) if not line.startswith("# ")]
    parsers = {"dockerfile": _dockerfile, "markdown": _markdown, "npm": json.loads}
    return parsers.get(host, _without_comments)(text)
