"""One pandas index in two orders, at every entry point."""

import numpy as np
import pandas as pd
import pytest

import fastroc

from ..entry_points import ROWS
from .frames import CHANCES, NUMBER, TAKE_CONTAINERS, WORD, WORDS, named, quietly, with_index

pytestmark = [
    pytest.mark.filterwarnings("error", "ignore:.*too narrow"),
    pytest.mark.usefixtures("dask_without_threads"),
]


SHUFFLED = np.random.default_rng(0).permutation(ROWS)


@pytest.mark.parametrize("entry", TAKE_CONTAINERS, ids=str)
def test_a_reordered_index_is_refused_and_a_default_one_is_not(entry):
    plain = entry.columns(weighted="weights" not in entry.exempt)
    names = list(plain)
    if entry.name == "evaluate" and entry.kind == "multiclass":
        names.remove("score")  # Without `labels`, a frame's columns would be models.

    def under(indexes):
        indexed = {name: with_index(plain[name], index) for name, index in indexes.items()}
        return quietly(entry, plain | indexed)

    expected = quietly(entry, plain)
    np.testing.assert_equal(under(dict.fromkeys(names, SHUFFLED)), expected)
    np.testing.assert_equal(under(dict.fromkeys(names) | {"y": SHUFFLED}), expected)
    for name in names[1:]:
        with pytest.raises(ValueError, match=f"^{entry.arguments[name]} has the index of"):
            under(dict.fromkeys(names, SHUFFLED) | {name: SHUFFLED[::-1]})


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(4),
        pd.Index([7, 3, 9, 5]),
        pd.Index(list("dcab")),
        pd.date_range("2024-01-01", periods=4),
        pd.MultiIndex.from_product([["a", "b"], [1, 2]]),
    ],
)
def test_the_advice_on_an_index_works(index):
    y = pd.Series([1, 0, 1, 0], index)
    score = pd.Series([0.9, 0.2, 0.7, 0.4], index).sort_values()
    with pytest.raises(ValueError, match=r"y_score.reindex\(y_true.index\).*y_score.to_numpy\(\)"):
        fastroc.roc_auc_score(y, score)
    assert fastroc.roc_auc_score(y, score.reindex(y.index)) == 1
    assert fastroc.roc_auc_score(y, score.to_numpy()) == 0.25


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([0, 1, 2, 3]),
        pd.Index([3, 2, 1, 9]),
        pd.Index([2, 0, 3, 1], dtype="Int64"),
        pd.Index([0, None, 3, 1], dtype="Int64"),
        pd.Index(list("abcd")),
        pd.date_range("2024-01-01", periods=4),
        pd.MultiIndex.from_product([[1, 0], [1, 2]]),
    ],
)
def test_indexes_that_are_no_reordering(index):
    y = pd.Series([1, 0, 1, 0], [2, 0, 3, 1])
    assert fastroc.roc_auc_score(y, pd.Series([0.9, 0.2, 0.7, 0.4], index)) == 1


def test_indexes_among_models_keys_and_totals():
    y = np.arange(ROWS) % 2
    first = pd.Series(CHANCES[:, 0], SHUFFLED)
    second = pd.Series(CHANCES[:, 1], SHUFFLED[::-1])
    with pytest.raises(ValueError, match="b has the index of a"):
        fastroc.delong_test(y, first, second)
    with pytest.raises(ValueError, match=r"groups\['day'\] has the index of y_score"):
        fastroc.grouped_counts(y, first, {"day": second > 0.3})
    with pytest.raises(ValueError, match="negatives has the index of positives"):
        fastroc.counts_from_totals(y, first, second)
    with pytest.raises(ValueError, match="cluster has the index of y_true"):
        fastroc.bootstrap_ci(pd.Series(NUMBER), CHANCES, cluster=second, n_resamples=5)

    scores = pd.DataFrame(named(CHANCES, WORDS), index=SHUFFLED)
    for labels in (WORDS, sorted(WORDS)):
        with pytest.raises(ValueError, match="scores has the index of y_true"):
            fastroc.evaluate(pd.Series(WORD), scores, labels=labels)
