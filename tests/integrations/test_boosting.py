"""The metrics inside real XGBoost and LightGBM, through each of their interfaces."""

import functools
import pickle

import lightgbm
import numpy as np
import pytest
import xgboost
from scipy import special
from sklearn import datasets, metrics

import fastroc
from fastroc._tables.catalog import METRICS
from fastroc.integrations import lightgbm as for_lightgbm
from fastroc.integrations import xgboost as for_xgboost

X, GRADE = datasets.make_classification(
    900, 10, n_informative=6, n_classes=3, flip_y=0.2, random_state=0
)
Y, TRAIN, VALID = (GRADE == 2).astype(int), slice(500), slice(500, None)
WEIGHT = 1.0 + np.arange(400) % 5
LOWER_IS_BETTER = "equal_error_rate", "log_loss", "brier", "calibration_error"
LIGHTGBM = {"metric": "None", "verbose": -1, "n_jobs": 1, "learning_rate": 0.3}


def xgboost_native(options, y, weight, objective=None, **data):
    objective = objective or (
        {"objective": "multi:softprob", "num_class": 3}
        if y.max() > 1
        else {"objective": "binary:logistic"}
    )
    log, settings = {}, objective | {"disable_default_eval_metric": True, "nthread": 1}
    train = xgboost.DMatrix(X[TRAIN], y[TRAIN], group=[10] * 50 if data else None)
    valid = xgboost.DMatrix(X[VALID], y[VALID], weight=weight, **data)
    stopping = {
        "evals": [(valid, "valid")],
        "early_stopping_rounds": 4,
        "evals_result": log,
        "verbose_eval": False,
    }
    metric = for_xgboost.eval_metric(**options)
    model = xgboost.train(settings, train, 300, custom_metric=metric, **stopping)
    scores = model.predict(valid, iteration_range=(0, model.best_iteration + 1))
    return log["valid"][metric.__name__], model.best_iteration, scores


def xgboost_scikit_learn(options, y, weight):
    metric = for_xgboost.eval_metric(**options)
    model = xgboost.XGBClassifier(
        n_estimators=300, eval_metric=metric, early_stopping_rounds=4, n_jobs=1
    )
    model.fit(
        X[TRAIN],
        y[TRAIN],
        eval_set=[(X[VALID], y[VALID])],
        sample_weight_eval_set=[weight],
        verbose=False,
    )
    scores = pickle.loads(pickle.dumps(model)).predict_proba(X[VALID])
    history = model.evals_result()["validation_0"][metric.__name__]
    return history, model.best_iteration, scores[:, 1] if scores.shape[1] == 2 else scores


def lightgbm_native(options, y, weight, objective=None, **data):
    objective = objective or (
        {"objective": "multiclass", "num_class": 3} if y.max() > 1 else {"objective": "binary"}
    )
    log, metric = {}, for_lightgbm.eval_metric(**options)
    callbacks = [lightgbm.early_stopping(4, verbose=False), lightgbm.record_evaluation(log)]
    train = lightgbm.Dataset(X[TRAIN], y[TRAIN], group=[10] * 50 if data else None)
    valid = lightgbm.Dataset(X[VALID], y[VALID], weight=weight, **data)
    model = lightgbm.train(
        LIGHTGBM | objective, train, 300, [valid], feval=metric, callbacks=callbacks
    )
    return log["valid_0"][metric.__name__], model.best_iteration - 1, model.predict(X[VALID])


def lightgbm_scikit_learn(options, y, weight, group=None):
    metric = for_lightgbm.eval_metric(**options)
    model = (lightgbm.LGBMClassifier if group is None else lightgbm.LGBMRanker)(
        n_estimators=300, **LIGHTGBM
    )
    given = {
        "eval_X": X[VALID],
        "eval_y": y[VALID],
        "eval_sample_weight": [weight],
        "eval_metric": metric,
    }
    given |= {} if group is None else {"group": [10] * 50, "eval_group": [group]}
    model.fit(X[TRAIN], y[TRAIN], callbacks=[lightgbm.early_stopping(4, verbose=False)], **given)
    return (
        model.evals_result_["valid_0"][metric.__name__],
        model.best_iteration_ - 1,
        model.booster_.predict(X[VALID]),
    )


INTERFACES = [xgboost_native, xgboost_scikit_learn, lightgbm_native, lightgbm_scikit_learn]


def check_stop(outcome, options, reference):
    history, best, scores = outcome
    choose = np.argmin if options.get("metric") in LOWER_IS_BETTER else np.argmax
    assert best == choose(history) == len(history) - 5
    assert history[best] == pytest.approx(reference(scores), abs=2e-6)


@pytest.mark.parametrize("train", INTERFACES)
@pytest.mark.parametrize("name", METRICS)
def test_early_stopping_keeps_the_best_round(train, name):
    options = {"metric": name}
    check_stop(
        train(options, Y, WEIGHT),
        options,
        lambda s: fastroc.threshold_counts(Y[VALID], s, WEIGHT).metric(name),
    )


@pytest.mark.parametrize("train", INTERFACES)
def test_a_partial_area_without_weights(train):
    options = {"max_fpr": 0.2}
    check_stop(
        train(options, Y, None),
        options,
        functools.partial(metrics.roc_auc_score, Y[VALID], max_fpr=0.2),
    )


@pytest.mark.parametrize("train", INTERFACES)
@pytest.mark.parametrize(
    ("options", "reference"),
    [
        ({}, metrics.roc_auc_score),
        ({"average": "weighted"}, functools.partial(metrics.roc_auc_score, average="weighted")),
        ({"max_fpr": 0.2}, functools.partial(metrics.roc_auc_score, max_fpr=0.2)),
        (
            {"metric": "average_precision", "average": "micro"},
            functools.partial(metrics.average_precision_score, average="micro"),
        ),
        ({"metric": "log_loss"}, metrics.log_loss),
        ({"metric": "brier"}, metrics.brier_score_loss),
    ],
)
@pytest.mark.filterwarnings(
    "error:Each sample has one class", "ignore:The y_prob values do not sum"
)
def test_several_classes(train, options, reference):
    truth = GRADE[VALID] if options.get("metric") in LOWER_IS_BETTER else np.eye(3)[GRADE[VALID]]
    check_stop(
        train(options, GRADE, WEIGHT),
        options,
        functools.partial(reference, truth, sample_weight=WEIGHT),
    )


@pytest.mark.parametrize("train", [xgboost_native, xgboost_scikit_learn])
def test_several_labels(train):
    y = np.column_stack([Y, GRADE > 0, X[:, 0] > X[:, 1]])
    check_stop(train({}, y, None), {}, functools.partial(metrics.roc_auc_score, y[VALID]))
    options = {"metric": "log_loss"}
    check_stop(
        train(options, y, None), options, lambda s: metrics.log_loss(y[VALID].ravel(), s.ravel())
    )


def test_a_class_that_the_evaluation_set_lacks_is_left_out():
    scores = [[0.6, 0.3, 0.1], [0.1, 0.4, 0.5], [0.2, 0.7, 0.1]]
    assert for_xgboost.eval_metric()([1.0, 2.0, 2.0], scores) == (0 + 0.75) / 2


def test_grades_are_not_made_binary_under_a_score_for_each_class():
    with pytest.raises(ValueError, match="min_relevance needs one score"):
        for_xgboost.eval_metric(min_relevance=2)(GRADE, np.eye(3)[GRADE])


def test_raw_margins():
    margins = np.random.default_rng(0).normal(size=(900, 3)) + np.eye(3)[GRADE] + 5 * X[:, :1]
    for name in ("roc_auc", "log_loss"):
        plain, told = (for_xgboost.eval_metric(name, from_logits=each) for each in (None, True))
        assert told(GRADE, margins) == pytest.approx(plain(GRADE, special.softmax(margins, 1)))
        assert told(Y, X[:, 0]) == pytest.approx(plain(Y, special.expit(X[:, 0])))
    with pytest.raises(ValueError, match="from_logits=True"):
        plain(Y, X[:, 0])
    with pytest.raises(ValueError, match="from_logits=True"):
        for_xgboost.eval_metric()(GRADE, margins)
    raw = for_xgboost.eval_metric(from_logits=False)(GRADE, margins)
    assert raw == pytest.approx(metrics.roc_auc_score(np.eye(3)[GRADE], margins))
    options = {"metric": "brier", "from_logits": True}
    outcome = xgboost_native(options, Y, None, {"objective": "binary:logitraw"})
    check_stop(outcome, options, lambda s: metrics.brier_score_loss(Y[VALID], special.expit(s)))


SIZES = np.tile([1, 3, 6, 10], 20)  # Many of the short queries have one class.
QUERY_WEIGHT = 1.0 + np.arange(80) % 7
RANKERS = [
    lambda options, y, weight: xgboost_native(
        options, y, weight, {"objective": "rank:pairwise"}, group=SIZES
    ),
    lambda options, y, weight: lightgbm_native(
        options,
        y,
        None if weight is None else weight.repeat(SIZES),
        {"objective": "lambdarank"},
        group=SIZES,
    ),
    lambda options, y, weight: lightgbm_scikit_learn(
        options, y, None if weight is None else weight.repeat(SIZES), SIZES
    ),
]


@pytest.mark.parametrize("train", RANKERS)
@pytest.mark.parametrize(
    ("options", "y", "weight", "reference"),
    [
        ({}, Y, None, metrics.roc_auc_score),
        ({"max_fpr": 0.5}, Y, QUERY_WEIGHT, functools.partial(metrics.roc_auc_score, max_fpr=0.5)),
        (
            {"metric": "average_precision", "min_relevance": 2},
            GRADE,
            QUERY_WEIGHT,
            metrics.average_precision_score,
        ),
        (
            {"metric": "equal_error_rate"},
            Y,
            None,
            lambda *rows: fastroc.threshold_counts(*rows).equal_error_rate(),
        ),
    ],
)
def test_queries_are_averaged(train, options, y, weight, reference):
    def mean(scores):
        queries = enumerate(
            zip(*(np.split(each, SIZES.cumsum()[:-1]) for each in (Y[VALID], scores)), strict=True)
        )
        values = {number: reference(*query) for number, query in queries if len(set(query[0])) == 2}
        return np.average(
            list(values.values()), weights=None if weight is None else weight[list(values)]
        )

    check_stop(train(options, y, weight), options, mean)


def test_queries_at_the_edges():
    metric = for_lightgbm.eval_metric()
    assert metric([1, 0, 0, 1, 0], [2, 1, 3, 1, 2], [3, 3, 1, 1, 1], [2, 0, 3])[1] == 0.75
    assert metric([1, 0, 0], [2, 1, 3], [1, 3, 1], [3])[1] == 0.75
    with pytest.warns(fastroc.UndefinedMetricWarning, match="no query"):
        assert np.isnan(metric([1, 0], [1, 2], None, [1, 1])[1])
    with pytest.raises(ValueError, match="size of each query"):
        metric([1, 0], [1, 2], None, [3])
    with pytest.raises(ValueError, match="queries and several classes"):
        metric([1, 0], [[0.2, 0.8], [0.6, 0.4]], None, [2])


@pytest.mark.parametrize("name", ["roc_auc", "average_precision"])
def test_xgboosts_ranker_is_refused(name):
    model = xgboost.XGBRanker(n_estimators=2, eval_metric=for_xgboost.eval_metric(name), n_jobs=1)
    y, queries = np.arange(40) % 2, np.arange(40) // 10
    with pytest.raises(ValueError, match=r"XGBRanker.*xgboost\.train"):
        model.fit(X[:40], y, qid=queries, eval_set=[(X[:40], y)], eval_qid=[queries], verbose=False)


def test_distributed_xgboost_is_refused(monkeypatch):
    monkeypatch.setattr(xgboost.collective, "get_world_size", lambda: 2)
    with pytest.raises(ValueError, match="mean of each worker's value"):
        xgboost_native({}, Y, None)
    assert for_xgboost.eval_metric()([1, 0], [0.9, 0.2]) == 1


def rare_events(prevalence, distance):
    """Return the features and labels of a training set, and those of an evaluation set."""
    rng = np.random.default_rng(0)
    y = rng.random((2, 20_000)) < prevalence
    features = rng.normal(size=y.shape) + distance * y
    return [(features[part, :, None], y[part]) for part in range(2)]


def fit_slowly(metric, train, valid, patience=5):
    model = xgboost.XGBClassifier(
        n_estimators=120, max_depth=1, learning_rate=0.05, eval_metric=metric, n_jobs=1
    )
    model.set_params(early_stopping_rounds=patience)
    return model.fit(*train, eval_set=[train, valid], verbose=False)


def round_of_least_brier(model, valid):
    features, y = valid
    n_rounds = model.get_booster().num_boosted_rounds()
    losses = []
    for stop in range(1, n_rounds + 1):
        chances = model.predict_proba(features, iteration_range=(0, stop))[:, 1].astype(float)
        losses.append(np.mean((chances - y) ** 2))
    return np.argmin(losses)


@pytest.mark.parametrize("patience", [1, 5])
def test_stopping_on_a_loss_that_rounding_hides_is_refused(patience):
    train, valid = rare_events(0.001, 1)
    with pytest.raises(ValueError, match=r'six decimals.*"rmse"'):
        fit_slowly(for_xgboost.eval_metric("brier"), train, valid, patience)


def test_a_larger_loss_that_improves_too_slowly_is_refused_too():
    train, valid = rare_events(0.015, 0.2)
    with pytest.raises(ValueError, match=r'"brier" is 0\.01\d+, .*six decimals'):
        fit_slowly(for_xgboost.eval_metric("brier"), train, valid)


def test_the_native_interface_refuses_such_a_loss_too():
    train, valid = (xgboost.DMatrix(*part) for part in rare_events(0.001, 1))
    settings = {"objective": "binary:logistic", "eta": 0.02, "max_depth": 1, "nthread": 1}
    stopping = {"custom_metric": for_xgboost.eval_metric("brier"), "early_stopping_rounds": 5}
    with pytest.raises(ValueError, match="six decimals"):
        xgboost.train(settings, train, 50, evals=[(valid, "valid")], **stopping)
    with pytest.raises(ValueError, match="six decimals"):
        xgboost.cv(settings, train, 50, **stopping)


def test_both_ways_round_the_rounding_keep_the_best_round():
    train, valid = rare_events(0.001, 1)
    brier = for_xgboost.eval_metric("brier")
    for metric in "rmse", lambda *rows: 1e9 * brier(*rows):
        model = fit_slowly(metric, train, valid)
        assert model.best_iteration == round_of_least_brier(model, valid) > 5


def test_a_small_loss_is_accepted_where_rounding_does_no_harm():
    brier = for_xgboost.eval_metric("brier")
    logged = fit_slowly(brier, *rare_events(0.001, 1), patience=None)
    assert len(logged.evals_result()["validation_1"]["brier"]) == 120

    # A model that has learnt much is kept, whether its events are rare or its classes separate.
    for prevalence, distance in (0.003, 3), (0.3, 12):
        train, valid = rare_events(prevalence, distance)
        model = fit_slowly(brier, train, valid)
        assert model.best_score < 0.01
        assert model.best_iteration == pytest.approx(round_of_least_brier(model, valid), abs=5)


def test_one_hot_labels_are_exclusive_classes():
    margins = np.random.default_rng(0).normal(size=(900, 3)) + np.eye(3)[GRADE] + 5 * X[:, :1]
    one_hot, chances = np.eye(3)[GRADE], special.softmax(margins, 1)
    for name, reference in ("log_loss", metrics.log_loss), ("brier", metrics.brier_score_loss):
        expected = pytest.approx(reference(GRADE, chances))
        assert for_xgboost.eval_metric(name)(one_hot, chances) == expected
        assert for_xgboost.eval_metric(name, from_logits=True)(one_hot, margins) == expected
    separate = for_xgboost.eval_metric("brier", from_logits=False)(one_hot, chances)
    assert separate == pytest.approx(np.mean((one_hot - chances) ** 2))


def test_stray_labels_get_advice_that_a_booster_can_follow():
    with pytest.raises(ValueError, match="multi:softprob"):
        xgboost_native({}, GRADE, None, {"objective": "multi:softmax", "num_class": 3})
    with pytest.raises(ValueError, match=r"holds 2\.0 at row.*min_relevance"):
        RANKERS[1]({}, GRADE, None)


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "auc"},
        {"metric": "ks", "max_fpr": 0.1},
        {"average": None},
        {"from_logits": "yes"},
        {"min_relevance": "1"},
    ],
)
def test_options_are_checked_before_training(options):
    with pytest.raises(ValueError, match=list(options)[-1]):
        for_lightgbm.eval_metric(**options)


def test_released_pickles_keep_working():
    for library, name, expected in (
        ("xgboost", "auc_ks", 1.0),
        ("lightgbm", "ks", ("ks", 1.0, True)),
    ):
        state = f"(dVmetric\nVks\nsVmax_fpr\nF1.0\nsV__name__\nV{name}\nsb."
        stream = f"ccopy_reg\n_reconstructor\n(cfastroc.integrations.{library}\n_Metric\n"
        stream += f"c__builtin__\nobject\nNtR{state}"
        metric = pickle.loads(stream.encode())
        assert (metric.__name__, metric([1, 0], [0.9, 0.2])) == (name, expected)
