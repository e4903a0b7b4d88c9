"""The escapes of `$'...'`."""

import re

_ANSI_ESCAPE = re.compile(
    r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{1,4})|U([0-9a-fA-F]{1,8})|c(.)|(.))"
)
_ANSI_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


def ansi_decoded(text: str) -> str:
    return _ANSI_ESCAPE.sub(_decode, text).partition("\0")[0]


def _decode(escape: re.Match[str]) -> str:
    if escape[1]:
        return chr(int(escape[1], 8) & 0xFF)
    if digits := escape[2] or escape[3] or escape[4]:
        return chr(code) if (code := int(digits, 16)) <= 0x10FFFF else escape[0]
    if escape[5]:
        return "\x7f" if escape[5] == "?" else chr(ord(escape[5]) & 0x1F)
    return _ANSI_LETTERS.get(escape[6], escape[0])
