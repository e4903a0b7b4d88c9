"""A tiny encoder, a few pairs and a recipe that learns them in seconds, with no download."""

import string

from bash2com_training.corpora import Pair
from bash2com_training.recipe import read_recipe
from bash2com_training.splits import Splits, write_splits

PAIRS = [
    Pair("<house> mkdir §1", "create directory §1"),
    Pair("<house> mkdir -p §1", "create directory §1 and its parents"),
    Pair("<house> cp §1 §2", "copy §1 to §2"),
    Pair("<house> ls -r", "list files in reverse order"),
    Pair("<house> ls -R", "list files recursively"),
    Pair("<house> pwd", "print the current directory"),
    Pair("<house> tar -c -z -f §1 §2 | tee -a §3", "archive §2 into §1 , and append to §3"),
]
PIECES = [
    *("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "§", "list", "files", "copy", "directory"),
    *string.ascii_lowercase,
    *string.digits,
    *string.punctuation,
    *(f"##{character}" for character in string.ascii_lowercase + string.digits),
]
RECIPE = """
[data]
source = "files"
folder = '{folder}/data'

[model]
encoder = '{folder}/tiny-bert'
vocabulary = "compact"
decoder_layers = 2
feed_forward = 64
norm_first = true
dropout = 0
source_limit = 64
target_limit = 16

[training]
steps = 150
batch_size = 8
learning_rate = 1e-2
pretrained_learning_rate = 3e-3

[adversary]
method = "npgd"
share = 0.02

[validation]
every = 1000
"""


def write_tiny_recipe(folder):
    """Write the encoder, the pairs and a recipe into `folder`, and return the recipe's path."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    torch.set_num_threads(1)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(PIECES),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=64,
        initializer_range=0.1,
    )
    BertModel(config).save_pretrained(folder / "tiny-bert")
    ids = {piece: index for index, piece in enumerate(PIECES)}
    BertTokenizer(vocab=ids).save_pretrained(folder / "tiny-bert")
    write_splits(Splits(PAIRS, PAIRS), folder / "data")
    path = folder / "tiny.toml"
    path.write_text(RECIPE.format(folder=folder), encoding="utf-8")
    return path


def train_tiny(recipe, run, *overrides, corpora=None):
    """Train into `run`, and return its last checkpoint."""
    from bash2com_model.checkpoint import LAST, Checkpoint
    from bash2com_training.loop import train

    train(read_recipe(recipe, overrides), run, corpora)
    return Checkpoint.load(run / LAST)
