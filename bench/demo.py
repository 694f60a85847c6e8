"""fastroc beside scikit-learn, on a real model's predictions and on 10 million rows."""

import functools

from sklearn import datasets, ensemble, metrics, model_selection

import fastroc

from . import data
from .alternation import least_times
from .answers import assert_close
from .markdown import duration, print_table, ratio


def forest_predictions():
    """Give a random forest's cross-validated predictions on the breast cancer data."""
    features, y = datasets.load_breast_cancer(return_X_y=True)
    forest = ensemble.RandomForestClassifier(100, random_state=0)
    probabilities = model_selection.cross_val_predict(forest, features, y, method="predict_proba")
    return data.Sample(y, probabilities[:, 1])


def compare(title, sample, function):
    """Check and time one function of both libraries, and give its row of the table."""
    ours = functools.partial(getattr(fastroc, function), sample.y, sample.score)
    theirs = functools.partial(getattr(metrics, function), sample.y, sample.score)

    answer = ours()
    # scikit-learn 1.10 rounds its rates to the scores' dtype, so it is checked on float64.
    expected = getattr(metrics, function)(sample.y, sample.score.astype("float64"))
    assert_close(answer, expected, tolerance=1e-12)

    our_time, their_time = least_times([ours, theirs], data.sized(0.5, tiny=0), min_turns=2)
    return [
        title,
        function,
        f"{answer:.12f}",
        f"{expected:.12f}",
        duration(our_time),
        duration(their_time),
        ratio(their_time / our_time),
    ]


def rows():
    samples = {
        "breast cancer, random forest": forest_predictions(),
        "10M float32": data.binary(10**7, "float32"),
    }
    for title, sample in samples.items():
        for function in ("roc_auc_score", "average_precision_score"):
            yield compare(title, sample, function)


def main():
    print("scikit-learn needs up to a minute for the 10 million rows.")
    header = ["data", "metric", "fastroc", "scikit-learn", "our time", "their time", "speed-up"]
    print_table(header, rows())


if __name__ == "__main__":
    main()
