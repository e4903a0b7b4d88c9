"""Whether a script for sed has the shape of one. The shell's parser sees only a string."""

import re

_REGEX = r"(?:/(?:\\.|\[\^?\]?[^\]]*\]|[^/\\])*+/|\\([^\w\s]).*?\1)[IM]*"
_ADDRESS = rf"(?:\d+(?:~\d+)?|\$|[+~]\d+|{_REGEX})"
_ADDRESSES = re.compile(rf"[\s;]*(?:{_ADDRESS}\s*,?\s*)*!?\s*")
_COMMAND = re.compile(
    r"(?:(?:s(?P<s>[^\w\s\\])(?:(?:\\.|\[[^\]]*\]|(?!(?P=s))[^\\])*+(?P=s))"
    r"(?:\\.|(?!(?P=s))[^\\])*+(?P=s)[gpiImM\d]*"
    r"|y(?P<y>[^\w\s\\])(?:(?:\\.|(?!(?P=y))[^\\])*+(?P=y)){2}"
    r"|[dDgGhHlnNpPxz=F}]|[qQ]\d*|[:btT] ?\w*)\s*(?=[;}]|$)[\s;]*"
    r"|[aicr].+|\{)"
)


def is_sed_script(script: str) -> bool:
    place = depth = 0
    while place < len(script):
        addresses = _ADDRESSES.match(script, place)
        assert addresses is not None
        if not (command := _COMMAND.match(script, addresses.end())):
            return False
        depth += (command[0] == "{") - command[0].startswith("}")
        place = command.end()
    return depth == 0
