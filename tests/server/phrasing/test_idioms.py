import re

import pytest

from bash2com.glossary import idiom_files
from bash2com.ide.flows import flow_of
from bash2com.phrasing import idioms as wording
from bash2com.phrasing.reader import read_code, read_statement
from bash2com.semantics import idioms
from bash2com.shell.script import Script
from bash2com.text.wording import sentence

IDIOMS = idiom_files.everything()
each_idiom = pytest.mark.parametrize("idiom", IDIOMS, ids=[idiom.name for idiom in IDIOMS])


@pytest.fixture
def found_in(monkeypatch):
    def found(code):
        matches = []

        def recording(*arguments):
            matches.append(idioms.find(*arguments))
            return matches[-1]

        monkeypatch.setattr(wording, "find", recording)
        assert read_code(code), f"not valid Bash: {code}"
        return [match.idiom for match in matches if match]

    return found


@each_idiom
def test_examples_match_and_near_misses_do_not(idiom, found_in):
    assert idiom.examples and idiom.unlike
    assert [code for code in idiom.examples if idiom not in found_in(code)] == []
    assert [code for code in idiom.unlike if idiom in found_in(code)] == []


@each_idiom
def test_every_pattern_can_match(idiom, found_in):
    samples = ["v", "7", "$pid", "=", "arm64", "*.c", "icanhazip.com"]

    def sample(found):
        usual = r"\d" if found[1] in ("N", "TIME", "STEP", "PORT") else "v"
        allowed = idiom.where.get(found[1], usual)
        return next(text for text in samples if re.fullmatch(allowed, text))

    for pattern in idiom.code:
        code = pattern.replace("{_FD_}", "_FD_").replace("_SECOND_", "w").replace("_WORD_", "w")
        code = idiom_files.PLACEHOLDER.sub(sample, code)
        code = f"x={code}" if idiom.value else f"x=$( {code} )" if idiom.captured else code
        assert idiom in found_in(code), code


@each_idiom
def test_no_operand_is_left_unsaid(idiom):
    for pattern in idiom.code:
        operands = set(idiom_files.PLACEHOLDER.findall(pattern)) - {"ANY"}
        # One that is written twice may only tie two places together.
        needed = {name for name in operands if pattern.count(f"_{name}_") == 1}
        texts = (idiom.say, idiom.say_of_test, idiom.gives, idiom.value, *(idiom.tests or ()))
        for text in filter(None, texts):
            assert needed <= set(re.findall(r"\{([A-Z]+)", text)) <= operands


@pytest.mark.parametrize("topic", idiom_files.cues())
def test_the_index_leads_to_every_pattern(topic):
    cues = idiom_files.cues()[topic]
    assert [pattern for pattern in idioms.patterns(topic) if not pattern.cues & cues] == []


def test_every_topic_is_in_the_index():
    assert {file.stem for file in idiom_files.FOLDER.iterdir()} == {"index", *idiom_files.cues()}


def test_plain_code_is_compared_with_nothing():
    assert idioms.candidates('cp -r "$source" /srv/www', "cp") == []


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("‸[[ $EUID -eq 0 ]] || exit 1", "If the script is not run as root, exit with status 1"),
        ("‸if ((UID != 0)); then\n exit\nfi", "Check whether the script is not run as root"),
        ("‸! flock -n 9", "Check whether the lock on file descriptor 9 cannot be taken at once"),
        ('‸local d=$(dirname "$0")', "Set the local variable `d` to the script's directory"),
        (
            'dirname() { :; }\n‸d=$(dirname "$0")',
            "Call `dirname` to do nothing, and store what it prints in `d`",
        ),
        (
            "‸cd src && pwd",
            "Change to directory `src` and, if that succeeds, print the current directory",
        ),
        (
            "‸until poke; do\n sleep 1\ndone",
            "Run `poke`; retry until that succeeds, waiting 1 second between attempts",
        ),
    ],
)
def test_idioms_compose(source, expected):
    script = Script(source.replace("‸", ""))
    reading = read_statement(flow_of(script), script.statement_at(source.index("‸")))
    assert sentence(reading.wording).plain() == expected


def test_the_parts_are_those_of_the_code():
    parts = read_code("until ls -l; do sleep 5; done").parts
    assert [part.text for part in parts] == ["until", "ls", "-l", "sleep", "5"]
