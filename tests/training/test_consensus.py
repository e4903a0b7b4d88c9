import random
from collections import Counter

import pytest

from bash2com_training.bleu import ngrams
from bash2com_training.consensus import Neighbour, Pool, Settings, tune
from bash2com_training.corpora import Pair
from bash2com_training.retrieval import Index, letter_grams, with_neighbours
from bash2com_training.splicing import Lattice, occurrences


def neighbours(*comments):
    return [Neighbour(f"command {at}", comment, 0.9) for at, comment in enumerate(comments)]


def test_consensus_prefers_what_others_agree_with_to_the_commonest_draw():
    drawn = Counter({"show the time now": 3, "list all the files": 2})
    pool = Pool(drawn, neighbours("list all files", "list the files"))
    assert pool.consensus(Settings()) == "list all the files"
    assert pool.consensus(Settings(neighbour_share=0)) == "show the time now"


def test_consensus_joins_the_usual_start_to_the_usual_end():
    comments = neighbours(
        "delete all the files under here",
        "delete all the files at once",
        "erase all the files in home",
        "remove all the files in home",
    )
    assert Pool(Counter(), comments).consensus(Settings()) == "delete all the files in home"


def test_a_command_with_many_comments_does_not_outvote_a_nearer_one():
    far = [Neighbour("ls -a", "list all files", 0.9)] * 3
    pool = Pool(Counter(), [Neighbour("ls", "show the folder", 0.95), *far])
    assert pool.consensus(Settings(repeat_discount=0)) == "list all files"
    assert pool.consensus(Settings(repeat_discount=1)) == "show the folder"


@pytest.mark.parametrize("seed", range(20))
def test_a_splice_is_made_of_the_sentences_and_worth_its_ngrams(seed):
    chance = random.Random(seed)
    sentences = [tuple(chance.choices("abc", k=chance.randint(1, 9))) for _ in range(8)]
    worths = {each: chance.random() for words in sentences for each in occurrences(words)}

    def runs(words):
        return ngrams(["^", "^", "^", *words, "$"], 4).keys()

    known = {run for words in sentences for run in runs(words)}
    splices = list(Lattice(sentences).splices(worths))
    assert splices
    for words, worth in splices:
        assert runs(words) <= known
        assert worth == pytest.approx(sum(worths.get(each, 0) for each in occurrences(words)))


def test_tuning_climbs_each_setting():
    best = tune(lambda settings: settings.order_ratio - settings.doubt)
    assert best == Settings(order_ratio=1.2, doubt=1)


def test_letters_find_a_like_option_that_words_miss():
    commands = ["find . -type", "find . -name"]
    assert Index(commands).nearest("find . -iname", 1)[0][0] == 0
    assert Index(commands, letter_grams).nearest("find . -iname", 1)[0][0] == 1


def test_neighbours():
    train = [Pair("ls -l", "long"), Pair("ls -l -a", "all"), Pair("pwd", "where")]
    assert Index([pair.source for pair in train]).nearest("pwd", 2) == [(2, 1), (0, 0)]
    assert with_neighbours(train[:1], train, 1) == [Pair("ls -l <comment> long", "long")]
    assert with_neighbours(train, train, 1)[0] == Pair("ls -l <comment> all", "long")
