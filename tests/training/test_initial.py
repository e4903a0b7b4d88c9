import pytest
import torch
import transformers

from bash2com_model.checkpoint import Checkpoint
from bash2com_model.layers import Packed
from bash2com_training.corpora import Pair
from bash2com_training.errors import TrainingError
from bash2com_training.initial import initial_network
from bash2com_training.recipe import read_recipe
from bash2com_training.vocabulary import END, START, UNKNOWN, source_tokenizer
from tiny_model import PAIRS, PIECES


def initial(recipe, *overrides, pairs=PAIRS):
    torch.manual_seed(0)
    return initial_network(read_recipe(recipe, overrides).model, pairs)


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_the_encoder_computes_what_transformers_does(tiny_recipe, tmp_path, family):
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(PIECES),
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=32,
    )
    torch.manual_seed(0)
    theirs = transformers.AutoModel.from_config(config).eval()
    for weight in theirs.parameters():
        torch.nn.init.normal_(weight, std=0.3)
    theirs.save_pretrained(tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_recipe.parent / "tiny-bert")
    tokenizer.save_pretrained(tmp_path)
    settings = [f"model.encoder={tmp_path}", "model.vocabulary=encoder", "model.masa=off"]
    ours, *_ = initial(tiny_recipe, *settings)

    sources = [[2, 9, 3], [2, 12, 11, 10, 3]]
    expected = [theirs(torch.tensor([source])).last_hidden_state[0] for source in sources]
    torch.testing.assert_close(ours.encode(Packed.of(sources, ours.device)), torch.cat(expected))
    assert ours.target_embeddings is ours.source_embeddings


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("ls -r -R §1", ["ls", "-r", "-R", "§1"]),
        ("-rR", ["-", " r", " R"]),
        ("rare", ["r", " a", " r", " e"]),
        ("§2 é", ["§", " 2", UNKNOWN]),
        ("##r", ["#", " #", " r"]),
    ],
)
def test_compact_sources_keep_case_and_spell_what_is_rare(text, tokens):
    tokenizer = source_tokenizer(["ls -r -R §1 rare", "ls -r -R §1"], 2, None)
    assert tokenizer.encode(text).tokens == [START, *tokens, END]


def test_compact_tokens_start_near_their_pieces_and_apart_from_each_other(tiny_recipe):
    network, source, target = initial(tiny_recipe)
    pretrained = transformers.AutoModel.from_pretrained(tiny_recipe.parent / "tiny-bert")
    pieces = dict(zip(PIECES, pretrained.embeddings.word_embeddings.weight, strict=True))
    words = network.source_embeddings.words.weight
    assert len(words.unique(dim=0)) == len(words)
    for token in ("-r", "-R"):
        vector = words[source.token_to_id(token)]
        assert 0.6 < torch.cosine_similarity(vector, pieces["-"] + pieces["r"], 0) < 0.99
    copy = network.target_embeddings.words.weight[target.token_to_id("copy")]
    assert torch.equal(copy, pieces["copy"])


def test_starting_from_a_checkpoint_grows_its_vocabularies(tiny_recipe, tiny_run):
    earlier = Checkpoint.load(tiny_run)
    pairs = [Pair("<house> rmdir §1", "remove directory §1")]
    network, source, target = initial(tiny_recipe, f"model.start_from={tiny_run}", pairs=pairs)
    for grown, old, word in (
        (source, earlier.source_tokenizer, "rmdir"),
        (target, earlier.target_tokenizer, "remove"),
    ):
        assert grown.get_vocab() == old.get_vocab() | {word: old.get_vocab_size()}
    found = network.eval().generate([source.encode(pair.source).ids for pair in PAIRS], 1)
    assert [target.decode(best.tokens) for (best,) in found] == [pair.target for pair in PAIRS]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["model.start_from={run}", "model.decoder_layers=3"], "decoder_layers = 2, but"),
        (["model.decoder_heads=5"], "must divide the width, 32"),
        (["model.source_limit=65"], "reads 64 tokens at most"),
        (["model.encoder={run}"], "Cannot load the encoder"),
    ],
)
def test_settings_that_do_not_suit_the_weights(tiny_recipe, tiny_run, settings, message):
    with pytest.raises(TrainingError, match=message):
        initial(tiny_recipe, *(setting.format(run=tiny_run) for setting in settings))
