import json

import pytest

from bash2com_training import corpora
from bash2com_training.corpora import Pair
from bash2com_training.nlc2cmd import postprocessing, study
from bash2com_training.nlc2cmd.__main__ import main
from bash2com_training.nlc2cmd.metric import Prediction, score, similarity, utilities
from bash2com_training.nlc2cmd.selection import select
from bash2com_training.nlc2cmd.split import Split, identity, nlc2cmd_split
from bash2com_training.nlc2cmd.systems import tfidf
from bash2com_training.nlc2cmd.templating import templated

TEMPLATES = {
    "find . -type d -print0 | xargs -0 chmod 755": (
        "find Path -type d -print0 | xargs -0 chmod Permission"
    ),
    r"find /a -name '*.c' -mtime +7 -size -2k -exec grep -l x {} \;": (
        r"find Path -name Regex -mtime Timespan -size Size -exec grep -l Regex {} \;"
    ),
    "head -5 a | cut -d, -f2 > b": "head -n Quantity File | cut -d Regex -f Number > File",
    "du --max-depth=1 $(dirname a)": "du --max-depth=Quantity $(dirname File)",
    "sed -i.bak 's/a/b/' a": "sed -iRegex Program File",
    "echo 'half": "echo 'half",
}
PAIRS = [Pair("ls -l", "list files"), Pair("wc -l a.txt", "count lines"), Pair("pwd", "say where")]


@pytest.mark.parametrize(("command", "template"), TEMPLATES.items())
def test_templating_keeps_what_the_metric_sees(command, template):
    assert templated(command) == template
    assert utilities(template) == utilities(command)


def test_a_nested_commands_flags_count_for_its_parent_too():
    assert utilities(r"sudo find . ! -name a -exec rm -rf {} \; | tar czf $(date -u)") == [
        ("find", {"-name", "-exec", "-r", "-f"}),
        ("rm", {"-r", "-f"}),
        ("tar", {"-c", "-z", "-f", "-u"}),
        ("date", {"-u"}),
    ]


@pytest.mark.parametrize(
    ("predicted", "reference", "expected"),
    [
        ("ls -la a", "ls -a -l b", 1),
        ("pwd", "pwd", 1),
        ("du", "df", -1),
        ("ls -l", "ls -la", (1 + (2 * 1 - 2) / 2) / 2),
        ("ls -l", "ls -a", (1 + (0 - 2) / 1) / 2),
        ("ls", "ls -a", (1 + (0 - 1) / 1) / 2),
        ("ls -lah", "ls -lat", (1 + (2 * 2 - 4) / 3) / 2),
        ("ls | wc -l", "ls", (1 - 1) / 2),
        ("sort | uniq", "uniq | sort", -1),
        ("find . | xargs rm", r"find . -exec rm {} \;", (0 - 1 - 1) / 3),
        ("mystery -ab", "mystery -b -a", 1),
        ("ls |", "ls", -1),
    ],
)
def test_similarity(predicted, reference, expected):
    assert similarity(predicted, reference) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("predictions", "expected"),
    [
        ([], -1),
        ([("du", 1), ("ls -l", 0.8), ("ls -la", 0.3)], 0.4),
        ([("du", 1), ("df", 0.5)], -0.75),
        ([("du", 1)] * 5 + [("ls -la", 1)], -1),
    ],
)
def test_five_predictions(predictions, expected):
    assert score([Prediction(*each) for each in predictions], "ls -la") == pytest.approx(expected)


def test_postprocessing():
    command = "find Path -name Regex -daystart -type f -print0 | xargs -0 -I {} grep -H Regex {}"
    story = f"<|source|> a <|target|><|endoftext|> Once. <|target|> {command} <|endoftext|> more"
    assert postprocessing.clean(story) == command
    assert postprocessing.max_len(command) == command.removesuffix(" Regex {}")
    assert postprocessing.max_len("yes yes yes | head") == "yes | head"
    common = ["find", "mv", "chown"]
    for garbled, mended in [
        ("findfind Path", "find Path"),
        ("-2 mmv -f", "mv -f"),
        ("own a", "chown a"),
    ]:
        assert postprocessing.binary(garbled, common) == mended


@pytest.fixture
def folder(tmp_path):
    """A stand-in for the corpus: 100 commands, each written in two ways."""
    rows = [
        {"cmd": f"{pair.source}{gap}# {n}", "invocation": pair.target}
        for n, pair in enumerate((PAIRS * 34)[:100])
        for gap in (" ", "  ")
    ]
    (tmp_path / "nlc2cmd").mkdir()
    (tmp_path / "nlc2cmd" / "nl2bash-data.json").write_text(json.dumps(dict(enumerate(rows))))
    return tmp_path


def test_no_command_is_in_two_splits(folder):
    split = nlc2cmd_split(folder)
    assert split == nlc2cmd_split(folder)
    assert list(map(len, split)) == [184, 6, 10]
    assert sum(len({identity(pair.source) for pair in pairs}) for pairs in split) == 100
    assert sorted(split.train + split.valid + split.test) == sorted(corpora.nlc2cmd(folder))


def test_tfidf_offers_different_commands_nearest_first():
    (found,) = tfidf([*PAIRS, Pair("wc -l b", "count all lines")])(["Count lines."])
    assert [each.command for each in found] == ["wc -l File", "ls -l", "pwd"]
    assert [each.confidence for each in found] == [1, 0, 0]


def test_the_gain_is_chosen_on_validation():
    def system(requests):
        return [[Prediction("ls -l", 0.2)] for _ in requests]

    scores = study.evaluate(system, Split([], PAIRS[:1], PAIRS[1:]), {"raw": str})
    assert scores["gain"] == 5
    assert [scores[name]["score"] for name in ("one", "five", "five_without_gain")] == [
        -1,
        -1,
        -0.2,
    ]


def test_selection_covers_the_likely_references_and_repeats_none():
    guesses = [("ls -l a", 0.3), ("ls -l b", 0.3), ("find . | wc", 0.25), ("ls -la", 0.1), ("'", 1)]
    assert [each.command for each in select(guesses, 2)] == ["ls -l a", "find . | wc"]
    assert [each.confidence for each in select(guesses, 5)] == [1, 1, 1]
    assert select([("ls", 0.1)], 5, doubt=0.9) == [Prediction("ls", 0)]
    assert select([("'", 1)], 5) == []


def write_tiny_checkpoint(kind, path):
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers

    said = {word for pair in PAIRS for text in pair for word in text.split()}
    words = ["<pad>", "</s>", "<unk>", "File", "#", "ä", *sorted(said), *map(str, range(100))]
    backend = Tokenizer(models.WordLevel({w: n for n, w in enumerate(words)}, unk_token="<unk>"))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    transformers.TokenizersBackend(
        tokenizer_object=backend, pad_token="<pad>", eos_token="</s>", unk_token="<unk>"
    ).save_pretrained(path)
    ids = {"vocab_size": len(words), "pad_token_id": 0, "eos_token_id": 1, "bos_token_id": 1}
    transformers.set_seed(0)
    if kind == "gpt2":
        model = transformers.GPT2LMHeadModel(
            transformers.GPT2Config(n_embd=32, n_layer=1, n_head=2, **ids)
        )
    elif kind == "t5":
        sizes = {"d_model": 32, "d_kv": 16, "d_ff": 32, "num_layers": 1, "num_heads": 2}
        config = transformers.T5Config(decoder_start_token_id=0, **sizes, **ids)
        model = transformers.T5ForConditionalGeneration(config)
    else:
        sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
        sizes = {f"{side}_{k}": v for side in ("encoder", "decoder") for k, v in sizes.items()}
        config = transformers.BartConfig(d_model=32, decoder_start_token_id=0, **sizes, **ids)
        model = transformers.BartForConditionalGeneration(config)
    model.save_pretrained(path)


def test_punctuation_that_a_tokenizer_lacks_is_written_as_a_letter(tmp_path):
    from bash2com_training.nlc2cmd.pretrained import Translator

    write_tiny_checkpoint("t5", tmp_path)
    translator = Translator(str(tmp_path), bf16=False)
    labels = translator.example("list files", "! ls #")["labels"]
    assert translator.tokenizer.convert_ids_to_tokens(labels) == ["ä", "ls", "#", "</s>"]


@pytest.mark.parametrize("kind", ["gpt2", "bart", "t5"])
def test_each_recipe_learns_on_a_tiny_configuration(kind, folder, tmp_path):
    from bash2com_training.labelled import LABELLED
    from bash2com_training.nlc2cmd.pretrained import Recipe

    assert Recipe.read(LABELLED.parents[1] / "recipes" / "nlc2cmd" / f"{kind}.toml").epochs > 0
    write_tiny_checkpoint(kind, tmp_path / kind)
    recipe, results = tmp_path / "recipe.toml", tmp_path / "scores.json"
    # One batch holds all pairs. Batches go by length, so a small one would hold a single command.
    recipe.write_text(
        f"checkpoint = '{tmp_path / kind}'\n"
        "epochs = 60\nbatch_size = 200\nlearning_rate = 1e-2\nwarmup_steps = 5\n"
    )
    command = [recipe, "--out", tmp_path / "run", "--corpora", folder, "--results", results]
    assert main(list(map(str, command))) == 0
    scores = json.loads(results.read_text())
    assert (scores["rows"], scores["one"]["score"]) == (10, 1)
