"""What kind of file a text is: a dialect of shell, or something else."""

import os
import re
from pathlib import PurePath
from typing import NamedTuple

from bash2com.errors import Bash2ComError
from bash2com.shell.script import Script
from bash2com.shell.tree import Dialect


def _by_word(table: dict[str, str]) -> dict[str, str]:
    return {word: language for language, words in table.items() for word in words.split()}


_DIALECTS: dict[str, Dialect] = {"Bash": "bash", "zsh": "zsh", "ksh": "ksh"}
# Interpreters without their versions, and editors' identifiers. Any other stands for itself.
_LANGUAGES = _by_word({
    "Bash": "sh bash dash ash hush yash posh rbash osh bats bashio openrc-run runscript atf-sh "
    "shell shellscript shell-script pkgbuild apkbuild ebuild direnv envrc dotenv env",
    "zsh": "zsh rzsh",
    "ksh": "ksh mksh lksh oksh pdksh rksh",
    "Dockerfile": "dockerfile containerfile docker",
    "Makefile": "make gmake makefile makefile-gmake makefile-bsdmake",
    "Markdown": "markdown gfm",
    "YAML": "yaml dockercompose docker-compose github-actions-workflow github-action gitlab-ci",
    "JSON": "json jsonc js-json",
    "a crontab": "crontab",
    "Python": "python pypy",
    "Perl": "perl",
    "Ruby": "ruby",
    "JavaScript": "node nodejs javascript",
    "Tcl": "tcl tclsh wish expect",
})  # fmt: skip
_SUFFIXES = _by_word({
    "Bash": "sh bash bats command ebuild eclass",
    "zsh": "zsh zsh-theme",
    "ksh": "ksh mksh",
    "Dockerfile": "dockerfile containerfile",
    "Makefile": "mk mak make",
    "Markdown": "md markdown mdx",
    "YAML": "yml yaml",
    "JSON": "json jsonl jsonc ndjson ipynb",
    "CSV": "csv tsv",
    "TOML": "toml",
    "XML": "xml svg plist xsl",
    "HTML": "html htm",
    "SQL": "sql",
    "Python": "py pyi pyw",
    "Perl": "pl pm pod",
    "Ruby": "rb",
    "JavaScript": "js mjs cjs jsx",
    "TypeScript": "ts tsx",
    "Tcl": "tcl exp",
    "PowerShell": "ps1 psm1",
    "fish": "fish",
    "csh": "csh tcsh",
    "awk": "awk",
    "sed": "sed",
    "a Windows batch file": "bat cmd",
    "a systemd unit": "service timer socket",
    "a patch": "diff patch",
    "a key or certificate": "pem crt pub asc",
    "plain text": "txt rst adoc log tex org",
    "a settings file": "ini properties desktop lock",
    "another language": "c h cc cpp hpp cs css scss go rs java kt scala swift php lua r jl hs ex "
    "exs erl el vim nix tf hcl groovy gradle cmake m4 ac am spec proto jq nu",
})  # fmt: skip
_NAMES = _by_word({
    "zsh": "zshrc zshenv zprofile zlogin zlogout zpreztorc",
    "ksh": "kshrc mkshrc",
    "csh": "cshrc tcshrc",
    "Dockerfile": "dockerfile containerfile",
    "Makefile": "makefile gnumakefile",
    "Ruby": "gemfile rakefile vagrantfile brewfile",
    "another language": "jenkinsfile justfile procfile vimrc",
    "a crontab": "crontab",
    "plain text": "readme license licence copying changelog authors notice maintainers",
    "a settings file": "gitignore dockerignore gitattributes gitconfig gitmodules editorconfig "
    "codeowners inputrc fstab sudoers",
})  # fmt: skip
_OPENINGS = {
    "zsh": re.compile(r"#(?:compdef|autoload)\b"),
    "PHP": re.compile(r"<\?php"),
    "XML": re.compile(r"<\?xml"),
    "HTML": re.compile(r"<!doctype|<html", re.IGNORECASE),
    "YAML": re.compile(r"%YAML|---\s*$|#cloud-config"),
    "JSON": re.compile(r'\{\s*(?:"[^"]*"\s*:)'),
    "a man page": re.compile(r"""[.']\\"|\.TH |\.Dd """),
}
# A copy or a template is what the rest of its name says.
_COPY_SUFFIXES = re.compile(r"(?:\.(?:in|bak|orig|old|dist|example|sample|tmpl|template|j2)|~)+$")
# These leave the decision to the name.
_SAYS_NOTHING = frozenset({"", "plaintext", "text", "false", "true", "echo", "nix-shell"})
_LAUNCHERS = frozenset({"env", "busybox", "sudo", "with-contenv"})
_OPTIONS_WITH_A_VALUE = frozenset({"-u", "-C", "-P", "--unset", "--chdir"})
_SHEBANG = re.compile(r"#![ \t]*+(?![!\[])([^\r\n]*)")
_NIX_INTERPRETER = re.compile(r"^#! ?nix-shell.* -i +(\S+)", re.MULTILINE)
_PLACEHOLDER = re.compile(r"[@${%]")
_HEAD_CHARS = 1000


class Kind(NamedTuple):
    language: str  # As a message names it: `Bash`, `zsh`, `YAML`, `Dockerfile`, `plain text`.
    evidence: str = ""  # What told it: `its name`.

    @property
    def dialect(self) -> Dialect | None:
        """None if the file is not shell. POSIX sh reads as Bash."""
        return _DIALECTS.get(self.language)

    def script(self, name: str, text: str) -> Script:
        if self.dialect is None:
            raise Bash2ComError(
                f"It is not a shell script: going by {self.evidence}, it is {self.language}."
            )
        return Script(
            text, self.dialect, PurePath(os.path.abspath(name)).as_posix() if name else ""
        )


def kind_of(name: str, text: str, language_id: str | None = None) -> Kind:
    """An editor's word for another language counts first, then the shebang, then the name.

    A file that shows no sign of being anything else is Bash.
    """
    head = text[:_HEAD_CHARS].removeprefix("\ufeff")
    chosen = _by_identifier(language_id or "")
    if chosen and not chosen.dialect:
        return chosen
    if declared := _by_shebang(head):
        return declared
    if chosen and chosen.dialect != "bash":
        return chosen
    guessed = _by_name(name) or _by_opening(head)
    # Editors have one identifier for all shells, so the name may still tell which.
    if guessed and (guessed.dialect or guessed.language in ("fish", "csh") or not chosen):
        return guessed
    return Kind("Bash")


def _by_identifier(language_id: str) -> Kind | None:
    # Vim joins file types with dots, and Emacs has a `-ts` mode beside each plain one.
    word = re.sub(r"\..*|(?:-ts)?(?:-mode)?$| ", "", language_id.lower())
    if word in _SAYS_NOTHING:
        return None
    return Kind(_LANGUAGES.get(word, language_id), "the editor's language")


def _by_shebang(head: str) -> Kind | None:
    shebang = _SHEBANG.match(head)
    program = _interpreter(shebang[1]) if shebang else ""
    if program == "nix-shell" and (inner := _NIX_INTERPRETER.search(head)):
        program = inner[1]
    if program in _SAYS_NOTHING or _PLACEHOLDER.search(program):
        return None
    word = re.sub(r"(?:[-.\d]|static|exe)+$", "", program.lower())
    return Kind(_LANGUAGES.get(word, f"a script for `{program}`"), "its shebang")


def _interpreter(line: str) -> str:
    words = iter(re.sub(r"""\s(?:-[iv]*S|--split-string=)|['"]|\\_""", " ", line).split())
    for word in words:
        program = word.rpartition("/")[2]
        if word in _OPTIONS_WITH_A_VALUE:
            next(words, None)
        elif not (word.startswith("-") or "=" in word or program in _LAUNCHERS):
            return program
    return ""


def _by_name(name: str) -> Kind | None:
    base = _COPY_SUFFIXES.sub("", PurePath(name).name.lower())
    stem, _, suffix = base.rpartition(".")
    language = _SUFFIXES.get(suffix) if stem else None
    language = language or _NAMES.get(base.lstrip(".").partition(".")[0])
    return Kind(language, "its name") if language else None


def _by_opening(head: str) -> Kind | None:
    first = head.partition("\n")[0]
    for language, opening in _OPENINGS.items():
        if opening.match(head if language == "JSON" else first):
            return Kind(language, "its first line")
    return None
