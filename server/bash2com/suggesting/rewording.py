"""Writes out what a request only alludes to, before its operands are looked for."""

import re

_QUOTED = r"""(?<!\w)(?P<quoted>(?P<mark>["'])[^"']*(?P=mark))(?!\w)"""
_FOLDERS = "desktop|documents|downloads"
_START_FILES = "bashrc|zshrc|vimrc|bash_profile|bash_history|gitconfig"
_ALLUSION = re.compile(
    rf"(?<!\S)`(?P<typeset>[^`'\s]+)'(?!\w)|{_QUOTED}|`[^`]*`"
    r"|\b(?P<lead>on|in|into|to|from|under|inside|of|is|up|out|open|list)"
    rf" my (?P<folder>{_FOLDERS})"
    r"(?: folder| directory| dir)?(?![\w/-]|\.\w| (?:pc|computer|machine|environment))"
    rf"|\bmy (?P<named>{_FOLDERS}) (?:folder|directory|dir)\b"
    r"|\b(?P<desktop>on the desktop)(?=[.,?!]?$|,| (?:to|into|that|and)\b)"
    rf"|\bmy \.?(?P<start>{_START_FILES})\b"
    r"|(?<!\S)(?P<marker>(?-i:TODO|FIXME|ERROR|WARN(?:ING)?))s\b"
    r"|\b(?P<half>half an? (?:minute|hour))\b"
    r"|(?<!\S)(?P<least>\d+)\+(?= (?:day|week|month|year|hour|minute)s\b)"
    r"|\b(?P<ns>in (?:the )?)ns(?= \w)",
    re.IGNORECASE,
)


def reworded(text: str) -> str:
    return _ALLUSION.sub(_spelt_out, text)


def _spelt_out(found: re.Match[str]) -> str:
    if found["typeset"]:
        return f"'{found['typeset']}'"
    if found["folder"]:
        lead = "in" if found["lead"].lower() == "on" else found["lead"]
        return f"{lead} ~/{found['folder'].capitalize()}"
    if found["named"]:
        return f"~/{found['named'].capitalize()}"
    if found["desktop"]:
        return "in ~/Desktop"
    if found["start"]:
        return f"~/.{found['start'].lower()}"
    if found["marker"]:
        return f"occurrences of {found['marker']}"
    if found["least"]:
        return f"more than {found['least']}"
    if found["half"]:
        return "30 minutes" if found["half"].lower().endswith("hour") else "30 seconds"
    return f"{found['ns']}namespace" if found["ns"] else found[0]
