"""fastroc beside scikit-learn, on a real model's predictions and on 10 million rows."""

import functools

from sklearn import datasets, ensemble, metrics, model_selection

import fastroc

from . import data
from .tables import duration, print_table, ratio
from .timing import compile_for, in_turn


def forest_predictions():
    X, y = datasets.load_breast_cancer(return_X_y=True)
    forest = ensemble.RandomForestClassifier(100, random_state=0)
    return y, model_selection.cross_val_predict(forest, X, y, method="predict_proba")[:, 1]


def compare(title, y, score):
    for name in ("roc_auc_score", "average_precision_score"):
        calls = {each: functools.partial(getattr(each, name), y, score) for each in (fastroc, metrics)}
        compile_for(calls[fastroc])
        (ours, our_time, _), (_, their_time, _) = in_turn(calls, seconds_each=0.5).values()
        # scikit-learn 1.10 rounds its rates to the scores' dtype, so the answer to match is the one for float64.
        theirs = getattr(metrics, name)(y, score.astype("float64"))
        if abs(ours - theirs) > 1e-12:
            raise SystemExit(f"{name} on {title}: fastroc gives {ours} and scikit-learn {theirs}")
        times = duration(our_time), duration(their_time), ratio(their_time / our_time)
        yield [title, name, f"{ours:.12f}", f"{theirs:.12f}", *times]


def main():
    print("The first run compiles for a few seconds, and scikit-learn needs about a minute.", flush=True)
    rows = [*compare("breast cancer, random forest", *forest_predictions())]
    rows += compare("10M float32", *data.standard(10**7, "float32"))
    print_table(["data", "metric", "fastroc", "scikit-learn", "our time", "their time", "speed-up"], rows)


if __name__ == "__main__":
    main()
