"""Whole reports. No peer makes one, so scikit-learn computes only a report's two areas."""

from functools import partial
from types import SimpleNamespace

import numpy as np
from sklearn import metrics

from .. import data
from ..workload import Workload


def report_inputs(n_models, n_slices=0, weighted=False):
    """Draw 1M rows for `evaluate`. `by` and `weight` are None unless they are asked for."""
    sample, second_score = data.two_models(10**6)
    inputs = SimpleNamespace(y=sample.y, models={"a": sample.score}, by=None, weight=None)
    if n_models == 2:
        inputs.models["b"] = second_score
    if n_slices:
        inputs.by = np.random.default_rng(3).integers(0, n_slices, len(sample.y))
    if weighted:
        inputs.weight = sample.weight
    return inputs


def evaluate(library, inputs):
    """Give each model's main figures, for all the rows and then for each slice."""
    report = library.evaluate(inputs.y, inputs.models, by=inputs.by, sample_weight=inputs.weight)
    models = list(report.models)
    for report_of_slice in report.slices:
        models.extend(report_of_slice.models)
    return {
        "roc_auc": [model.roc_auc for model in models],
        "average_precision": [model.average_precision for model in models],
        "ks": [model.ks for model in models],
        "low": [model.intervals["roc_auc"].low for model in models],
        "log_loss": [model.calibration.log_loss for model in models],
        "statistic": [model.paired_test.statistic for model in models if model.paired_test],
    }


def sklearn_areas(inputs):
    """Give the areas, in the same order as `evaluate` does."""
    selections = [slice(None)]
    if inputs.by is not None:
        selections.extend(inputs.by == key for key in np.unique(inputs.by))

    aucs = []
    average_precisions = []
    for selection in selections:
        y = inputs.y[selection]
        weight = None if inputs.weight is None else inputs.weight[selection]
        for all_scores in inputs.models.values():
            score = all_scores[selection]
            auc = metrics.roc_auc_score(y, score, sample_weight=weight)
            average_precision = metrics.average_precision_score(y, score, sample_weight=weight)
            aucs.append(auc)
            average_precisions.append(average_precision)
    return {"roc_auc": aucs, "average_precision": average_precisions}


def report(description, **options):
    return Workload(
        f"evaluate, {description}",
        make=partial(report_inputs, **options),
        ours=evaluate,
        peers={"scikit-learn's areas alone": sklearn_areas},
        slow_peers=True,
    )


WORKLOADS = [
    report("one model, 1M rows", n_models=1),
    report("two models, 12 slices, 1M rows", n_models=2, n_slices=12),
    report("two models, 12 slices, 1M weighted rows", n_models=2, n_slices=12, weighted=True),
]
