"""Seeded random patterns, formats and calls. None of them holds anything that a shell would run."""

from random import Random

_LETTERS = "abc1-/:_ "
_SETS = (
    "[ab]", "[^a]", "[a-c]", "[0-9]", "[^/]", "[[:alpha:]]", "[[:space:]]", "[^[:digit:]]", "[]a]",
    "[a-]", "[.]", "[A-Z]", "[[:upper:]_]", "[^a-z0-9]", "[[:punct:]]", r"[\.]", r"[a\t]",
)  # fmt: skip
_GNU = (r"\w", r"\W", r"\s", r"\S", r"\.", r"\/", r"\*", r"\d", ".", ".")
_COUNTS = ("*", "*", "+", "+", "?", "{2}", "{1,2}", "{2,}", "{0,1}")
_EDGES = {"perl": (r"\b", r"\K", "(?<=a)", "(?<!b)", "(?=b)", "(?!a)"), "": (r"\b", r"\<", r"\>")}


def text(chance: Random) -> str:
    return "".join(chance.choices("aaabbbc1-/:_ .A", k=chance.randint(1, 7)))


def regex(chance: Random, dialect: str, depth: int = 0) -> str:
    def spelled(operators: str) -> str:
        basic = dialect.endswith("basic")
        return "".join(f"\\{c}" if basic and c in "(){}|+?" else c for c in operators)

    def item() -> str:
        roll = chance.random()
        if roll < 0.05:
            return chance.choice(_EDGES.get(dialect, _EDGES[""]))
        if roll < 0.2 and depth < 2:
            atom = spelled("(") + regex(chance, dialect, depth + 1) + spelled(")")
        else:
            atom = chance.choice(_LETTERS if roll < 0.6 else _SETS if roll < 0.85 else _GNU)
        count = spelled(chance.choice(_COUNTS)) if chance.random() < 0.4 else ""
        manner = chance.choice(("", "", "?", "+")) if count and dialect == "perl" else ""
        return atom + count + manner

    def branch() -> str:
        body = "".join(item() for _ in range(chance.randint(1, 4)))
        again = r"\1" if not depth and spelled("(") in body and chance.random() < 0.1 else ""
        start, end = (mark if not depth and chance.random() < 0.35 else "" for mark in "^$")
        return start + body + again + end

    return spelled("|").join(branch() for _ in range(chance.choice((1, 1, 1, 2))))


def shell_regex(chance: Random) -> str:
    """As it stands after `=~`, with some of it quoted."""
    quoted = chance.choice(("", "", '"a.b"', "'*'", r"\+", r"[a\-]", '["."]', '"("'))
    return regex(chance, "plain-extended").replace(" ", r"\ ") + quoted


def glob(chance: Random, depth: int = 0, extended: bool = True) -> str:
    def item() -> str:
        roll = chance.random()
        if roll < 0.15 and extended and depth < 2:
            inner = "|".join(glob(chance, depth + 1) for _ in range(chance.randint(1, 2)))
            return f"{chance.choice('?*+@!')}({inner})"
        if roll < 0.35:
            return chance.choice((*_SETS, "[!a]", "[!0-9]")).replace("/", r"\/")
        return chance.choice(
            ("*", "*", "?", "a", "b", ".", "-", r"\/", r"\*", '"?"', "'a*'", r"\ ")
        )

    return "".join(item() for _ in range(chance.randint(1, 4)))


def expansion(chance: Random) -> str:
    """What stands between the braces, for the variable `x`."""
    operator = chance.choice(("#", "##", "%", "%%", "/", "//", "/#", "/%", ":"))
    if operator == ":":
        offset = chance.choice(("0", "", "1", "4", " -1", " -3", "12"))
        return f"x:{offset}{chance.choice(('', ':1', ':3', ':-1', ':-2', ':8'))}"
    new = chance.choice(("", "/", "/_", "/new", "/a/b")) if operator[0] == "/" else ""
    return f"x{operator}{glob(chance, extended=False)}{new}"


def grep(chance: Random) -> list[str]:
    option, dialect = chance.choice((("-G", "basic"), ("-E", "extended"), ("-P", "perl")))
    flags = [flag for flag in ("-i", "-v", "-o", "-x", "-c") if chance.random() < 0.2]
    return ["grep", option, *flags, "-e", regex(chance, dialect)]


def tr(chance: Random) -> list[str]:
    members = (
        "a-z", "A-Z", "0-9", "[:upper:]", "[:lower:]", "[:space:]", "[:alnum:]", "[:punct:]", "\\n",
        "\\t", "\\040", "\\\\", "[a-f]", " ", ",", "o", "l", "_", "-", "H-W", "\\0",
    )  # fmt: skip
    options, count = chance.choice(
        (("", 2), ("", 2), ("d", 1), ("s", 1), ("s", 2), ("cd", 1), ("c", 2), ("cs", 2), ("ds", 2))
    )
    sets = ["".join(chance.choices(members, k=chance.choice((1, 1, 2, 3)))) for _ in range(count)]
    return ["tr", *(f"-{letter}" for letter in options), "--", *sets]


def cut(chance: Random) -> list[str]:
    stretches = ("1", "2", "4", "7", "1-3", "2-", "-2", "3-5", "5-", "2-2")
    listed = ",".join(chance.choices(stretches, k=chance.randint(1, 3)))
    extra = ["--complement"] * (chance.random() < 0.2)
    if chance.random() < 0.3:
        return ["cut", chance.choice(("-c", "-b")), listed, *extra]
    extra += chance.choice(([], [], ["-s"], ["--output-delimiter=, "]))
    return ["cut", "-f", listed, *chance.choice(([], ["-d:"], ["-d", " "], ["-d/"])), *extra]


def format_of(chance: Random, kind: str) -> str:
    def directive() -> str:
        if kind == "printf":
            flags = "".join(chance.sample("-0+ #", chance.choice((0, 0, 1, 1, 2))))
            size = chance.choice(("", "", "5", "12")) + chance.choice(
                ("", "", ".0", ".2", ".", ".5")
            )
            return flags + size + chance.choice("ssdfxXoeEgGciub")
        if kind == "date":
            names = (*"aAbBCdDeFgGhHIjklmMnNpPqrRsStTuUVwWyYzZ", ":z", "::z", "3N", "6N")
            return chance.choice(("", "", "", "-", "_", "0", "^")) + chance.choice(names)
        if kind == "git":
            people = (who + what for who in "ac" for what in "nNeEtsiD")
            return chance.choice(("H", "h", "s", "f", "n", "x09", *people))
        names = (*"smMnpPfhdy", "T@", "TY", "Tm", "Td", "TH", "TM", "T+")
        width = chance.choice(("", "", "9", "-12"))
        return width + chance.choice(names if kind == "find" else tuple("saAFhnxyXY"))

    between = ("", " ", "-", "x", "%%", r"\n", r"\t", r"\\", r"\101")
    return "".join(f"%{directive()}{chance.choice(between)}" for _ in range(chance.randint(1, 3)))
