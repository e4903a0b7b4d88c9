"""The operating system that a request names, and whether a command would run there."""

import re
from dataclasses import replace

from bash2com.glossary.entries import Option
from bash2com.languages import sed
from bash2com.semantics.values import Value
from bash2com.suggesting.request import Request, System, read_request
from bash2com.suggesting.rewording import reworded
from bash2com.suggesting.steps import Step
from bash2com.suggesting.words import word_list

_NAME = (
    r"(?:(?P<macos>mac ?os(?: ?x)?|os ?x|macbook|darwin|mac(?![ -]addr))|(?:free|open|net)?bsd)"
    r"(?=[,:;.?!)]*(?:\s|$))"
)
_LEAD = r",? ?\(?\b(?:on|for|under|in|using|with) (?:an? |my |the |this )?|^(?=\w+ ?\w*[:,])| \("
# The network would take the system's name for an operand, so the phrase is taken out.
_PHRASE = re.compile(rf"(?:{_LEAD}){_NAME}[,:)]*", re.IGNORECASE)
_MENTION = re.compile(rf"(?<!\S){_NAME}", re.IGNORECASE)
_MARK = re.compile(r"\((?:older )?(GNU|Linux|BSD|macOS|BusyBox)\)")
_HAS = {"linux": ("GNU", "Linux"), "macos": ("BSD", "macOS"), "bsd": ("BSD",)}
_GNU_ESCAPE = re.compile(r"\\[bBwWsS+?|<>xULE]")


def read_for_system(text: str) -> Request:
    """A request, for the system that it names outside quotes, or else for Linux."""
    text = reworded(text)
    unquoted = re.sub(r"""(?<!\w)(["'`]).*?\1(?!\w)""", lambda found: "_" * len(found[0]), text)
    phrase = _PHRASE.search(unquoted)
    named = phrase or _MENTION.search(unquoted)
    # "My mac" is a machine, but "the MAC of eth0" is an address.
    if named is None or (not phrase and named[0].lower() == "mac"):
        return read_request(text)
    rest = f"{text[: phrase.start()]} {text[phrase.end() :]}".strip() if phrase else text
    return replace(read_request(rest), system="macos" if named["macos"] else "bsd")


def runs_on(system: System, step: Step) -> bool:
    assert step.call
    call = step.call
    # An option that another name for a program implies, as `zgrep` does, is not written.
    written = [given for given in call.given if given.at.start < given.at.end]
    if any(_is_foreign(given.option, system) for given in written if given.option):
        return False
    if system == "linux" or call.entry.builtin or step.program in word_list("portable"):
        return True
    if step.program in word_list("macos" if system == "macos" else "freebsd"):
        return True
    return (
        step.program in word_list("bsd")
        and not any(given.spelling.startswith("--") for given in written)
        and not _needs_gnu(step)
    )


def _is_foreign(option: Option, system: System) -> bool:
    marks = _MARK.findall(option.means)
    return bool(marks) and not any(name in option.means for name in _HAS[system])


def _needs_gnu(step: Step) -> bool:
    """For what no single option shows."""
    assert step.call
    call = step.call
    match step.name:
        case "find":
            return not call.operands
        case "head":
            return any(value.text[:1] == "-" for o in ("-n", "-c") for value in call.values(o))
        case "sed":
            return (call.has("-i") and not call.values("-i")) or any(
                _is_gnu_sed(each.value) for each in step.arguments if each.kind == "code"
            )
    return False


def _is_gnu_sed(code: Value) -> bool:
    script = sed.parse(code.program)
    return (
        script is None
        or bool(_GNU_ESCAPE.search(code.text))
        # BSD wants their text on a line of its own, and a `;` before a closing brace.
        or any(command.name not in "sdpqy=" for command in script.commands())
    )
