import io
import pickle

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from scipy import ndimage
from sklearn import datasets, linear_model, metrics, svm

import fastroc
from fastroc import plot
from fastroc.plot import _thinning

from .samples import class_problem, problem

pytestmark = pytest.mark.usefixtures("close_figures")
CURVES = [plot.roc, plot.precision_recall, plot.det, plot.thresholds]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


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
    assert legend(ax) == [f"a (AUC = {counts.roc_auc():.3f})", "90% pointwise band", "Chance", "AUC = 1.000"]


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


@pytest.mark.parametrize("draw", CURVES)
def test_thinning_cannot_be_seen(draw, monkeypatch):
    rng = np.random.default_rng(0)
    y = rng.random(300_000) < 0.1
    counts = fastroc.threshold_counts(y, rng.normal(size=len(y)) + y)
    thinned = draw(counts, Figure().subplots())
    monkeypatch.setattr(_thinning, "MOST_POINTS", 10**9)
    whole = draw(counts, Figure().subplots())
    assert len(thinned.lines[0].get_xdata()) < 12_500 < len(whole.lines[0].get_xdata())
    inks = [255 - pixels(ax).min(axis=2) for ax in (thinned, whole)]
    for ink, other in (inks, inks[::-1]):  # Only anti-aliasing differs: each has ink within a pixel of the other's.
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
    with pytest.raises(ValueError, match="square"):
        plot.confusion_matrix([[1, 2, 3]])


@pytest.mark.parametrize("model", [linear_model.LogisticRegression(), svm.LinearSVC()])
def test_estimator_one_liners(model):
    X, y = datasets.make_classification(120, flip_y=0.3, random_state=0)
    y = np.array(["no", "yes"])[y]
    margin = model.fit(X, y).decision_function(X)
    auc, ap = metrics.roc_auc_score(y, margin), metrics.average_precision_score(y, -margin, pos_label="no")
    assert legend(fastroc.plot_roc_curve(model, X, y))[0] == f"{type(model).__name__} (AUC = {auc:.3f})"
    assert legend(fastroc.plot_precision_recall_curve(model, X, y, pos_label="no", name="m"))[0] == f"m (AP = {ap:.3f})"
    ax = fastroc.plot_confusion_matrix(model, X, y)
    np.testing.assert_array_equal(ax.images[0].get_array(), metrics.confusion_matrix(y, model.predict(X)))
    assert [label.get_text() for label in ax.get_xticklabels()] == ["no", "yes"]
    assert len(legend(fastroc.plot_roc_curve(model.fit(X, np.arange(120) % 3), X, np.arange(120) % 3))) == 4
