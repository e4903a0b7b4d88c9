from math import log

import numpy as np
import pytest

from bash2com_model.search import search

START, END, A, B = range(4)
# The likelihoods of END, A and B after each prefix. Greedy search misses "B", the best sentence.
FORK = {(): (0.1, 0.5, 0.4), (A,): (0.4, 0.35, 0.25), (B,): (0.9, 0.06, 0.04)}
LONG = {(): (0.06, 0.9, 0.04), (A,): (0.06, 0.9, 0.04), (A, A): (0.06, 0.04, 0.9)}
ENDLESS = {(A,) * length: (0.01, 0.9, 0.09) for length in range(9)}


def run(tables, beam, limit=8):
    """Search one sentence for each table. Return the results and the rows of each step."""
    prefixes, rows = [()] * len(tables), []

    def step(tokens, parents, owners):
        prefixes[:] = [(*prefixes[p], t) for p, t in zip(parents, tokens, strict=True)]
        rows.append(len(tokens))
        likelihoods = np.log(
            [
                tables[owner].get(prefix[1:], (0.98, 0.015, 0.005))
                for prefix, owner in zip(prefixes, owners, strict=True)
            ]
        )
        best = np.argsort(-likelihoods)[:, :beam]
        return np.take_along_axis(likelihoods, best, 1), best + END

    return search(step, len(tables), beam, START, END, limit), rows


def test_greedy_search_takes_the_likeliest_token():
    assert run([FORK], 1)[0] == [[((A,), pytest.approx(log(0.5 * 0.4) / 2))]]


def test_beam_search_ranks_by_mean_log_probability():
    assert run([FORK], 2)[0] == [
        [((B,), pytest.approx(log(0.4 * 0.9) / 2)), ((A,), pytest.approx(log(0.5 * 0.4) / 2))]
    ]


def test_short_sentences_do_not_end_the_search_before_the_best_one():
    assert [tokens for tokens, _ in run([LONG], 2)[0][0]] == [(A, A, B), ()]


def test_an_unfinished_sentence_is_no_answer():
    assert run([ENDLESS], 1) == ([[]], [1] * 8)


@pytest.mark.parametrize(("beam", "rows"), [(1, [2, 2, 1, 1]), (2, [2, 3, 1, 1])])
def test_finished_rows_leave_the_batch_and_change_nothing(beam, rows):
    alone = [run([table], beam)[0][0] for table in (FORK, LONG)]
    assert run([FORK, LONG], beam) == (alone, rows)
