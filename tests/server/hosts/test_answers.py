"""What is said about a host's statements, and the comments that are written for them."""

import random
import shutil
import subprocess

import pytest

from bash2com.hosts.kinds import kind_of
from bash2com.hosts.known import host_of
from bash2com.ide import passages
from bash2com.ide.explainer import Explainer
from bash2com.ide.files import opened
from bash2com.ide.sites import has_no_place
from host_oracles import commented, faults, meaning

STEP = "action.yml", "runs:\n  steps:\n  - shell: bash\n    run: |\n      "
RECIPE = "Makefile", "a:\n\t"
JOB = "crontab", ""


@pytest.fixture(scope="module")
def explainer():
    return Explainer()


def told(explainer, host, code):
    answer = passages.explain(explainer, next(opened(host[0], host[1] + code).passages()))
    parts = [f"{p.text}: {p.told().plain()}" for top in answer.parts for _, p in top.outline()]
    return "\n".join(
        [answer.complete.plain(), *(f"Risk: {r.plain()}" for r in answer.risks), *parts]
    )


SAID = [
    (STEP, "ls ${{ matrix.dir }}", "${{ matrix.dir }}: this job's `dir` in the matrix"),
    (STEP, "echo '${{ github.event.issue.title }}'", "Risk: Pastes `github.event.issue.title`"),
    (STEP, "cat <<E\n      ${{ a || github.head_ref }}\n      E", "Risk: Pastes `github.head_ref`"),
    (STEP, 'echo "v=$a" >> "$GITHUB_OUTPUT"', "Set the step's output `v` to `$a`"),
    (STEP, "echo A=1 >> $GITHUB_ENV", "`A` to `1` in the environment of the job's later steps"),
    (STEP, "echo /a >> $GITHUB_PATH", "`/a` first on the `PATH`"),
    (STEP, "cat a >> $GITHUB_STEP_SUMMARY", "the job's summary page (`$GITHUB_STEP_SUMMARY`)"),
    (RECIPE, "cp $< $@", "$<: the first prerequisite"),
    (RECIPE, "-rm $(OUT)", "-: make goes on even if this line fails"),
    (RECIPE, "$(MAKE) clean", "the `make` target `clean`"),
    (RECIPE, "docker run $(RUN_FLAGS) alpine", "the options in `$(RUN_FLAGS)`"),
    (RECIPE, "wc -l $$f", "\n$$f: "),
    (RECIPE, "sed 's/a/$(B)/' c", "`$(B)`"),
    (RECIPE, "echo $HOME", "$H: make's variable `H`"),
    (RECIPE, "cd build", "Risk: This `cd` does not last"),
    (("Dockerfile", "FROM a\nRUN "), "cd /a", "Risk: This `cd` does not last"),
    (JOB, "30 2 * * 1 gzip a", "At 02:30 on Monday: "),
    (JOB, "30 2 * * 1 gzip a", "\n30: minute 30"),
    (JOB, "@daily tar -cf a-$(date +%F).tar b", "Risk: Cron ends the command at the first `%`"),
    (("a.bats", ""), "run -2 ls", "the test fails unless the status is 2"),
]
UNSAID = [
    (STEP, "echo ${{ github.event.issue.number }}", "Risk"),
    (STEP, "echo ${{ contains(github.event.issue.title, 'a') }}", "Risk"),
    (STEP, "echo ${{ github.head_ref == 'a' }}", "Risk"),
    (STEP, "echo 'v<<E' >> $GITHUB_OUTPUT", "Set the"),
    (STEP, "echo v=1 >> '$GITHUB_OUTPUT'", "step"),
    (RECIPE, "cd build && ls", "does not last"),
    (("Makefile", ".ONESHELL:\na:\n\t"), "cd build", "does not last"),
    (RECIPE, "grep -E '^$(A)+' b", "end of"),
    (RECIPE, "cp $< $@", "arguments"),
    (RECIPE, "awk '{print $(A)}' b", "the shell pastes"),
    (JOB, "@daily date +\\%F", "Risk"),
    (("Dockerfile", "FROM a\nCMD "), '["ls", "$HOME", "~"]', "home directory"),
]


@pytest.mark.parametrize(("host", "code", "words"), SAID)
def test_what_is_said(explainer, host, code, words):
    assert words in told(explainer, host, code)


@pytest.mark.parametrize(("host", "code", "words"), UNSAID)
def test_near_misses(explainer, host, code, words):
    assert words not in told(explainer, host, code)


def test_a_quotation_that_is_cut_short_shows_no_stand_in(explainer):
    for padding in range(55, 75):
        said = told(explainer, RECIPE, f"unknown {'a' * padding} '$(B)' $(C) {'d' * 40}")
        assert "_" not in said


@pytest.mark.parametrize(
    ("name", "text", "placeless"),
    [
        ("package.json", '{"scripts": {"a": "ls"}}', [True]),
        ("Makefile", "a:\n\tls; ls; \\\n\tls", [False, False, True]),
        (".gitlab-ci.yml", "a: {script: ls}\nb:\n  script: ls", [True, False]),
        ("a.md", "```console\n$ ls\n```", [True]),
    ],
)
def test_where_no_comment_can_go(name, text, placeless):
    assert [has_no_place(each) for each in opened(name, text).passages()] == placeless


COMMANDS = [
    "mkdir -p café/😀", "tar -czf {0}.tgz src", "rm -f '{0}/a b'", "cp -r naïve {0}",
    "grep -c '#' {0} | sort -n", "cd /tmp && ls -l && du -sh {0}", "[ -d {0} ] || mkdir {0}",
    "if [ -f a ]; then⏎rm a;⏎fi", "for f in a b; do⏎gzip {0};⏎done",
    "apt-get update &&⏎apt-get install -y git &&⏎rm -rf /var/cache/apt",
]  # fmt: skip
# The file's name, its opening, its own expression, and ways to hold a command with its line break.
LAYOUTS = [
    (
        "Dockerfile",
        "# syntax=docker/dockerfile:1\nFROM a\n",
        "$A",
        [
            ("RUN {}\n", " \\\n    "),
            ("  RUN --network=none \\\n  {}\n", " \\\n\n# é\n\t"),
            ("RUN <<EOF\n{}\nEOF\n", "\n"),
            ("RUN cat <<E >a && {}\nrm a\nE\n", " \\\n "),
        ],
    ),
    (
        ".github/workflows/a.yml",
        "jobs:\n  a:\n    steps:\n",
        "${{ env.A }}",
        [
            ("    - run: |+\n        {}\n\n", "\n          "),
            ("    - run: >\n        {}\n", "\n        "),
            ('    - name: é\n      run: "{}"\n', "\n        "),
            (
                "    - run: |2-\n          cat <<E\n        rm a\n        E\n        {}\n",
                " \\\n        ",
            ),
        ],
    ),
    (
        ".gitlab-ci.yml",
        "a:\n  script:\n",
        "$[[ inputs.a ]]",
        [
            ("  - |\n    {}\n", "\n    "),
            ('  - "{}"\n', "\\n"),
            ('  - ["{}", ls]\n', " "),
        ],
    ),
    (
        "compose.yaml",
        "services:\n",
        "${A}",
        [
            ('  s№:\n    command: >\n      sh -c "{}"\n', "\n      "),
            ("  s№:\n    command:\n    - sh\n    - -c\n    - |\n      {}\n", "\n      "),
        ],
    ),
    (
        "Makefile",
        "A = é\nall:\n",
        "$(A)",
        [("\t@{}\n", " \\\n\t"), ("ifdef A\n\t{}\nendif\n", " ")],
    ),
    ("Makefile", ".ONESHELL:\nall:\n", "$@", [("\t{}\n", "\n\t")]),
    (
        "a.md",
        "# é\n",
        "$A",
        [
            ("```sh\n{}\n```\n", "\n  "),
            ("> - a\n>   ~~~bash\n>   {}\n>   ~~~\n\n", "\n>   "),
            ("```console\n$ {}\nrm a\n```\n", " \\\n"),
        ],
    ),
    ("package.json", '{"scripts": {"é": "ls"', "$A", [(',\n"s№": "{}"', " ")]),
    ("crontab", "A=é\n", "$A", [("30 2 * * 1 {}\n", " ")]),
    ("a.bats", "", "$A", [('@test "é №" {{\n  run ls -l\n  {}\n}}\n', "\n  ")]),
]


def random_file(chance, layout):
    name, text, expression, holders = layout
    for number in range(chance.randint(2, 5)):
        holder, line_break = chance.choice(holders)
        command = chance.choice(COMMANDS).format(expression).replace("⏎", line_break)
        text += holder.replace("№", str(number)).format(command)
    text += "}}" if name == "package.json" else ""
    text = text.rstrip("\n") if chance.random() < 0.3 else text
    return text.replace("\n", chance.choice(["\n", "\r\n"]))


def dry_run(text):
    return subprocess.check_output(["make", "-n", "-f", "-"], input=text.encode())


@pytest.mark.skipif(not (shutil.which("bash") and shutil.which("make")), reason="needs bash, make")
@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout[0])
def test_comments_change_nothing_and_are_written_once(explainer, layout):
    name, chance, added = layout[0], random.Random(17), 0
    if name == "Dockerfile":
        pytest.importorskip("dockerfile")
    for _ in range(12):
        text = random_file(chance, layout)
        after = commented(explainer, name, text, chance.choice([30, 80]))
        host = host_of(kind_of(name, text), name, text)
        assert meaning(host, after) == meaning(host, text), after
        assert host != "makefile" or dry_run(after) == dry_run(text)
        assert "\r" not in text or after.count("\r\n") == after.count("\n")
        assert commented(explainer, name, after) == after
        added += len(after) - len(text)
    assert bool(added) == (name != "package.json")


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout[0])
def test_half_typed_files_are_ordinary_input(explainer, layout):
    chance = random.Random(17)
    for _ in range(25):
        text = random_file(chance, layout)
        cut = chance.randrange(len(text))
        typed = chance.choice(
            ["", "", "'", '"', "$(", "${{", "\\", "\n", "[", ": ", "\r", "\ufdd0"]
        )
        text = text[:cut] + typed + text[cut + chance.choice([0, 1, 9, 999]) :]
        file = opened(layout[0], text)
        found = list(file.passages())
        for passage, answer in zip(found, passages.explain_many(explainer, found), strict=True):
            assert not list(faults(file, passage, answer)), text
