import pickle

import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn import datasets, metrics

from fastroc.integrations import lightgbm as for_lightgbm
from fastroc.integrations import xgboost as for_xgboost

X, Y = datasets.make_classification(1600, n_informative=8, flip_y=0.1, random_state=0)
TRAIN, VALID = (X[:1000], Y[:1000]), (X[1000:], Y[1000:])


def ks(y, score, sample_weight):
    fpr, tpr, _ = metrics.roc_curve(y, score, sample_weight=sample_weight)
    return np.abs(tpr - fpr).max()


def xgboost_native(options, weight):
    log, settings = {}, {"objective": "binary:logistic", "disable_default_eval_metric": True, "nthread": 1}
    valid = xgboost.DMatrix(*VALID, weight=weight)
    stopping = {"evals": [(valid, "valid")], "early_stopping_rounds": 5, "evals_result": log, "verbose_eval": False}
    metric = for_xgboost.eval_metric(**options)
    model = xgboost.train(settings, xgboost.DMatrix(*TRAIN), 300, custom_metric=metric, **stopping)
    scores = model.predict(valid, iteration_range=(0, model.best_iteration + 1))
    return log["valid"][metric.__name__], model.best_iteration, scores


def xgboost_scikit_learn(options, weight):
    metric = for_xgboost.eval_metric(**options)
    model = xgboost.XGBClassifier(n_estimators=300, eval_metric=metric, early_stopping_rounds=5, n_jobs=1)
    model.fit(*TRAIN, eval_set=[VALID], sample_weight_eval_set=[weight], verbose=False)
    scores = pickle.loads(pickle.dumps(model)).predict_proba(VALID[0])[:, 1]
    return model.evals_result()["validation_0"][metric.__name__], model.best_iteration, scores


LIGHTGBM = {"objective": "binary", "metric": "None", "verbose": -1, "n_jobs": 1}


def lightgbm_native(options, weight):
    log, metric = {}, for_lightgbm.eval_metric(**options)
    callbacks = [lightgbm.early_stopping(5, verbose=False), lightgbm.record_evaluation(log)]
    valid = lightgbm.Dataset(*VALID, weight=weight)
    model = lightgbm.train(LIGHTGBM, lightgbm.Dataset(*TRAIN), 300, [valid], feval=metric, callbacks=callbacks)
    return log["valid_0"][metric.__name__], model.best_iteration - 1, model.predict(VALID[0])


def lightgbm_scikit_learn(options, weight):
    metric, model = for_lightgbm.eval_metric(**options), lightgbm.LGBMClassifier(n_estimators=300, **LIGHTGBM)
    stopping = [lightgbm.early_stopping(5, verbose=False)]
    model.fit(
        *TRAIN, eval_X=VALID[0], eval_y=VALID[1], eval_sample_weight=[weight], eval_metric=metric, callbacks=stopping
    )
    return (
        model.evals_result_["valid_0"][metric.__name__],
        model.best_iteration_ - 1,
        model.predict_proba(VALID[0])[:, 1],
    )


@pytest.mark.parametrize("train", [xgboost_native, xgboost_scikit_learn, lightgbm_native, lightgbm_scikit_learn])
@pytest.mark.parametrize("weight", [None, 1.0 + np.arange(600) % 5])
@pytest.mark.parametrize(
    ("options", "reference"),
    [
        ({}, metrics.roc_auc_score),
        ({"max_fpr": 0.2}, lambda *args, **kwargs: metrics.roc_auc_score(*args, max_fpr=0.2, **kwargs)),
        ({"metric": "average_precision"}, metrics.average_precision_score),
        ({"metric": "ks"}, ks),
    ],
)
def test_early_stopping_keeps_the_best_round(train, weight, options, reference):
    history, best, scores = train(options, weight)
    assert 0 < best == np.argmax(history) == len(history) - 6
    assert history[best] == pytest.approx(reference(VALID[1], scores, sample_weight=weight), abs=1e-6)
