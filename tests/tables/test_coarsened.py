"""Every figure of capped counts is within 1% of that of the rows, or is refused."""

import dataclasses
import pickle
from operator import attrgetter, methodcaller

import numpy as np
import pytest

import fastroc
from fastroc._tables import catalog, coarsened, merging
from fastroc._tables.cells import Spacing

from ..samples import assert_same_counts

matrix_of = attrgetter("tp", "fp", "fn", "tn")

# The figures that take scores of any range.
OF_RANKING = {
    **{
        name: methodcaller("metric", name)
        for name, metric in catalog.METRICS.items()
        if not metric.needs_probabilities
    },
    "roc_auc()": methodcaller("roc_auc"),
    "gini()": methodcaller("gini"),
    "average_precision()": methodcaller("average_precision"),
    "interpolated": methodcaller("average_precision", interpolated=True),
    "trapezoid": methodcaller("pr_auc", "trapezoid"),
    "max_fpr": methodcaller("roc_auc", 0.05),
    "partial by fpr": methodcaller("partial_auc", fpr=(0, 0.1)),
    "partial by recall": methodcaller("partial_auc", recall=(0.9, 1)),
    "recall_at": methodcaller("recall_at", [0.1, 0.3]),
    "fpr_at": methodcaller("fpr_at", 0.9),
    "precision_at": methodcaller("precision_at", 0.5),
    "gains": lambda counts: counts.gains(4)["bin_positives"],
    "at": lambda counts: matrix_of(counts.at([0.3, 0.7])),
    "best": lambda counts: counts.best().f1,
    "best within a limit": lambda counts: counts.best("fpr", min_recall=0.9).fpr,
    "best within a budget": lambda counts: counts.best("recall", max_flagged=700).tp,
    "least cost": lambda counts: counts.best(lambda point: -point.fp - point.fn).accuracy,
    "ks_point": lambda counts: counts.ks_point().youden,
    "equal_error_point": lambda counts: attrgetter("fpr", "fnr")(counts.equal_error_point()),
}
OF_PROBABILITIES = {
    "log_loss": methodcaller("log_loss"),
    "brier": methodcaller("brier"),
    "calibration_error": methodcaller("calibration_error"),
    "uniform error": methodcaller("calibration_error", 5, "uniform"),
    "predicted": lambda counts: counts.calibration(4)["predicted"],
    "weight": lambda counts: counts.calibration(5, "uniform")["weight"],
    "net_benefit": methodcaller("net_benefit", 0.1),
}
FIGURES = OF_RANKING | OF_PROBABILITIES


def model(n_rows, steepness=None, dtype=np.float64):
    """Labels and logits, or the probabilities of logits that are made so many times steeper."""
    rng = np.random.default_rng(0)
    y = rng.random(n_rows) < 0.3
    score = rng.normal(size=n_rows) + 1.5 * y - 0.75
    if steepness:
        score = 1 / (1 + np.exp(-steepness * score))
    return y, score.astype(dtype)


def capped(max_bytes, *columns):
    accumulator = fastroc.Accumulator(max_bytes=max_bytes)
    for batch in zip(*(np.array_split(column, 3) for column in columns), strict=True):
        accumulator.update(*batch)
    return accumulator.compute()


def refused_figures(figures, counts, exact):
    """Check the figures that the counts give, and return the names of the others."""
    refused = set()
    for name, figure in figures.items():
        try:
            value = np.array(figure(counts))
        except ValueError as error:
            refused.add(name if "larger max_bytes" in str(error) else error)
        else:
            np.testing.assert_allclose(figure(exact), value, rtol=0.01, err_msg=name)
    return refused


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("steepness", [None, 1, 8])
def test_an_ordinary_cap_refuses_nothing(steepness, dtype):
    rows = model(150_000, steepness, dtype)
    counts = capped(1 << 20, *rows)
    assert not counts.is_exact
    figures = FIGURES if steepness else OF_RANKING
    assert refused_figures(figures, counts, fastroc.threshold_counts(*rows)) == set()


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("steepness", [None, 1, 8])
def test_a_figure_is_near_or_refused_at_any_cap(steepness, dtype, is_weighted):
    rows = model(8000, steepness, dtype)
    if is_weighted:
        rows += (np.random.default_rng(1).random(8000),)
    exact = fastroc.threshold_counts(*rows)
    figures = FIGURES if steepness else OF_RANKING
    for max_bytes in (1024, 4096, 16_384, 65_536):
        assert refused_figures(figures, capped(max_bytes, *rows), exact) <= set(figures)


def test_every_figure_is_refused_if_one_cell_hides_the_ranking():
    y, score = model(8000, 1)
    # The smallest scores take up all the cells.
    score[:100] = 10.0 ** -np.arange(1, 101)
    counts = capped(1024, y, score)
    assert refused_figures(FIGURES, counts, fastroc.threshold_counts(y, score)) == set(FIGURES)
    for method in (counts.roc_auc_ci, counts.calibration_line):
        with pytest.raises(ValueError, match="max_bytes"):
            method()

    low, high = counts.roc_auc_bounds()
    assert low < fastroc.roc_auc_score(y, score) < high
    assert str(counts).endswith("negatives>")
    # The other way out of a refusal is to ask at an edge.
    assert counts.at(counts.thresholds).tp.tolist() == counts.tp.tolist()


def test_limits_that_only_a_threshold_within_a_cell_meets_are_refused():
    score = np.linspace(0.1, 0.2, 4000)
    y = (np.arange(4000) % 2 == 0) | (score > 0.1999)
    limits = {"min_precision": 0.9, "min_recall": 0.001}
    assert fastroc.threshold_counts(y, score).best("recall", **limits) is not None
    with pytest.raises(ValueError, match="within a cell may"):
        capped(1024, y, score).best("recall", **limits)


@pytest.mark.parametrize("seed", range(20))
def test_bounds_hold_for_any_order_within_cells(seed):
    rng = np.random.default_rng(seed)
    score = rng.choice(rng.beta(0.3, 0.3, 60), 150)
    y = rng.random(150) < rng.choice([0.1, 0.5, 0.9])
    weights = [rng.random(150)] * (seed % 2)
    table = capped(1024, y, score, *weights)._table
    exact = fastroc.threshold_counts(y, score, *weights)._table
    for metric in (*catalog.METRICS.values(), catalog.pr_auc(straight=True), catalog.roc_auc(0.3)):
        _, low, high = coarsened.estimate(metric, table)
        assert low - 1e-12 <= metric.of_table(exact) <= high + 1e-12, metric.title


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_cells_are_as_fine_near_one_as_near_zero(dtype):
    small = np.random.default_rng(0).integers(1, 2**20, 5000) * 2.0**-24
    score = np.concatenate([small, 1 - small, [0, 1]]).astype(dtype)
    table = capped(8192, np.arange(len(score)) % 2, score)._table
    assert abs(np.count_nonzero(table.thresholds < 0.5) - len(table.tp) / 2) <= 2

    # Each score lies in its cell, and 0 and 1 are alone in theirs.
    tops = merging.highest_scores(table, table.thresholds)
    cells = (-table.thresholds).searchsorted(-score)
    assert (score <= tops[cells]).all()
    assert (tops[1:] < table.thresholds[:-1]).all()
    assert (tops[0], tops[-1]) == (1, 0)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_scores_that_saturate_are_no_cause_for_doubt(dtype):
    y, score = model(100_000, 40, dtype)
    score[score < 1e-9] = 0
    counts = pickle.loads(pickle.dumps(capped(1 << 19, y, score)))
    assert not counts.is_exact
    figures = {name: FIGURES[name] for name in ("roc_auc", "average_precision", "log_loss")}
    assert refused_figures(figures, counts, fastroc.threshold_counts(y, score)) == set()


def test_the_widest_cells_can_be_stored():
    score = np.append(10.0 ** -np.arange(320), 1 - 2.0 ** -np.arange(54))
    counts = capped(1024, np.arange(len(score)) % 2, score)
    assert counts.thresholds[[0, -1]].tolist() == [1, 0]
    assert pickle.loads(pickle.dumps(counts)) == counts


def test_probabilities_give_the_same_cells_in_any_order():
    y, score = model(5000, 8)
    order = score.argsort()
    assert_same_counts(capped(4096, y, score), capped(4096, y[order], score[order]))


def test_a_score_that_is_no_probability_makes_the_cells_plain():
    y, score = model(5000, 8)
    probabilities = capped(4096, y, score)
    stray = fastroc.threshold_counts([0, 1], [-1.0, 2.0])
    exact = fastroc.threshold_counts(y, score) + stray
    for total in (probabilities + stray, stray + probabilities):
        assert pickle.loads(pickle.dumps(total))._cells.spacing == Spacing.PLAIN
        assert matrix_of(exact.at(total.thresholds))[0].tolist() == total.tp.tolist()


def test_reweighted_and_renamed_counts_keep_their_cells():
    counts = capped(4096, *model(5000, 8, np.float32))
    assert counts.at_prevalence(0.1)._cells == counts._cells
    assert dataclasses.replace(counts, pos_label="a")._cells == counts._cells


def labels_and_scores(n_rows, steepness):
    y, score = model(3 * n_rows, steepness, np.float32)
    return y.reshape(-1, 3), score.reshape(-1, 3)


@pytest.mark.parametrize("average", ["macro", "weighted", "micro", None])
def test_class_averages_are_near_or_refused(average):
    rows = labels_and_scores(30_000, 8)
    figures = {name: methodcaller("metric", name, average) for name in catalog.METRICS}
    for max_bytes, expected in ((3 * 1024, set(figures)), (1 << 21, set())):
        accumulator = fastroc.ClassAccumulator(max_bytes=max_bytes)
        accumulator.update(*rows)
        counts = accumulator.compute()
        assert "coarsened" in repr(counts)
        assert refused_figures(figures, counts, fastroc.class_counts(*rows)) == expected


def test_a_class_with_no_positives_stays_undefined():
    y, score = labels_and_scores(30_000, 1)
    y[:, 0] = False
    accumulator = fastroc.ClassAccumulator(max_bytes=1 << 20)
    accumulator.update(y, score)
    exact = fastroc.class_counts(y, score).roc_auc(undefined="skip")
    assert accumulator.compute().roc_auc(undefined="skip") == pytest.approx(exact, rel=1e-3)
    with pytest.warns(fastroc.UndefinedMetricWarning):
        assert np.isnan(accumulator.compute().roc_auc())


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "log_loss", "brier"])
@pytest.mark.parametrize("task", ["binary", "multilabel"])
def test_torch_metrics_of_capped_logits_are_near_or_refused(task, name):
    torch = pytest.importorskip("torch")
    pytest.importorskip("torchmetrics")
    from fastroc.integrations.torchmetrics import CountsMetric

    y, logits = labels_and_scores(30_000, None)
    figure = methodcaller("metric", name, *["micro"] * (task == "multilabel"))

    def value(max_bytes):
        metric = CountsMetric(figure, task, num_labels=3, max_bytes=max_bytes, from_logits=True)
        metric.update(torch.tensor(logits * [1, 3, 9]), torch.tensor(y))
        return metric.compute().item()

    assert value(1 << 21) == pytest.approx(value(None), rel=0.01)
    with pytest.raises(ValueError, match="max_bytes"):
        value(3 * 1024)
