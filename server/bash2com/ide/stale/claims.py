"""What a comment says of its code, apart from what it says of anything else."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bash2com.shell.trivia import Span

CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)", re.DOTALL)
# Reasons, history, plans, examples and other cases than the one at hand.
_NOT_A_DESCRIPTION = re.compile(
    r"(?<![\w/.$-])(?:because|since|due to|"
    r"as (?:it|they|we|this|the|there)|why|work-?around|hack|bug|issue"
    r"|(?<!\bis )(?<!\bbe )used to|previously|formerly|originally|was|were|had|no longer|any ?more"
    r"|legacy|deprecated|changed|todo|fixme|xxx|note|nb|should|can|could|might|later|eventually"
    r"|maybe|e\.?g|i\.?e|ex|examples?|for instance|such as|like|see|cf|instead|rather than"
    r"|unlike|but|however|although|though|needs?|needed|requires|fails|breaks|cannot|can't|won't"
    r"|etc|uncomment|copyright|licen[sc]e)(?![\w/-]|\.\w)|://",
    re.IGNORECASE,
)
# From here on a sentence tells of its purpose, or of what happens elsewhere.
_PURPOSE = re.compile(
    r"\b(?:so|in order|in case|to (?:avoid|prevent|ensure|allow|make|let|get|be|keep)"
    r"|before(?! the (?:first|last))|after(?! (?:the (?:first|last)|that|\d))"
    r"|which|may|as(?= §+ (?:is|does)\w*\b)|(?<=\()to|(?<!this )(?<!we )will|(?<!what )would)\b"
    r"|\s-+\s|\s[—\u2013]\s",
    re.IGNORECASE,
)
# "Used by …", "Unquoted …", "The caller will …": it tells where or how, and not what.
_ABOUT_ELSEWHERE = re.compile(
    r"(?is)(?:\w{2,}[^e\W]ed|given|it's|when)\s|.*\b(?:will|would)$"
    r"|.*\b(?:set|defined|used) (?:in|by)\b"
)
_CODE = re.compile(
    r"^\s*(?:\w+\+?=|[\[{}(|\"$]|(?:fi|done|esac|else)\s*$|(?:local|export|echo|printf|alias) )"
    r"|\$\(|\"\$|\s(?:\|\|?|&&|>>?|<<+)\s|;\s*(?:then|do)\s*$|\\\s*$"
    r"|^\s*[a-z][\w./-]* --?[a-zA-Z]|^\s*unset \w+\s*$",
    re.MULTILINE,
)
_INSTRUCTION = re.compile(
    r"(?:add|append|back up|build|call|change|check|clean|clear|compare|convert|copy|copie|count"
    r"|create|decrease|define|determine|erase|delete|disable|download|enable|exit|export|extract|fetch|find|for|generate"
    r"|get|give|if|increase|install|keep|kill|list|listen|load|log|look|loop|make|mount|move|open"
    r"|otherwise|overwrite|parse|print|read|remove|rename|replace|restart|restore|retry|return|run"
    r"|save|search|send|set|show|sleep|sort|source|start|stop|store|sync|take|test|try|unset"
    r"|ensure|execute|increment|reset|resolve|skip|strip|trim|validate|"
    r"update|upload|use|verify|wait|write)s?\b"
)
_RULE = re.compile(r"[-=*#~_+]{3,}")
_SENTENCE_END = re.compile(r"[.!?]\s+|\n\s*\n|\n\s*(?=[A-Z][a-z]|[-*] )")
_NEGATION = re.compile(r"\b(?:not|no|never|without|except|unless|non)\b|n't\b", re.IGNORECASE)
_OPENING = re.compile(
    r"\s*(?:(?:now|then|first|finally|also|just|only|and|we|this|will|let's|always),?\s+)*", re.I
)


class Contradiction(NamedTuple):
    span: Span  # The words that are wrong.
    reason: str
    mend: str | None = None  # What would make them right, where that is beyond doubt.


@dataclass(frozen=True)
class Claim:
    """A sentence as far as it describes. Line breaks are blanks, so offsets are the file's."""

    text: str
    start: int
    sentence_end: int

    @cached_property
    def prose(self) -> str:
        """In lower case, with the code spans hidden."""
        return re.sub("[A-Z]+", lambda run: run[0].lower(), without_code(self.text))

    @cached_property
    def opening(self) -> int:
        """Where its verb stands, if it is an instruction."""
        found = _OPENING.match(self.prose)
        return found.end() if found else 0

    @cached_property
    def is_instruction(self) -> bool:
        """Whether it opens as a comment does that tells what the next command is to do."""
        return _INSTRUCTION.match(self.prose, self.opening) is not None

    @property
    def is_negated(self) -> bool:
        return _NEGATION.search(self.prose) is not None

    def against(self, span: Span, code: str, mend: str | None = None) -> Contradiction:
        said = " ".join(self.text[slice(*span)].split())
        quoted = said if "`" in said else f'"{said}"'
        reason = f"The comment says {quoted}, but the code {code}."
        return Contradiction((self.start + span[0], self.start + span[1]), reason, mend)


def without_code(text: str) -> str:
    return CODE_SPAN.sub(lambda span: "§" * len(span[0]), text)


def claims_of(text: str, start: int) -> Iterator[Claim]:
    """`text` is a comment with its marks blanked out."""
    masked = without_code(text)
    if _NOT_A_DESCRIPTION.search(masked) or _CODE.search(masked) or _RULE.search(masked):
        return
    begin = len(masked) - len(masked.lstrip())
    for end in [*_SENTENCE_END.finditer(masked, begin), None]:
        stop = len(masked[: end.start() + 1 if end else None].rstrip())
        purpose = _PURPOSE.search(masked, begin, stop)
        said = text[begin : purpose.start() if purpose else stop]
        is_heading = len(said.split()) < 2 and "-" not in said
        if not is_heading and not _ABOUT_ELSEWHERE.match(
            masked[begin : purpose.end() if purpose else stop]
        ):
            claim = Claim(re.sub(r"\s", " ", said), start + begin, start + stop)
            # What follows the first sentence is mostly background.
            yield from [claim] if claim.is_instruction or not masked[:begin].strip() else []
        begin = end.end() if end else stop


def words_of(text: str) -> list[str]:
    """The words of prose or of identifiers, in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*", text)]
