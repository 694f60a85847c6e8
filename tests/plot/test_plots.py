import io
import pickle
import warnings

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from scipy import ndimage
from sklearn import (
    calibration,
    datasets,
    ensemble,
    frozen,
    linear_model,
    metrics,
    model_selection,
    multiclass,
    multioutput,
    pipeline,
    svm,
)

import fastroc
from fastroc import plot
from fastroc.plot import _thinning
from fastroc.uncertainty.results import RocBand

from ..samples import class_problem, problem

pytestmark = pytest.mark.usefixtures("close_figures")
CURVES = [plot.roc, plot.precision_recall, plot.det, plot.gains, plot.thresholds]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def models(count, prevalence=0.05, rows=400):
    rng = np.random.default_rng(count)
    y = rng.random(rows) < prevalence
    scores = 1 / (
        1 + np.exp(-rng.normal(size=(count, rows)) - np.linspace(2.5, 0.3, count)[:, None] * y)
    )
    return {
        f"model {number}": fastroc.threshold_counts(y, score) for number, score in enumerate(scores)
    }


def new_axes():
    return Figure().subplots()


def pixels(ax):
    canvas = FigureCanvasAgg(ax.figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba(), float)


def test_roc_with_everything_on_one_axes():
    y, score, _ = problem(0, 200)
    counts, ax = fastroc.threshold_counts(y, score), Figure().subplots()
    band = fastroc.roc_band(y, score, confidence=0.9, n_resamples=50, seed=0)
    assert plot.roc({"a": counts}, ax, shade=True, point=0.5, band={"a": band}, c="red", lw=3) is ax
    plot.roc(fastroc.threshold_counts(y, y), ax)
    curve, mark, chance, _ = ax.lines
    np.testing.assert_array_equal(curve.get_data(), counts.roc_curve()[:2])
    assert (curve.get_color(), curve.get_linewidth()) == ("red", 3)
    assert mark.get_xydata().tolist() == [[counts.at(0.5).fpr, counts.at(0.5).recall]]
    assert chance.get_xydata().tolist() == [[0, 0], [1, 1]]
    assert legend(ax) == [
        f"a (AUC = {counts.roc_auc():.3f})",
        "90% pointwise band",
        "Threshold 0.5",
        "AUC = 1.000",
        "Chance",
    ]


# At a threshold of 7: 2 of 4 positives, 1 of 6 negatives and 3 of 10 rows.
Y, SCORE = [1, 0, 1, 0, 0, 1, 1, 0, 0, 0], [9, 8, 7, 6, 5, 4, 3, 2, 1, 0]


@pytest.mark.parametrize(
    ("draw", "options", "place", "axis_labels"),
    [
        (plot.roc, {}, (1 / 6, 1 / 2), ("False positive rate", "True positive rate")),
        (plot.precision_recall, {}, (1 / 2, 2 / 3), ("Recall", "Precision")),
        (plot.det, {}, (1 / 6, 1 / 2), ("False positive rate", "False negative rate")),
        (plot.gains, {}, (3 / 10, 1 / 2), ("Share of rows flagged", "Share of positives caught")),
        (plot.gains, {"lift": True}, (3 / 10, 5 / 3), ("Share of rows flagged", "Lift")),
    ],
)
def test_a_marked_point_lies_on_its_curve_and_is_named(draw, options, place, axis_labels):
    counts = fastroc.threshold_counts(Y, SCORE)
    ax = draw(counts, new_axes(), point=7, **options)
    assert ax.lines[1].get_xydata().tolist() == [pytest.approx(place)]
    assert np.isclose(ax.lines[0].get_xydata(), place).all(axis=1).any()
    assert (ax.get_xlabel(), ax.get_ylabel()) == axis_labels
    assert legend(ax)[1] == "Threshold 7"
    ax = draw(counts, new_axes(), point=counts.at([7, 9]), **options)
    assert (ax.texts[0].get_text(), ax.texts[0].xy) == ("7", pytest.approx(place))
    assert np.isclose(ax.lines[0].get_xydata(), ax.texts[1].xy).all(axis=1).any()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("draw", "options"), [(plot.precision_recall, {}), (plot.gains, {"lift": True})]
)
def test_a_point_that_flags_nobody_leaves_the_others_marked(draw, options):
    counts = fastroc.threshold_counts(Y, SCORE)
    assert [
        text.get_text() for text in draw(counts, new_axes(), point=[7, 9, 11], **options).texts
    ] == ["7", "9"]
    assert legend(draw(counts, new_axes(), point=11, **options))[1:] == ["Chance"]


def test_curves_are_scikit_learns():
    counts = fastroc.threshold_counts(Y, SCORE)
    for drop in (True, False):
        curve = plot.roc(counts, new_axes(), drop_intermediate=drop, chance=False).lines
        np.testing.assert_allclose(
            [*map(np.array, curve[0].get_data())],
            metrics.roc_curve(Y, SCORE, drop_intermediate=drop)[:2],
        )
        curve += plot.precision_recall(
            counts, new_axes(), drop_intermediate=drop, chance=False
        ).lines
        np.testing.assert_allclose(
            curve[1].get_data(),
            metrics.precision_recall_curve(Y, SCORE, drop_intermediate=drop)[1::-1],
        )
        assert len(curve) == 2
    np.testing.assert_allclose(
        plot.det(counts, new_axes()).lines[0].get_data(), metrics.det_curve(Y, SCORE)[:2]
    )


def test_gains_and_lift_by_hand():
    counts = fastroc.threshold_counts(Y, SCORE)
    curve, chance = plot.gains(counts, new_axes(), n_bins=5).lines
    np.testing.assert_allclose(
        curve.get_data(), [np.arange(6) / 5, np.array([0, 1, 2, 3, 4, 4]) / 4]
    )
    assert list(chance.get_ydata()) == [0, 1]
    ax = plot.gains(counts, new_axes(), n_bins=2, lift=True)
    assert [line.get_xydata().tolist() for line in ax.lines] == [
        [[0.5, 1], [1, 1]],
        [[0, 1], [1, 1]],
    ]
    assert legend(ax) == ["lift at 10% = 2.50", "Chance"]
    assert len(plot.gains(counts, new_axes(), chance=False).lines) == 1


@pytest.mark.parametrize("count", [1, 2])
def test_each_rate_is_drawn_against_the_threshold(count):
    rates = {
        "precision": metrics.precision_score,
        "recall": metrics.recall_score,
        "mcc": metrics.matthews_corrcoef,
    }
    ax = plot.thresholds(
        dict.fromkeys("ab"[:count], fastroc.threshold_counts(Y, SCORE)), rates=list(rates), point=7
    )
    for line, rate in zip(ax.lines, rates.values(), strict=False):
        expected = [(each, rate(Y, np.array(SCORE) >= each)) for each in SCORE]
        np.testing.assert_allclose(line.get_xydata(), expected, atol=1e-15)
    assert list(ax.lines[3].get_xdata()) == [7, 7]
    named = (
        ["a: precision", "a: recall", "a: mcc", "Threshold 7"],
        ["a", "b", "Threshold 7", *rates],
    )
    assert legend(ax) == named[count - 1]
    assert [line.get_linestyle() for line in ax.lines[:3]] == ["-", "--", "--"]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("rows", "stray"), [(12, 1e9), (12, -1e9), (30_000, 1e30)])
def test_a_stray_score_does_not_crush_the_threshold_axis(rows, stray, weighted):
    rng = np.random.default_rng(0)
    score, weight = (
        np.append(rng.random(rows - 1), stray),
        rng.uniform(1, 2, rows) if weighted else None,
    )
    counts = fastroc.threshold_counts(np.arange(rows) % 2, score, weight)
    ax = plot.thresholds({"a": counts, "b": counts}, new_axes())
    assert -0.05 < ax.get_xlim()[0] < score[:-1].min() < score[:-1].max() < ax.get_xlim()[1] < 1.05
    assert ax.get_xlabel() == f"Threshold (scores reach {stray:.0e})"
    assert len(ax.lines[0].get_xdata()) >= min(rows, 2000)
    assert pixels(ax).std() > 0


def test_the_threshold_axis_keeps_rare_positives_marked_points_and_earlier_models():
    y = np.arange(5000) < 5
    counts = fastroc.threshold_counts(y, np.where(y, 0.9, 0) + np.linspace(0, 0.01, 5000))
    ax = plot.thresholds(counts, new_axes())
    assert 0.9 < ax.get_xlim()[1] < 1
    plot.thresholds(fastroc.threshold_counts([0, 1], [-1, -2]), ax, point=-5)
    assert ax.get_xlim()[0] < -5 < 0.9 < ax.get_xlim()[1]
    assert ax.get_xlabel() == "Threshold"


@pytest.mark.parametrize("strategy", ["quantile", "uniform"])
def test_calibration(strategy):
    rng = np.random.default_rng(0)
    score = rng.random(2000) / 5
    y = rng.random(2000) < score
    ax = plot.calibration(
        {"m": fastroc.threshold_counts(y, score)}, new_axes(), n_bins=12, strategy=strategy, c="red"
    )
    observed, predicted = calibration.calibration_curve(y, score, n_bins=12, strategy=strategy)
    np.testing.assert_allclose(ax.lines[0].get_data(), (predicted, observed))
    assert legend(ax) == [
        f"m (Brier = {metrics.brier_score_loss(y, score):#.3g})",
        "Perfectly calibrated",
    ]
    assert (ax.get_xlabel(), ax.lines[0].get_color()) == ("Mean predicted probability", "red")
    assert ax.get_xlim() == ax.get_ylim()
    assert max(*observed, *predicted) < ax.get_xlim()[1] < 0.3
    with pytest.raises(ValueError, match="probabilities"):
        plot.calibration(fastroc.threshold_counts(Y, SCORE))


def test_mean_roc():
    perfect, useless = (
        fastroc.threshold_counts([1, 0], [1, 0]),
        fastroc.threshold_counts([1, 0], [1, 1]),
    )
    ax = plot.mean_roc([perfect, useless], new_axes(), name="Folds", color="red")
    fpr, tpr = ax.lines[0].get_data()
    np.testing.assert_allclose(tpr, np.append(0, (1 + fpr[1:]) / 2))
    x, y = ax.collections[0].get_paths()[0].vertices.T
    assert (y[x == 0.5].min(), y[x == 0.5].max()) == pytest.approx((0.75 - 0.5 / 2**0.5, 1))
    assert legend(ax) == [
        "Folds (AUC = 0.750 ± 0.354)",
        "± 1 standard deviation",
        "Each of 2 curves",
        "Chance",
    ]
    assert [line.get_color() for line in ax.lines[:-1]] == ["red"] * 3
    with pytest.warns(fastroc.UndefinedMetricWarning, match="1 of the 3"):
        ax = plot.mean_roc(
            {1: perfect, 2: useless, 3: fastroc.threshold_counts([0], [1])},
            each=False,
            chance=False,
        )
    assert legend(ax) == ["Mean (AUC = 0.750 ± 0.354, 2 of 3 curves)", "± 1 standard deviation"]
    with pytest.raises(ValueError, match="two or more"):
        plot.mean_roc(perfect)


@pytest.mark.parametrize(("count", "layout"), [(3, None), (6, "tight"), (12, "constrained")])
@pytest.mark.parametrize("draw", [*CURVES, plot.calibration])
def test_the_legend_is_in_the_figure_and_covers_no_curve(draw, count, layout):
    ax = draw(
        models(count),
        Figure(layout=layout).subplots(),
        **{} if draw is plot.calibration else {"point": 0.7},
    )
    ax.set_title("A title")
    pixels(ax)
    box = ax.get_legend().get_window_extent()
    assert ax.figure.bbox.count_contains(box.corners()) == 4
    curves = [
        line.get_transform().transform_path(line.get_path())
        for line in ax.lines
        if len(line.get_xdata()) > 2
    ]
    assert not box.overlaps(ax.bbox) or not any(
        curve.intersects_bbox(box, filled=False) for curve in curves
    )
    assert min(ax.bbox.size) > 200
    assert draw is plot.thresholds or ax.bbox.width == pytest.approx(ax.bbox.height)


@pytest.mark.parametrize("draw", [*CURVES, plot.calibration, plot.decision_curve])
def test_curves_that_are_undefined_leave_the_rest_drawable(draw):
    warnings.simplefilter("ignore", fastroc.UndefinedMetricWarning)
    lacking = {label: fastroc.threshold_counts([label] * 2, [0.1, 0.2]) for label in (0, 1)}
    assert pixels(draw(models(4) | lacking, new_axes())).std() > 0


def test_curves_differ_without_colour_also_when_drawn_one_by_one():
    ax = new_axes()
    for counts in models(14).values():
        plot.roc(counts, ax, chance=False)
    assert len({(str(line._unscaled_dash_pattern), line.get_marker()) for line in ax.lines}) == 14
    assert ax.bbox.width > 200  # Room for the legend is taken once.


def test_bands_and_points_that_mean_the_same_share_an_entry():
    band = RocBand(np.array([0, 1]), np.array([0, 0.9]), np.array([0.1, 1]), 0.95)
    ax = plot.roc(models(3), new_axes(), band=band, point=0.99999)
    assert ax.get_legend().get_patches()[0].get_facecolor()[3] == ax.collections[0].get_alpha()
    for _ in range(2):
        assert sorted(legend(ax))[:3] == ["95% pointwise band", "Chance", "Threshold 0.99999"]
        assert len(legend(ax)) == 6
        ax.legend()
    assert legend(plot.roc(models(40, rows=100), new_axes()))[-2:] == ["and 13 more", "Chance"]


def test_the_area_under_the_drawn_steps_is_average_precision():
    y, score, weight = problem(1, 60, weighted=True)
    counts = fastroc.threshold_counts(y, score, weight)
    curve, chance = plot.precision_recall(counts, shade=True).lines
    assert fastroc.auc(*curve.get_path().vertices.T) == pytest.approx(counts.average_precision())
    assert list(chance.get_ydata()) == pytest.approx([np.average(y, weights=weight)] * 2)


@pytest.mark.parametrize("draw", CURVES)
def test_names_show_as_typed(draw):
    counts, names = fastroc.threshold_counts(*problem(0, 40)), ["_base", r"$\nope$", "$5 to $10"]
    ax = draw(dict.fromkeys(names, counts), point=counts.best())
    for redrawn in (False, True):
        if redrawn:
            ax.legend()
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            ax.figure.savefig(svg := io.StringIO(), format="svg")
        assert all(name in svg.getvalue() for name in names)


@pytest.mark.parametrize("draw", CURVES)
def test_classes_bad_input_and_pickling(draw):
    ax = draw(fastroc.class_counts(*class_problem(0)))
    assert {text[0] for text in legend(ax)} >= set("0123")
    assert legend(pickle.loads(pickle.dumps(ax))) == legend(ax)
    with pytest.raises(TypeError, match="threshold_counts"):
        draw([0, 1])


@pytest.mark.parametrize("draw", [plot.roc, plot.precision_recall, plot.det, plot.thresholds])
def test_thinning_cannot_be_seen(draw, monkeypatch):
    rng = np.random.default_rng(0)
    y = rng.random(100_000) < 0.1
    counts = fastroc.threshold_counts(y, rng.normal(size=len(y)) + y)
    thinned = draw(counts, new_axes(), linestyle="-")
    monkeypatch.setattr(_thinning, "MAX_POINTS", 10**9)
    whole = draw(counts, new_axes(), linestyle="-")
    assert len(thinned.lines[0].get_xdata()) < 12_500 < len(whole.lines[0].get_xdata())
    inks = [255 - pixels(ax).min(axis=2) for ax in (thinned, whole)]
    for ink, other in (
        inks,
        inks[::-1],
    ):  # Only anti-aliasing differs: each has ink within a pixel of the other's.
        assert (ndimage.maximum_filter(other, 3)[ink > 100] > 100).all()


def test_thinning_keeps_spikes():
    x, y = np.linspace(1, 0, 200_000), np.zeros(200_000)
    y[[54_321, 123_457]] = 1, -1
    kept = dict(zip(*_thinning.thin(x, y), strict=True))
    assert (kept[x[54_321]], kept[x[123_457]]) == (1, -1)


def test_heat_map():
    ax = plot.confusion_matrix([[1200, 3], [0, 45]], labels=["_ham", r"$\spam$"], cmap="Greens")
    cells = [(text.get_position(), text.get_text(), text.get_color()) for text in ax.texts]
    assert cells[:2] == [((0, 0), "1,200", "white"), ((1, 0), "3", "black")]
    assert pixels(ax).std() > 0
    assert not plot.confusion_matrix(np.eye(200)).texts
    nearly = plot.confusion_matrix([[0.996, 0.004], [0.0001, 0.9999]], new_axes())
    assert [text.get_text() for text in nearly.texts] == ["0.996", "0.004", "0.0001", ">0.999"]
    with pytest.raises(ValueError, match="square"):
        plot.confusion_matrix([[1, 2, 3]])


@pytest.mark.parametrize(
    ("shares", "texts"),
    [
        ("true", ["9,999\n>99.9%", "1\n<0.1%", "0\n0%", "3\n100%"]),
        ("pred", ["9,999\n100%", "1\n25.0%", "0\n0%", "3\n75.0%"]),
        ("all", ["9,999\n>99.9%", "1\n<0.1%", "0\n0%", "3\n<0.1%"]),
    ],
)
def test_shares_beside_counts(shares, texts):
    ax = plot.confusion_matrix([[9999, 1], [0, 3]], new_axes(), shares=shares)
    assert [text.get_text() for text in ax.texts] == texts
    assert ax.images[0].get_array().sum() == pytest.approx(1 if shares == "all" else 2)


def test_every_keyword_of_the_matrix_one_liner():
    X, y = datasets.make_classification(
        90, n_informative=3, n_classes=3, flip_y=0.3, random_state=0
    )
    model, weight = linear_model.LogisticRegression().fit(X, y), np.arange(90.0)

    def draw(**options):
        return fastroc.plot_confusion_matrix(model, X, y_true=y, ax=new_axes(), **options)

    for options in {"sample_weight": weight}, {"normalize": "pred"}, {"labels": [2, 0]}:
        expected = metrics.confusion_matrix(y, model.predict(X), **options)
        ax = draw(values_format=".3f", **options)
        np.testing.assert_allclose(ax.images[0].get_array(), expected)
        assert [text.get_text() for text in ax.texts] == [
            f"{cell:.3f}" for cell in expected.ravel()
        ]
    ax = draw(
        sample_weight=weight,
        values_format="d",
        xticks_rotation=45,
        display_labels="abc",
        colorbar=True,
    )
    assert sum(int(text.get_text()) for text in ax.texts) == weight.sum()
    assert [(tick.get_text(), tick.get_rotation()) for tick in ax.get_xticklabels()] == [
        (name, 45) for name in "abc"
    ]
    assert ax.images[0].colorbar
    ax = draw(include_values=False, colorbar=False, xticks_rotation="vertical")
    assert (len(ax.texts), ax.images[0].colorbar, ax.get_xticklabels()[0].get_rotation()) == (
        0,
        None,
        90,
    )
    with pytest.raises(TypeError, match="once"):
        draw(y=y)


class Opaque:
    """A wrapper that knows nothing of scikit-learn's conventions."""

    def __init__(self, model):
        self.fit = model.fit
        self.predict, self.decision_function = model.predict, model.decision_function
        self.classes_ = np.arange(3)


WRAPPERS = [
    lambda svc: svc,
    lambda svc: pipeline.make_pipeline(pipeline.make_pipeline(svc)),
    lambda svc: model_selection.GridSearchCV(pipeline.make_pipeline(svc), {"svc__C": [1]}, cv=2),
    lambda svc: model_selection.GridSearchCV(
        svm.SVC(), {"decision_function_shape": [svc.decision_function_shape]}
    ),
    lambda svc: ensemble.BaggingClassifier(svc, 3, random_state=0),
    lambda svc: ensemble.StackingClassifier(
        [("first", svm.SVC(decision_function_shape="ovo"))], svc, cv=2
    ),
    lambda svc: frozen.FrozenEstimator(svc.fit(*datasets.load_iris(return_X_y=True))),
    Opaque,
]


@pytest.mark.parametrize("wrap", WRAPPERS)
def test_scores_of_pairs_of_classes_are_refused_in_any_wrapper(wrap):
    X, y = datasets.load_iris(return_X_y=True)
    by_pair, by_class = (wrap(svm.SVC(decision_function_shape=shape)) for shape in ("ovo", "ovr"))
    by_pair.fit(X, y), by_class.fit(X, y)
    for rows, pos_label in (slice(None), None), (slice(None, None, 50), 1):
        with pytest.raises(ValueError, match="pairs of classes"):
            fastroc.plot_roc_curve(
                by_pair, X[rows], y[rows], pos_label=pos_label, response_method="decision_function"
            )
    ax = fastroc.plot_roc_curve(by_class, X, y, response_method="decision_function", ax=new_axes())
    assert (
        legend(ax)[1]
        == f"1 (AUC = {metrics.roc_auc_score(y == 1, by_class.decision_function(X)[:, 1]):.3f})"
    )


@pytest.mark.filterwarnings("error")
def test_logits_are_ranked_by_their_softmax_and_margins_as_they_are():
    X, y = datasets.make_classification(
        150, n_informative=3, n_classes=3, flip_y=0.2, random_state=0
    )
    logistic, margins = linear_model.LogisticRegression().fit(X, y), svm.LinearSVC().fit(X, y)
    logistic.coef_ += 1  # The same for every class, so the probabilities stay as they were.
    for model, options, expected in (
        (logistic, {}, logistic.predict_proba(X)),
        (logistic, {"from_logits": False}, logistic.decision_function(X)),
        (Opaque(logistic), {"from_logits": True}, logistic.predict_proba(X)),
        (margins, {}, margins.decision_function(X)),
    ):
        for pos_label, entry in (None, 1), (1, 0):
            options |= {
                "response_method": "decision_function",
                "pos_label": pos_label,
                "ax": new_axes(),
            }
            caption = legend(fastroc.plot_roc_curve(model, X, y, **options))[entry]
            assert caption.endswith(f"(AUC = {metrics.roc_auc_score(y == 1, expected[:, 1]):.3f})")


def test_pairs_of_four_classes_and_pairs_that_do_no_harm():
    X, y = datasets.make_blobs(80, centers=4, random_state=0)
    svc = svm.SVC(decision_function_shape="ovo")
    with pytest.raises(ValueError, match="pairs of classes"):
        fastroc.plot_precision_recall_curve(
            pipeline.make_pipeline(svc).fit(X, y), X, y, pos_label=2
        )
    for model, labels in (multiclass.OneVsRestClassifier(svc), y % 3), (svc, y % 2):
        assert fastroc.plot_roc_curve(model.fit(X, labels), X, labels, ax=new_axes()).lines


@pytest.mark.parametrize("model", [linear_model.LogisticRegression(), svm.LinearSVC()])
def test_estimator_one_liners(model):
    X, y = datasets.make_classification(120, flip_y=0.3, random_state=0)
    y = np.array(["no", "yes"])[y]
    margin = model.fit(X, y).decision_function(X)
    auc, ap = (
        metrics.roc_auc_score(y, margin),
        metrics.average_precision_score(y, -margin, pos_label="no"),
    )
    assert (
        legend(fastroc.plot_roc_curve(model, X, y))[0]
        == f"{type(model).__name__} (AUC = {auc:.3f})"
    )
    assert (
        legend(fastroc.plot_precision_recall_curve(model, X, y, pos_label="no", name="m"))[0]
        == f"m (AP = {ap:.3f})"
    )
    weight = np.arange(120)
    curve = (
        fastroc.plot_roc_curve(model, X, y, sample_weight=weight, drop_intermediate=False)
        .lines[0]
        .get_data()
    )
    expected = metrics.roc_curve(y == "yes", margin, sample_weight=weight, drop_intermediate=False)
    np.testing.assert_allclose(curve, expected[:2])
    ax = fastroc.plot_confusion_matrix(model, X, y)
    np.testing.assert_array_equal(
        ax.images[0].get_array(), metrics.confusion_matrix(y, model.predict(X))
    )
    assert [label.get_text() for label in ax.get_xticklabels()] == ["no", "yes"]
    assert (
        len(legend(fastroc.plot_roc_curve(model.fit(X, np.arange(120) % 3), X, np.arange(120) % 3)))
        == 4
    )


def test_the_legend_gives_the_interval_that_was_asked_for():
    y, score, _ = problem(0, 200)
    counts = fastroc.threshold_counts(y, score)
    auc = f"AUC = {metrics.roc_auc_score(y, score):.3f}"
    captions = set()
    for options in {}, {"confidence": 0.8}, {"method": "score"}:
        limits = fastroc.roc_auc_ci(y, score, **options)
        level = options.get("confidence", 0.95)
        caption = legend(plot.roc(counts, new_axes(), interval=True, **options))[0]
        assert caption == f"{auc}, {level:.0%} CI {limits.low:.3f} to {limits.high:.3f}"
        captions.add(caption)
    assert len(captions) == 3


def test_weighted_counts_take_an_interval_from_their_rows():
    y, score, weight = problem(1, 200, weighted=True)
    both = {
        "weighted": fastroc.threshold_counts(y, score, weight),
        "plain": fastroc.threshold_counts(y, score),
    }
    ax = new_axes()
    with pytest.raises(ValueError, match="from the rows"):
        plot.roc(both, ax, interval=True)
    limits = fastroc.roc_auc_ci(y, score, sample_weight=weight)
    with pytest.raises(ValueError, match="the curve 'plain' has"):
        plot.roc(both, ax, interval=limits)
    with pytest.raises(ValueError, match="interval=True with confidence"):
        plot.roc(both, ax, interval=0.95)
    assert not ax.lines

    plot.roc(both, ax, interval={"weighted": limits})
    assert legend(ax)[:2] == [
        f"weighted (AUC = {limits.estimate:.3f}, CI {limits.low:.3f} to {limits.high:.3f})",
        f"plain (AUC = {metrics.roc_auc_score(y, score):.3f})",
    ]


def test_a_logarithmic_axis_reaches_the_lowest_rate_and_zero():
    y = np.arange(5010) < 10
    counts = fastroc.threshold_counts(y, -np.arange(5010))
    ax = plot.roc(counts, new_axes(), log_fpr=True, point=-9)
    rates = [0, 1e-4, 1e-3, 1e-2, 1e-1, 1]
    across = ax.transData.transform([(rate, 0) for rate in rates])[:, 0]
    assert ax.bbox.x0 < across[0] < across[1] < across[-1] < ax.bbox.x1
    assert np.diff(across[1:]) == pytest.approx([across[2] - across[1]] * 4)
    assert ax.lines[1].get_xydata().tolist() == [[0, 1]]

    # A later model with fewer rows keeps the axis, and so does a mean curve.
    limits = ax.get_xlim()
    plot.mean_roc([fastroc.threshold_counts(Y, SCORE)] * 2, ax)
    plot.roc(fastroc.threshold_counts(Y, SCORE), ax)
    assert (ax.get_xlim(), ax.get_xlabel()) == (limits, "False positive rate (log scale)")
    with pytest.raises(ValueError, match="in the first call"):
        plot.roc(counts, plot.roc(counts, new_axes()), log_fpr=True)


def test_tied_scores_and_chance_bend_on_a_logarithmic_axis():
    # The highest score has one of 1,000 negatives and no positive. All other rows are tied.
    counts = fastroc.threshold_counts(np.arange(1010) >= 1000, np.arange(1010) == 0)
    curve, chance = plot.roc(counts, new_axes(), log_fpr=True, marker="o").lines
    rates = np.geomspace(1e-3, 1, 50)
    for line, expected in (curve, (rates - 1e-3) / 0.999), (chance, rates):
        x, y = line.get_xydata()[1:].T
        assert np.interp(np.log(rates), np.log(x), y) == pytest.approx(expected, abs=1e-3)
    assert curve.get_xdata()[curve.get_markevery()].tolist() == [0, 1e-3, 1]


MULTILABEL_MODELS = [
    ensemble.RandomForestClassifier(10, random_state=0),
    multiclass.OneVsRestClassifier(linear_model.LogisticRegression()),
    multiclass.OneVsRestClassifier(svm.LinearSVC()),
    multioutput.MultiOutputClassifier(linear_model.LogisticRegression()),
    multioutput.ClassifierChain(linear_model.LogisticRegression()),
]


@pytest.mark.parametrize("n_labels", [2, 3])
@pytest.mark.parametrize("model", MULTILABEL_MODELS)
def test_each_label_of_a_multilabel_estimator_gets_a_curve(model, n_labels):
    X, y = datasets.make_multilabel_classification(160, 6, n_classes=n_labels, random_state=0)
    model.fit(X[:80], y[:80])
    X, y = X[80:], y[80:]
    method = "predict_proba" if hasattr(model, "predict_proba") else "decision_function"
    scores = getattr(model, method)(X)
    if isinstance(scores, list):
        scores = np.array(scores)[:, :, 1].T
    areas = metrics.roc_auc_score(y, scores, average=None)
    ax = fastroc.plot_roc_curve(model, X, y, ax=new_axes())
    assert legend(ax)[:-1] == [f"{label} (AUC = {area:.3f})" for label, area in enumerate(areas)]
    with pytest.raises(ValueError, match="Leave pos_label out"):
        fastroc.plot_roc_curve(model, X, y, pos_label=1)


def test_forests_with_an_unseen_label_or_several_multiclass_outputs():
    X, y = datasets.make_multilabel_classification(60, 6, n_classes=3, random_state=0)
    forest = ensemble.RandomForestClassifier(5, random_state=0).fit(X, y * [1, 0, 1])
    assert legend(fastroc.plot_roc_curve(forest, X, y, ax=new_axes()))[1] == "1 (AUC = 0.500)"
    with pytest.raises(ValueError, match="y has one column"):
        fastroc.plot_roc_curve(forest, X, y[:, 0])

    y[:, 1] = np.arange(60) % 3
    with pytest.raises(ValueError, match="one output at a time"):
        fastroc.plot_roc_curve(forest.fit(X, y), X, y)
    advised = fastroc.class_counts(y[:, 1], forest.predict_proba(X)[1], labels=forest.classes_[1])
    assert len(legend(plot.roc(advised, new_axes()))) == 4


def test_decision_curves_against_their_definition():
    rng = np.random.default_rng(0)
    risk = rng.random(500)
    y = rng.random(500) < risk / 2
    weight = rng.uniform(1, 2, 500)

    def net_benefit(score, threshold):
        gains = (score >= threshold) * np.where(y, 1, -threshold / (1 - threshold))
        return np.average(gains, weights=weight)

    scores = {"high": risk, "right": risk / 2}
    both = {name: fastroc.threshold_counts(y, score, weight) for name, score in scores.items()}
    ax = plot.decision_curve(both, new_axes(), linewidth=3)
    assert legend(ax) == ["high", "right", "Treat all", "Treat none"]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Threshold probability", "Net benefit")
    for line, score in zip(ax.lines, [risk, risk / 2, 1, -1], strict=True):
        assert line.get_xdata()[[0, -1]].tolist() == [0, 0.99]
        expected = [net_benefit(score, threshold) for threshold in line.get_xdata()]
        assert line.get_ydata() == pytest.approx(expected)
    assert ax.lines[0].get_linewidth() == 3
    assert -0.3 < ax.get_ylim()[0] < np.median(ax.lines[0].get_ydata()) < 0
    assert 0 < net_benefit(1, 0) < ax.get_ylim()[1] < 0.3

    # A later model of the same rows adds only its own curve.
    assert len(plot.decision_curve(both["high"], ax).lines) == 5


def test_decision_curves_of_other_thresholds_and_populations():
    populations = {
        "common": fastroc.threshold_counts([1, 0], [0.9, 0.1]),
        "rare": fastroc.threshold_counts([1, 0, 0, 0], [0.9, 0.1, 0.1, 0.1]),
    }
    ax = plot.decision_curve(populations, new_axes(), thresholds=[0.2, 0, 0.1])
    curves, treat_all = ax.lines[:2], ax.lines[2:4]
    assert curves[0].get_xdata().tolist() == [0, 0.1, 0.2]
    assert ax.get_xlim()[1] < 0.25
    assert [line.get_ydata()[0] for line in treat_all] == [0.5, 0.25]
    assert [line.get_color() for line in treat_all] == [line.get_color() for line in curves]

    for thresholds, message in (0.2, "two or more"), ([10, 20], "below 1"):
        with pytest.raises(ValueError, match=message):
            plot.decision_curve(populations, thresholds=thresholds)
    with pytest.raises(ValueError, match="probabilities"):
        plot.decision_curve(fastroc.threshold_counts(Y, SCORE))
