"""Every public function that takes rows, once. test_laws.py runs each law over all of them."""

import dataclasses
import functools
import importlib
import importlib.util
import inspect
from collections.abc import Callable, Mapping
from types import SimpleNamespace

import numpy as np

import fastroc

ROWS = 48


def columns_of(kind):
    """Rows with ties, informative scores and whole weights. Every number is exact in float16."""
    rng = np.random.default_rng(5)
    y, label = (
        rng.permutation(np.arange(ROWS) % 5 < 2).astype(np.int64),
        rng.permutation(np.arange(ROWS) % 3),
    )
    tags = (rng.random((ROWS, 3)) < 0.4).astype(np.int64)

    def scores(truth):
        return (rng.integers(1, 40, truth.shape) + 20 * truth) / 64

    def guesses(truth):
        return np.where(rng.random(truth.shape) < 0.6, truth, rng.permutation(truth))

    shares = (
        np.array([rng.multinomial(61, (1 + np.eye(3)[each] / 3) * 0.3) + 1 for each in label]) / 64
    )
    y_true, y_score = {
        "binary": (y, scores(y)),
        "multiclass": (label, shares),
        "multilabel": (tags, scores(tags)),
        "multilabel grades": (tags * (1 + label[:, np.newaxis]), shares),
        "binary decisions": (y, guesses(y)),
        "multiclass decisions": (label, guesses(label)),
        "multilabel decisions": (tags, guesses(tags)),
    }[kind]
    group = rng.permutation(np.arange(ROWS) % 4)
    return {
        "y": y_true,
        "score": y_score,
        "rival": scores(y),
        "group": group,
        "weight": rng.integers(0, 4, ROWS),
    }


def public(name):
    """The object that `fastroc.<name>` stands for."""
    if name.startswith("integrations."):
        module, _, name = name.removeprefix("integrations.").partition(".")
        return getattr(importlib.import_module(f"fastroc.integrations.{module}"), name)
    return getattr(fastroc, name)


@dataclasses.dataclass(frozen=True)
class Entry:
    """One way to call a public name.

    Labels and scores go first, and the laws read the rest from its signature.
    """

    name: str
    kind: str = "binary"
    options: dict = dataclasses.field(default_factory=dict)
    more: dict = dataclasses.field(
        default_factory=dict
    )  # The argument for each further column that it takes.
    adapter: Callable | None = (
        None  # Makes a function of rows from the public object, where that is not one.
    )
    exempt: frozenset = frozenset()  # Laws that it lacks, and containers that it takes its own way.
    estimate_only: frozenset = (
        frozenset()
    )  # The laws that hold for its estimate, but not for the limits.

    def __str__(self):
        settings = [value for value in self.options.values() if isinstance(value, str)]
        return "-".join([self.name, self.kind.replace(" ", "_"), *settings, *self.more.values()])

    @property
    def is_installed(self):
        return "torch" not in self.name or bool(importlib.util.find_spec("torchmetrics"))

    @property
    def function(self):
        return self.adapter(public(self.name)) if self.adapter else public(self.name)

    def takes(self, argument):
        return argument in inspect.signature(self.function).parameters

    @property
    def arguments(self):
        """The argument that each column is passed as."""
        y, score, *_ = inspect.signature(self.function).parameters
        return (
            {"y": y, "score": score}
            | self.more
            | ({"weight": "sample_weight"} if self.takes("sample_weight") else {})
        )

    def columns(self, *, weighted=False):
        wanted = self.arguments.keys() - (set() if weighted else {"weight"})
        return {name: column for name, column in columns_of(self.kind).items() if name in wanted}

    def __call__(self, columns, **options):
        given = {
            argument: columns[name] for name, argument in self.arguments.items() if name in columns
        }
        return dict(numbers_in(self.function(**given, **self.options | options), self.name))


def numbers_in(result, path):
    """Each number or array of a result, with the way to it.

    Labels are left out, so that they can be renamed.
    """
    if isinstance(result, fastroc.ThresholdCounts):
        result = {name: getattr(result, name) for name in ("thresholds", "tp", "fp")}
    elif isinstance(result, fastroc.GroupedCounts):
        result = [*result.values(), result.mean("average_precision")]
    elif isinstance(result, Mapping) and not isinstance(result, dict):
        result = list(result.values())
    elif type(result) is tuple and path.endswith(("curve", "at_thresholds")):
        result = {"rates": result[:-1], "thresholds": result[-1]}
    elif hasattr(result, "_asdict"):
        result = result._asdict()
    elif dataclasses.is_dataclass(result):
        result = {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    if isinstance(result, dict | list | tuple):
        for key, part in result.items() if isinstance(result, dict) else enumerate(result):
            yield from numbers_in(part, f"{path}.{key}")
    elif np.asarray(result).dtype.kind in "biuf":
        yield path, np.asarray(result, np.float64)


def streamed(accumulator_class):
    def fed(accumulator, *batch):
        accumulator.update(*batch)
        return accumulator.compute()

    def binary(y_true, y_score, sample_weight=None, pos_label=None, ignore_label=None):
        return fed(accumulator_class(pos_label, ignore_label), y_true, y_score, sample_weight)

    def classes(y_true, y_score, sample_weight=None, ignore_label=None, from_logits=None):
        return fed(
            accumulator_class(ignore_label=ignore_label, from_logits=from_logits),
            y_true,
            y_score,
            sample_weight,
        )

    return binary if accumulator_class is fastroc.Accumulator else classes


def aggregated(counts_from_totals):
    def call(y_true, y_score, sample_weight=1):
        return counts_from_totals(y_score, y_true * sample_weight, (1 - y_true) * sample_weight)

    return call


def logged(metric_class):
    import torch

    def call(y_true, y_score, sample_weight=None, ignore_label=None):
        task = "binary" if y_score.ndim == 1 else "multiclass" if y_true.ndim == 1 else "multilabel"
        options = {
            "num_classes": 3,
            "num_labels": 3,
            "ignore_index": ignore_label,
            "from_logits": False,
        }
        function = (
            [lambda counts: counts.metric("ks")] if metric_class.__name__ == "CountsMetric" else []
        )
        metric = metric_class(*function, task, **options).to(torch.float64)
        return metric(
            *(
                torch.from_numpy(each)
                for each in (y_score, y_true, sample_weight)
                if each is not None
            )
        )

    return call


def compared(compare):
    """The interval of a comparison's only model."""

    @functools.wraps(compare)
    def call(**arguments):
        (interval,) = compare(**arguments).intervals.values()
        return interval

    return call


def reported(evaluate):
    """The figures of a report that depend on ranks alone, for the whole and for each slice."""

    def figures(model):
        point = {
            name: model["operating_point"][name] for name in ("threshold", "tp", "fp", "recall")
        }
        return point | {
            name: model[name] for name in ("roc_auc", "roc_auc_ci", "average_precision", "ks")
        }

    @functools.wraps(evaluate)
    def call(**arguments):
        report = evaluate(**arguments).to_dict()
        return [
            [figures(model) for model in part["models"]]
            for part in [report, *(report.get("slices") or [])]
        ]

    return call


def on_dask(function):
    import dask
    import dask.array as da

    def run(y_true, y_score, **options):
        arguments = {"y_true": y_true, "y_score": y_score} | options
        for name, value in arguments.items():
            if np.ndim(value) > 0:
                arguments[name] = da.from_array(value, 30)
        with dask.config.set(scheduler="synchronous"):
            return function(**arguments)

    def binary(y_true, y_score, sample_weight=None, pos_label=None):
        return run(y_true, y_score, sample_weight=sample_weight, pos_label=pos_label)

    def classes(y_true, y_score, sample_weight=None, ignore_label=None, from_logits=None):
        options = {"ignore_label": ignore_label, "from_logits": from_logits}
        return run(y_true, y_score, sample_weight=sample_weight, **options)

    def grouped(y_true, y_score, groups, sample_weight=None, pos_label=None):
        lazy = run(y_true, y_score, sample_weight=sample_weight, groups=groups, pos_label=pos_label)
        table = lazy.compute(scheduler="synchronous").sort_values("group")
        return dict(table.drop(columns="group"))

    return {"class_counts": classes, "grouped_table": grouped}.get(function.__name__, binary)


def boosted(eval_metric):
    def call(y_true, y_score, sample_weight=None, from_logits=None):
        return eval_metric(from_logits=from_logits)(y_true, y_score, sample_weight)

    return call


def drawn(plot):
    """The data that a plot draws, for an estimator that gives these scores or decisions."""
    from matplotlib.figure import Figure

    def curve(y_true, y_score, sample_weight=None, pos_label=None):
        model = SimpleNamespace(
            classes_=np.unique(y_true), predict_proba=lambda X: np.c_[1 - X, X][:, ::order]
        )
        order = 1 if pos_label in (None, model.classes_[-1]) else -1
        ax = plot(
            model,
            y_score,
            y_true,
            sample_weight=sample_weight,
            pos_label=pos_label,
            ax=Figure().subplots(),
        )
        return ax.lines[0].get_xydata()

    def matrix(y_true, y_pred, sample_weight=None):
        model = SimpleNamespace(predict=lambda X: X)
        ax = plot(
            model,
            y_pred,
            y_true,
            sample_weight=sample_weight,
            colorbar=False,
            ax=Figure().subplots(),
        )
        return ax.images[0].get_array().data

    return matrix if plot is fastroc.plot_confusion_matrix else curve


def report_lines(report):
    def lines(
        y_true, y_pred, sample_weight=None
    ):  # Without their names, which follow the labels' type.
        return list(
            report(
                y_true, y_pred, sample_weight=sample_weight, output_dict=True, zero_division=0
            ).values()
        )

    return lines


def entries(names, kinds=("binary",), **fields):
    return [Entry(name, kind, **fields) for name in names.split() for kind in kinds]


CLASSES = "multiclass", "multilabel"
DECISIONS = "binary decisions", "multiclass decisions", "multilabel decisions"
RATES = "precision_score recall_score f1_score precision_recall_fscore_support"
SEEDED = {"n_resamples": 20, "seed": 0}
RESAMPLED = frozenset(
    {"order", "repeats"}
)  # A seed draws row numbers, and a weighted row is drawn as one.
FRAMES = "pandas frame", "polars frame", "arrow table"  # To `evaluate`, their columns are models.
# The adapter, or another library, reads the rows before fastroc validates them.
ONE_CONTAINER = frozenset({"containers", "validation"})

ENTRY_POINTS = [
    *entries(
        "threshold_counts roc_curve precision_recall_curve det_curve confusion_matrix_at_thresholds"
    ),
    *entries("roc_auc_score average_precision_score", ["binary", "multilabel"]),
    Entry(
        "roc_auc_score", "multiclass", {"multi_class": "ovr"}, exempt={"monotone"}
    ),  # Rows must add up to 1.
    Entry("roc_auc_score", "multiclass", {"multi_class": "ovo"}, exempt={"monotone", "weights"}),
    Entry("average_precision_score", "multiclass"),
    *entries("class_counts", CLASSES),
    Entry("Accumulator", adapter=streamed),
    *entries("ClassAccumulator", CLASSES, adapter=streamed),
    Entry("counts_from_totals", adapter=aggregated, exempt=ONE_CONTAINER | {"renaming"}),
    *entries("grouped_roc_auc grouped_counts", more={"group": "groups"}),
    Entry(
        "roc_auc_ci", estimate_only={"repeats"}
    ),  # A sampling weight does not make a row into several.
    Entry("roc_auc_ci", options={"method": "delong"}, more={"group": "cluster"}),
    Entry("roc_auc_ci", options={"method": "score"}, estimate_only={"repeats"}),
    Entry("delong_test", more={"rival": "b"}, estimate_only={"repeats"}),
    Entry("delong_test", options={"method": "delong"}, more={"rival": "b", "group": "cluster"}),
    Entry("compare", adapter=compared, estimate_only={"repeats"}, exempt=frozenset(FRAMES)),
    *(
        Entry(
            "compare",
            options={"metric": metric, "fpr": 0.5 if metric == "recall" else None},
            more={"group": key},
            adapter=compared,
            estimate_only={"repeats"},
            exempt={"monotone", *FRAMES} if metric == "brier" else frozenset(FRAMES),
        )
        for metric, key in [
            ("average_precision", "folds"),
            ("recall", "cluster"),
            ("brier", "folds"),
        ]
    ),
    Entry("bootstrap_ci", options=SEEDED, estimate_only=RESAMPLED),
    Entry(
        "bootstrap_ci",
        options=SEEDED,
        more={"rival": "baseline", "group": "cluster"},
        exempt={"padding"},  # Every row needs a cluster, even an ignored one.
        estimate_only=RESAMPLED,
    ),
    *entries("bootstrap_ci", CLASSES, options=SEEDED, estimate_only=RESAMPLED),
    Entry("roc_band", options=SEEDED, exempt=RESAMPLED),
    Entry("roc_band", options=SEEDED, more={"group": "cluster"}, exempt={"repeats"}),
    Entry("evaluate", more={"group": "by"}, adapter=reported, estimate_only={"repeats"}),
    Entry("evaluate", more={"group": "cluster"}, adapter=reported, estimate_only={"repeats"}),
    Entry(
        "evaluate",
        "multiclass",
        adapter=reported,
        exempt={"monotone", *FRAMES},
        estimate_only={"repeats"},
    ),
    *entries("confusion_matrix balanced_accuracy_score matthews_corrcoef", DECISIONS[:2]),
    *entries("accuracy_score multilabel_confusion_matrix", DECISIONS),
    *entries("precision_score recall_score f1_score", DECISIONS[:1]),
    *entries(RATES, DECISIONS[1:], options={"average": "weighted"}),
    Entry("jaccard_score", "binary decisions"),
    *entries("jaccard_score", DECISIONS[1:], options={"average": "weighted"}),
    *entries("cohen_kappa_score", DECISIONS[:2]),
    *entries("classification_report", DECISIONS, adapter=report_lines),
    *entries("log_loss brier_score_loss", ["binary", "multiclass"], exempt={"monotone"}),
    *entries("dcg_score ndcg_score", ["multilabel grades"]),
    *entries(
        "label_ranking_average_precision_score label_ranking_loss coverage_error", ["multilabel"]
    ),
    Entry("top_k_accuracy_score", "multiclass"),
    Entry("fbeta_score", "binary decisions", {"beta": 2}),
    *entries("plot_roc_curve plot_precision_recall_curve", adapter=drawn, exempt=ONE_CONTAINER),
    Entry("plot_confusion_matrix", "multiclass decisions", adapter=drawn, exempt=ONE_CONTAINER),
    *entries(
        "integrations.xgboost.eval_metric integrations.lightgbm.eval_metric",
        ["binary", *CLASSES],
        adapter=boosted,
        exempt={"containers", "renaming"},  # Boosters number their classes.
    ),
    *entries(
        "integrations.torchmetrics.AUROC integrations.torchmetrics.AveragePrecision "
        "integrations.torchmetrics.CountsMetric",
        ["binary", *CLASSES],
        adapter=logged,
        exempt={"containers", "renaming"},
    ),
    *entries(
        "integrations.dask.threshold_counts integrations.dask.roc_auc_score "
        "integrations.dask.average_precision_score",
        adapter=on_dask,
        exempt={"containers"},
    ),
    *entries("integrations.dask.class_counts", CLASSES, adapter=on_dask, exempt={"containers"}),
    Entry(
        "integrations.dask.grouped_table",
        more={"group": "groups"},
        adapter=on_dask,
        exempt={"containers"},
    ),
]
