"""`evaluate`: its metrics against scikit-learn, its notes, and each way of showing a report."""

import json
import pickle
import re
import warnings
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from pytest import approx  # noqa: PT013
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import fastroc
from fastroc import _tuning, evaluate

from ..samples import run_python

RNG = np.random.default_rng(3)
Y = RNG.random(600) < 0.35
OLD, NEW = (1 / (1 + np.exp(1 - RNG.normal(size=600) - shift * Y)) for shift in (0.8, 1.5))
MODELS = {"old": OLD, "new": NEW}
WEIGHT, USER = RNG.uniform(0.5, 3, 600), RNG.integers(0, 100, 600)
SITE = RNG.choice(["west", "east", "isle"], 600, p=[0.5, 0.45, 0.05])
PET = RNG.integers(0, 3, 600)
LOGITS = RNG.normal(size=(600, 3)) + np.eye(3)[PET] * [2, 1, 1.5] + RNG.normal(size=(600, 1))
CHANCES = np.exp(LOGITS) / np.exp(LOGITS).sum(1, keepdims=True)


def cells(point):
    return [point.tn, point.fp, point.fn, point.tp]


def matrix(y, flagged, weights=None):
    return metrics.confusion_matrix(y, flagged, sample_weight=weights).ravel().tolist()


@pytest.mark.parametrize("weights", [None, WEIGHT], ids=["plain", "weighted"])
def test_the_figures(weights):
    report = evaluate(Y, MODELS, sample_weight=weights).to_dict()
    assert (report["rows"], report["positives"], report["weighted"]) == (
        600,
        Y.sum(),
        weights is not None,
    )
    assert report["prevalence"] == approx(np.average(Y, weights=weights))
    for model, score in zip(report["models"], MODELS.values(), strict=True):
        point, given = model["operating_point"], {"sample_weight": weights}
        flagged, (fpr, tpr, _) = score >= point["threshold"], metrics.roc_curve(Y, score, **given)
        area = metrics.roc_auc_score(Y, score, **given)
        assert [model[name] for name in ("roc_auc", "gini", "ks")] == approx(
            [area, 2 * area - 1, max(tpr - fpr)]
        )
        assert model["average_precision"] == approx(
            metrics.average_precision_score(Y, score, **given)
        )
        assert model["break_even"] == fastroc.threshold_counts(Y, score, weights).break_even()
        assert [point[name] for name in ("tn", "fp", "fn", "tp")] == approx(
            matrix(Y, flagged, weights)
        )
        precision, recall, f1, _ = metrics.precision_recall_fscore_support(Y, flagged, **given)
        assert [point[name] for name in ("npv", "precision", "specificity", "recall")] == approx(
            [*precision, *recall]
        )
        every_precision, every_recall, _ = metrics.precision_recall_curve(Y, score, **given)
        assert (
            point["f1"]
            == approx(f1[1])
            == max(2 * every_precision * every_recall / (every_precision + every_recall + 1e-300))
        )
        assert model["calibration"]["log_loss"] == approx(metrics.log_loss(Y, score, **given))
        assert model["calibration"]["brier"] == approx(metrics.brier_score_loss(Y, score, **given))
        assert model["calibration"]["mean_score"] == approx(np.average(score, weights=weights))


@pytest.mark.parametrize(
    "design",
    [{}, {"cluster": USER}, {"sample_weight": WEIGHT}],
    ids=["plain", "clusters", "weights"],
)
@pytest.mark.parametrize(
    ("method", "of_test", "of_rates"),
    [("auto", "auto", "auto"), ("delong", "delong", "wilson"), ("score", "padded", "exact")],
)
def test_the_intervals(design, method, of_test, of_rates):
    report = evaluate(Y, MODELS, confidence=0.8, method=method, **design)
    old, new = report.models
    with warnings.catch_warnings(action="ignore"):
        area = fastroc.roc_auc_ci(Y, NEW, 0.8, method=method, **design)
        assert new.paired_test == approx(
            fastroc.delong_test(Y, NEW, OLD, confidence=0.8, method=of_test, **design)
        )
    precision = fastroc.compare(Y, MODELS, "average_precision", confidence=0.8, **design)
    assert new.intervals["average_precision"] == approx(precision.intervals["new"])
    assert new.average_precision_test == approx(precision.test("new", "old"))
    exported = report.to_dict()["models"][1]
    assert exported["average_precision_ci"]["low"] == approx(precision.intervals["new"].low)
    assert exported["average_precision_test"]["pvalue"] == new.average_precision_test.pvalue
    assert report.table()["average_precision_difference_low"][1] == new.average_precision_test.low
    assert (old.paired_test, new.intervals["roc_auc"]) == (None, approx(area))
    assert new.intervals["gini"][:3] == approx([2 * each - 1 for each in area[:3]])
    assert new.intervals.get("npv") == (
        None if design else new.operating_point.interval("npv", 0.8, method=of_rates)
    )
    assert any("no intervals" in note for note in report.notes) == bool(design)
    assert report.to_dict()["models"][1]["roc_auc_ci"] == approx(
        {"low": area.low, "high": area.high, "confidence": 0.8}
    )


def test_auc_within_clusters():
    within = (
        evaluate(Y, OLD, cluster={"user": USER % 5, "site": SITE}, sample_weight=WEIGHT)
        .models[0]
        .grouped_roc_auc
    )
    assert within.mean == approx(
        fastroc.grouped_roc_auc(
            Y, OLD, np.char.add(SITE, (USER % 5).astype(str)), sample_weight=WEIGHT
        ).mean
    )


@pytest.mark.parametrize(
    ("rule", "objective", "wording"),
    [
        ({"best": "youden"}, "youden", "best Youden's J"),
        ({"min_precision": 0.7}, "recall", "best recall with precision >= 0.7"),
        ({"min_recall": 0.9}, "precision", "best precision with recall >= 0.9"),
        ({"min_specificity": 0.9}, "recall", "best recall with specificity >= 0.9"),
        ({"max_flagged": 400}, "recall", "best recall, flagging at most 400"),
        ({"max_flagged": 400, "best": "f1"}, "f1", "best F1, flagging at most 400"),
        (
            {"max_flagged": 50, "min_precision": 0.7},
            "recall",
            "best recall with precision >= 0.7, flagging at most 50",
        ),
        (
            {"min_recall": 0.9, "best": "specificity"},
            "specificity",
            "best specificity with recall >= 0.9",
        ),
        (
            {"min_precision": 0.7, "min_recall": 0.3},
            "f1",
            "best F1 with precision >= 0.7 and recall >= 0.3",
        ),
        (
            {"min_recall": 0.9, "floor_confidence": 0.95},
            "precision",
            "best precision with recall >= 0.9 at 95% confidence",
        ),
    ],
)
def test_threshold_rules(rule, objective, wording):
    report = evaluate(Y, NEW, **rule)
    limits = {name.removeprefix("floor_"): value for name, value in rule.items() if name != "best"}
    assert report.models[0].operating_point == fastroc.threshold_counts(Y, NEW).best(
        objective, **limits
    )
    assert (report.threshold_rule, "same rows" in report.notes[0]) == (wording, True)


def test_given_and_impossible_thresholds():
    given = evaluate(Y, MODELS, threshold={"old": 0.3, "new": 0.6})
    assert [cells(model.operating_point) for model in given.models] == [
        matrix(Y, OLD >= 0.3),
        matrix(Y, NEW >= 0.6),
    ]
    assert (given.threshold_rule, given.notes) == ("as given", ())
    assert (
        evaluate(Y, OLD, threshold=2).to_dict()["models"][0]["operating_point"]["precision"] is None
    )
    impossible = evaluate(Y, OLD, by=SITE, min_precision=1, min_recall=1)
    assert [part.models[0].operating_point for part in (impossible, *impossible.slices)] == [
        None
    ] * 4
    assert "No threshold meets the limits" in str(impossible)
    assert np.isnan(impossible.table()["recall"]).all()


@pytest.mark.parametrize("dtype", ["float32", "uint8", "int8"])
def test_lower_is_positive(dtype):
    card = ((1 - NEW) * 100).astype(dtype)
    report = evaluate(Y, {"card": card, "new": NEW}, lower_is_positive=["card"], by=SITE)
    model, point = report.models[0], report.models[0].operating_point
    assert [each.roc_auc for each in report.models] == approx(
        [1 - metrics.roc_auc_score(Y, card), metrics.roc_auc_score(Y, NEW)]
    )
    assert cells(point) == matrix(Y, card <= point.threshold)
    assert cells(report.slices[0].models[0].operating_point) == matrix(
        Y[SITE == "east"], card[SITE == "east"] <= point.threshold
    )
    assert (model.lower_is_positive, "at or below" in str(report)) == (True, True)
    given = (
        evaluate(Y, card, lower_is_positive=True, threshold=np.uint8(60)).models[0].operating_point
    )
    assert (given.threshold, cells(given)) == (60, matrix(Y, card <= 60))
    assert "pass lower_is_positive=True" in " ".join(evaluate(Y, card).notes)


def test_calibration_is_only_for_probabilities():
    scores = {
        "chance": OLD,
        "logit": np.log(OLD),
        "vote": (OLD > 0.5).astype(int),
        "reversed": 1 - OLD,
    }
    report = evaluate(Y, scores, lower_is_positive="reversed", by=0.99 * OLD.max() < OLD)
    for part in (report, *report.slices):
        assert [bool(model.calibration) for model in part.models] == [True, False, False, False]


def test_slices_keep_the_threshold_of_all_rows():
    report = evaluate(
        Y, MODELS, by=pd.Series(SITE, name="site"), sample_weight=WEIGHT, cluster=USER
    )
    assert (report.by, [part.key for part in report.slices]) == (
        ("site",),
        [("east",), ("isle",), ("west",)],
    )
    thresholds = {model.name: model.operating_point.threshold for model in report.models}
    for part in report.to_dict()["slices"]:
        rows = part["key"] == SITE
        scores = {name: each[rows] for name, each in MODELS.items()}
        alone = evaluate(
            Y[rows], scores, sample_weight=WEIGHT[rows], cluster=USER[rows], threshold=thresholds
        ).to_dict()
        assert (part["models"], part["rows"], set(part) - set(alone)) == (
            alone["models"],
            rows.sum(),
            {"key"},
        )
        assert part["is_small"] == (part["key"] == "isle")
    assert [note[:11] for note in report.notes if "rough" in note] == ["site = isle"]


def test_awkward_slices():
    by = {
        "sick": Y,
        "day": np.where(
            USER < 50, np.datetime64("2024-01-02", "ns"), np.datetime64("2024-01-01", "ns")
        ),
    }
    report = evaluate(Y, MODELS, by=by, cluster=USER)
    first = json.loads(json.dumps(report.to_dict(), allow_nan=False))["slices"][0]
    assert (first["key"][0], first["key"][1][:10], first["models"][0]["roc_auc"]) == (
        False,
        "2024-01-01",
        None,
    )
    assert first["notes"] == [
        "old, new: There are no positive rows to count, so ROC AUC and some rates are undefined."
    ]
    assert "undefined" in str(report)
    report.plot(Figure())
    assert len(evaluate(Y, OLD, by=SITE, sample_weight=SITE != "isle").slices) == 2


def test_containers_and_names():
    expected = evaluate(Y, MODELS).to_dict()["models"]
    assert evaluate(Y, pd.DataFrame(MODELS)).to_dict()["models"] == expected
    assert evaluate(Y, pl.DataFrame(MODELS)).to_dict()["models"] == expected
    assert [evaluate(Y, each).models[0].name for each in (OLD, pd.Series(OLD, name="risk"))] == [
        "score",
        "risk",
    ]
    assert evaluate(np.where(Y, "ill", "well"), OLD, pos_label="ill").class_names == ("well", "ill")
    assert evaluate(PET, OLD, pos_label=2).class_names == ("rest", "2")
    assert evaluate(Y, OLD, class_names=["no", "yes"]).to_dict()["pos_label"] == "yes"
    assert pickle.loads(pickle.dumps(evaluate(Y, MODELS))).to_dict()["models"] == expected


@pytest.mark.parametrize("weights", [None, WEIGHT], ids=["plain", "weighted"])
def test_many_classes(weights):
    names, given = np.array(["emu", "cat", "dog"]), {"sample_weight": weights}
    report = evaluate(names[PET], pd.DataFrame(LOGITS), labels=names, from_logits=True, **given)
    top = CHANCES.argmax(1)
    assert report.overall[:-1] == approx(
        [
            metrics.accuracy_score(PET, top, **given),
            metrics.balanced_accuracy_score(PET, top, **given),
            metrics.f1_score(PET, top, average="macro", **given),
            metrics.matthews_corrcoef(PET, top, **given),
            metrics.roc_auc_score(PET, CHANCES, multi_class="ovr", **given),
            metrics.roc_auc_score(PET, CHANCES, multi_class="ovr", average="weighted", **given),
            metrics.average_precision_score(PET, CHANCES, **given),
        ]
    )
    assert report.overall.confusion_matrix.ravel() == approx(matrix(PET, top, weights))
    for place, model in enumerate(report.models):
        assert (model.name, model.paired_test) == (names[place], None)
        assert model.roc_auc == approx(
            metrics.roc_auc_score(place == PET, CHANCES[:, place], **given)
        )
        assert cells(model.operating_point) == approx(matrix(place == PET, top == place, weights))


def test_many_classes_by_slice_and_by_threshold():
    report = evaluate(PET, CHANCES, by=PET == 0, threshold=0.4)
    assert cells(report.models[1].operating_point) == matrix(PET == 1, CHANCES[:, 1] >= 0.4)
    rest = report.slices[0]
    assert rest.overall.macro_roc_auc == approx(
        (rest.models[1].roc_auc + rest.models[2].roc_auc) / 2
    )
    assert report.table()["class"].tolist() == ["0", "1", "2"] * 3
    with pytest.raises(ValueError, match=r"rows of scores .*from_logits=True"):
        evaluate(PET, LOGITS)


@pytest.mark.parametrize(
    ("scores", "arguments", "message"),
    [
        ({}, {}, "Pass one or more"),
        ({1: OLD, "1": NEW}, {}, "a different name"),
        (
            {"old": OLD, "new": np.append(NEW[1:], np.nan)},
            {},
            r"scores\['new'\] holds NaN at row 599",
        ),
        (OLD, {"by": SITE[1:]}, "by has 599"),
        (OLD, {"threshold": 0.5, "min_recall": 0.5}, "cannot be combined"),
        (MODELS, {"threshold": {"old": 0.5}}, "must have {'old', 'new'}"),
        (OLD, {"threshold": [0.1, 0.2]}, "one number"),
        (OLD, {"threshold": 0.5, "max_flagged": 0}, "cannot be combined"),
        (OLD, {"max_flagged": -1}, "max_flagged is -1"),
        (OLD, {"min_recall": 90}, "min_recall is 90"),
        (OLD, {"best": "auc"}, "best is 'auc'"),
        (OLD, {"method": "wald"}, "method is 'wald'"),
        (OLD, {"floor_confidence": 0.9}, "needs a floor"),
        (OLD, {"floor_confidence": 0.9, "min_recall": 0.5, "cluster": USER}, "no clusters"),
        (MODELS, {"lower_is_positive": ["older"]}, "names among"),
        (np.full(600, 2**63, np.uint64), {"lower_is_positive": True}, "Rank them first"),
        (OLD, {"class_names": ["a"]}, "2 different names"),
        (OLD, {"from_logits": True}, "for each class"),
        (CHANCES, {"pos_label": 1}, "one column of scores for each model"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(scores, arguments, message):
    with pytest.raises(ValueError, match=message):
        evaluate(Y, scores, **arguments)


def test_a_frame_of_classes_is_told_to_name_them():
    with pytest.raises(ValueError, match="name those with labels"):
        evaluate(PET, pd.DataFrame(CHANCES))
    assert (
        evaluate(PET, pd.DataFrame(CHANCES), labels=[0, 1, 2]).overall.accuracy
        == (CHANCES.argmax(1) == PET).mean()
    )


def test_too_many_slices_are_refused():
    with pytest.raises(ValueError, match="1,200 slices, and the limit is 1,000"):
        evaluate(np.tile(Y, 2), np.tile(OLD, 2), by=np.arange(1200))


def test_the_table():
    report = evaluate(Y, MODELS, by={"site": SITE})
    numbers, words = (pd.DataFrame(report.table(digits=digits)) for digits in (None, 2))
    assert numbers[["slice", "model"]].to_numpy().tolist()[1:4] == [
        ["all", "new"],
        ["site = east", "old"],
        ["site = east", "new"],
    ]
    row, text, model = numbers.iloc[3], words.iloc[3], report.slices[0].models[1]
    assert [row.tn, row.fp, row.fn, row.tp] == cells(model.operating_point)
    assert (row.rows, row.positives, row.brier) == (
        (SITE == "east").sum(),
        Y[SITE == "east"].sum(),
        model.calibration.brier,
    )
    for name, interval in (*model.intervals.items(), ("difference", model.paired_test)):
        assert (row[name], row[f"{name}_low"], row[f"{name}_high"]) == approx(interval[:3])
        assert text[name] == "{:.2f} ({:.2f} to {:.2f})".format(*interval)
    assert (words.pvalue[0], words.pvalue[1], row.pvalue) == (
        "",
        "<0.001",
        model.paired_test.pvalue,
    )
    assert pl.DataFrame(report.table()).shape == numbers.shape


class Page(HTMLParser):
    """The tags of some HTML, and the text of each row of its tables."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.rows, self.is_in_cell = set(), [], False
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")
            self.is_in_cell = True

    def handle_endtag(self, tag):
        self.is_in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        if self.is_in_cell:
            self.rows[-1][-1] += data


def test_a_report_as_text_does_not_import_matplotlib():
    code = """
        import sys, fastroc
        str(fastroc.evaluate([0, 1], [0.2, 0.7]))
        print("matplotlib" in sys.modules)
    """
    assert run_python(code) == "False"


def test_the_html():
    name = "<script>alert('$a$ & b')</script>"
    report = evaluate(
        Y, {name: OLD, "new": NEW}, by={"<b>": np.char.add("<i>", SITE)}, class_names=["<u>", "<s>"]
    )
    page = Page(report._repr_html_())
    assert not page.tags & {"script", "b", "i", "u", "s"}
    assert page.rows[0] == ["", name, "new"]
    assert page.rows[1] == [
        "ROC AUC",
        *(
            "{:.4f}95% CI {:.4f} to {:.4f}".format(*each.intervals["roc_auc"])
            for each in report.models
        ),
    ]
    tn, fp, fn, tp = map(str, matrix(Y, report.models[0].operating_point.threshold <= OLD))
    top = page.rows.index(["", "not flagged", "flagged"])
    assert page.rows[top + 1 : top + 3] == [["negative", tn, fp], ["positive", fn, tp]]
    assert page.rows[-1][0] == "<b> = <i>west"


def panels(report):
    return {ax.get_title(): ax for ax in report.plot(Figure()).axes}


def dots(ax):
    return [
        line.get_xydata().tolist()
        for line in ax.lines
        if line.get_marker() == "o" and line.get_linestyle() == "None"
    ]


def test_the_figure():
    report = evaluate(Y, MODELS, by={"site": SITE}, threshold=0.4, class_names=["well", "ill"])
    drawn = panels(report)
    for place, (name, score) in enumerate(MODELS.items()):
        tn, fp, fn, tp = matrix(Y, score >= 0.4)
        square = drawn[f"{name}\nat threshold 0.4"]
        assert {text.get_position(): int(text.get_text().split()[0]) for text in square.texts} == {
            (0, 0): tn,
            (1, 0): fp,
            (0, 1): fn,
            (1, 1): tp,
        }
        assert [label.get_text() for label in square.get_yticklabels()] == ["well", "ill"]
        assert dots(drawn["ROC"])[place] == [approx([fp / (fp + tn), tp / (tp + fn)])]
        assert dots(drawn["Precision-recall"])[place] == [approx([tp / (tp + fn), tp / (tp + fp)])]
        assert (
            approx(np.array(metrics.roc_curve(Y, score)[:2]))
            == drawn["ROC"].lines[place].get_xydata().T
        )
        assert drawn[name].lines[-1].get_xdata() == [0.4, 0.4]
        areas = [
            metrics.roc_auc_score(Y[rows], score[rows])
            for rows in (SITE != "", *(each == SITE for each in ("east", "isle", "west")))
        ]
        assert [x for x, _ in dots(drawn["ROC AUC in each slice, with 95% CI"])[place]] == approx(
            areas
        )


def test_the_figure_keeps_the_scale_of_lower_scores():
    card = (700 - 200 * NEW).round()
    ax = panels(evaluate(Y, card, lower_is_positive=True, threshold=620))["score"]
    for threshold, recall in ax.lines[1].get_xydata():
        assert recall == approx((card[Y] <= threshold).mean())
    assert 480 < ax.get_xlim()[0] < ax.lines[-1].get_xdata()[0] == 620 < ax.get_xlim()[1]


def test_a_colour_is_one_model_throughout():
    scores = {
        f"m{number}": (OLD + number * NEW) / (1 + number) * (1 if number else 9)
        for number in range(6)
    }
    drawn = panels(evaluate(Y, scores))

    def legend_colours(ax):
        return {
            line.get_label()[:2]: to_hex(line.get_color())
            for line in ax.lines
            if line.get_label()[:2] in scores
        }

    colours = legend_colours(drawn["ROC"])
    assert (len(set(colours.values())), legend_colours(drawn["Precision-recall"])) == (6, colours)
    assert legend_colours(drawn["Calibration"]) == {
        name: colours[name] for name in list(scores)[1:]
    }
    for name, colour in colours.items():
        assert {to_hex(line.get_color()) for line in drawn[name].lines[:3]} == {colour}
        (square,) = (ax for title, ax in drawn.items() if title.startswith(f"{name}\nat"))
        assert to_hex(square.images[0].cmap(1.0)) == colour


def test_the_figure_of_many_classes():
    texts = evaluate(PET, CHANCES).plot(Figure()).axes[-1].texts
    assert [int(text.get_text().split()[0]) for text in texts] == matrix(PET, CHANCES.argmax(1))


@pytest.mark.parametrize("container", [dict, pd.DataFrame, pl.DataFrame])
def test_columns_named_after_the_classes_go_by_their_names(container):
    names = np.array(["cat", "dog", "emu"])
    scores = container({"emu": CHANCES[:, 2], "cat": CHANCES[:, 0], "dog": CHANCES[:, 1]})
    areas = [model.roc_auc for model in evaluate(names[PET], scores, labels=names).models]
    assert areas == approx(metrics.roc_auc_score(PET, CHANCES, multi_class="ovr", average=None))


def two_models_by_site(new_shifts, rows_per_site):
    """Return labels, scores and sites. `old` shifts positives by 1.5, and `new` as is given."""
    rng = np.random.default_rng(0)
    site = np.repeat(np.arange(len(new_shifts)), rows_per_site)
    y = np.arange(len(site)) % 2
    scores = {
        "old": rng.normal(size=len(y)) + 1.5 * y,
        "new": rng.normal(size=len(y)) + np.take(new_shifts, site) * y,
    }
    return y, scores, site


def test_a_loss_in_one_slice_is_said_first_and_shown_side_by_side():
    y, scores, site = two_models_by_site([3, 3, 0.5, 3], rows_per_site=400)
    report = evaluate(y, scores, by={"site": site})
    assert report.models[1].paired_test.difference > 0

    old, new = (each[site == 2] for each in scores.values())
    old_auc = metrics.roc_auc_score(y[site == 2], old)
    new_auc = metrics.roc_auc_score(y[site == 2], new)
    test = fastroc.delong_test(y[site == 2], new, old)
    assert test.difference == approx(new_auc - old_auc)
    difference = f"{test.difference:+.4f}"
    limits = f"{test.low:+.4f} to {test.high:+.4f}"
    start = f"site = 2 400 200 {old_auc:.4f} {new_auc:.4f} {difference}"
    end = f"{test.pvalue:.3g} clearly worse"
    finding = f"new has a clearly lower ROC AUC than old in site = 2 ({difference})."

    lines = [" ".join(line.split()) for line in str(report).splitlines() if line]
    assert lines[1].startswith(finding)
    assert f"{start} ({limits}) {end}" in lines
    assert report.notes[0] == lines[1]

    html = report._repr_html_()
    assert html.index(finding) < html.index("<table")
    assert f"{start}{limits} {end}" in [" ".join(row) for row in Page(html).rows]
    for page in str(report), html:
        assert page.count(finding) == page.count("clearly worse") == 1


def test_a_loss_on_all_rows_is_said_and_a_win_is_not():
    assert "lower ROC AUC than new in all rows" in evaluate(Y, {"new": NEW, "old": OLD}).notes[0]
    assert "clearly" not in str(evaluate(Y, MODELS))


def test_a_loss_must_stand_out_from_those_that_chance_gives_to_many_slices():
    y, scores, site = two_models_by_site([1.5] * 200, rows_per_site=100)
    report = evaluate(y, scores, by=site)
    tests = [part.models[1].paired_test for part in report.slices]
    assert any(test.difference < 0 and test.pvalue < 0.05 for test in tests)
    for each in (report, *report.slices):
        assert "clearly" not in str(each)


def test_the_confidence_sets_how_clear_a_loss_must_be():
    y, scores, site = two_models_by_site([1.5, 1.0], rows_per_site=400)
    pvalue = evaluate(y, scores, by=site).slices[1].models[1].paired_test.pvalue
    # There are three tests: on all rows, and in each of two slices.
    for factor, is_clear in (3.1, True), (2.9, False):
        report = evaluate(y, scores, by={"site": site}, confidence=1 - factor * pvalue)
        assert ("site = 1 (-" in report.notes[0]) == is_clear


@pytest.mark.parametrize(
    ("n_rows", "cluster"), [(50, None), (400, np.arange(400) // 20)], ids=["rows", "clusters"]
)
def test_only_delongs_test_leaves_a_small_sample_unjudged(n_rows, cluster):
    y, scores, _ = two_models_by_site([-1], rows_per_site=n_rows)
    assert "clearly lower" in str(evaluate(y, scores, cluster=cluster))
    assert "clearly lower" not in str(evaluate(y, scores, cluster=cluster, method="delong"))


def weak_slice_notes(seed, distances, rows_per_slice, offsets=0, **options):
    rng = np.random.default_rng(seed)
    site = np.arange(len(distances)).repeat(rows_per_slice)
    y = rng.random(len(site)) < 0.3 + offsets * site / 10
    score = rng.normal(size=len(site)) + y * np.take(distances, site) + offsets * 3 * site
    report = evaluate(y, score, by={"site": site}, **options)
    return report, [note for note in report.notes if "than in the other slices" in note]


@pytest.mark.parametrize("options", [{}, {"cluster": np.arange(4000) // 4}])
def test_a_slice_that_is_clearly_worse_than_the_others_is_named_first(options):
    report, (note,) = weak_slice_notes(0, [1.25, 1.25, 0.47, 1.25, 1.25], 800, **options)
    aucs = [part.models[0].roc_auc for part in report.slices]
    own, others = map(
        float, re.search(r"in site = 2 \((\S+) against a median of (\S+)\) than", note).groups()
    )
    assert (own, others) == approx((aucs.pop(2), np.median(aucs)), abs=0.01)
    assert str(report).index("clearly lower") < str(report).index("Gini")


def test_one_strong_slice_does_not_make_the_others_weak():
    assert weak_slice_notes(0, [1, 1, 1, 2.5], 5000)[1] == []


@pytest.mark.parametrize("rows_per_slice", [20, 400])
def test_equally_good_slices_are_seldom_called_weak(rows_per_slice):
    # The offsets make the pooled AUC higher than that of any slice.
    noted = [weak_slice_notes(seed, [1.2] * 6, rows_per_slice, offsets=1)[1] for seed in range(60)]
    assert sum(map(bool, noted)) <= 3


def test_the_floor_of_a_pvalue_reads_as_a_bound():
    y, scores, site = two_models_by_site([-3, -3], rows_per_site=1000)
    text = str(evaluate(y, scores, by=site))
    assert "p < 1e-300" in text
    assert "e-308" not in text


def test_of_many_slices_the_figure_draws_the_worst_and_says_so():
    y, scores, site = two_models_by_site([2] * 39 + [0], rows_per_site=200)
    for models, first_label in (scores, "site = 39 (clear loss)"), (scores["new"], "site = 39"):
        drawn = panels(evaluate(y, models, by={"site": site}))
        (ax,) = (ax for title, ax in drawn.items() if "30 of the 40 slices" in title)
        labels = [label.get_text() for label in ax.get_yticklabels()]
        assert labels[:2] == ["all", first_label]
        assert len(labels) == 31


@pytest.mark.parametrize(
    ("y", "scores"),
    [(Y, MODELS), (Y, 2 * OLD), (PET, CHANCES)],
    ids=["two models", "no calibration", "many classes"],
)
def test_the_titles_are_inside_the_figure(y, scores):
    figure = evaluate(y, scores, by=SITE).plot(Figure())
    figure.draw_without_rendering()
    assert max(ax.title.get_window_extent().y1 for ax in figure.axes) <= figure.bbox.y1


def notes_of(y, scores, **arguments):
    return " ".join(evaluate(y, scores, **arguments).notes)


def test_the_note_on_decisions():
    for dtype in bool, int, float:
        assert "only two values" in notes_of(Y, (NEW > 0.5).astype(dtype))
    assert "0, 1, 2: The scores have only two" in notes_of(PET, np.eye(3)[CHANCES.argmax(1)])
    assert "the same score" in notes_of(Y, np.zeros(600))
    assert "only two values" not in notes_of(Y, np.digitize(NEW, [0.3, 0.6]))


def test_the_note_on_a_mean_score_far_from_the_prevalence():
    rng = np.random.default_rng(0)
    chance = rng.beta(1, 9, 20_000)
    y = rng.random(20_000) < chance
    inflated = 3 * chance / (1 + 2 * chance)
    subject = f"(mean {inflated.mean():.4f}, prevalence {y.mean():.4f})"
    assert f"{subject}: The mean score is far" in notes_of(y, inflated)
    assert "is far" in notes_of(y, chance / 3)
    assert "is far" not in notes_of(y, chance)
    # These weights give the rows the prevalence that the inflated scores stand for.
    assert "is far" not in notes_of(y, inflated, sample_weight=np.where(y, 3, 1))
    # This gap is certain, but too small to matter.
    assert "is far" not in notes_of(y, np.minimum(1.2 * chance, 1))
    # These gaps could be chance, since there are few rows, clusters or rows of much weight.
    assert "is far" not in notes_of(y[:30], inflated[:30])
    assert "is far" not in notes_of(y, inflated, cluster=np.arange(20_000) % 10)
    heavy = np.where(np.arange(20_000) < 30, 1e6, 1)
    assert "is far" not in notes_of(y, inflated, sample_weight=heavy)


@pytest.mark.parametrize(
    ("stray", "written"),
    [
        (np.nextafter(1.0, 2), "1.0000000000000002"),
        (np.float32(1.0000001), "1.0000001"),
        (np.float64(-1e-9), "-1e-09"),
    ],
)
def test_the_note_on_a_score_just_outside_zero_to_one(stray, written):
    scores = NEW.astype(stray.dtype)
    scores[0] = stray
    (note,) = evaluate(Y, scores, threshold=0.5).notes
    assert "Calibration is left out" in note
    assert written in note
    assert evaluate(Y, scores.clip(0, 1)).models[0].calibration is not None


def test_scores_that_are_plainly_not_probabilities_get_no_note():
    for scores in np.log(NEW), 100 * NEW, (NEW - 0.5) / 100:
        assert evaluate(Y, scores, threshold=np.median(scores)).notes == ()


@pytest.mark.parametrize("weights", [np.ones(600), WEIGHT], ids=["ones", "weighted"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_budget_is_shared_by_the_slices(weights, sign):
    report = evaluate(
        Y, sign * NEW, by=SITE, sample_weight=weights, lower_is_positive=sign < 0, max_flagged=90
    )
    order = np.argsort(-NEW)
    affordable = order[weights[order].cumsum() <= 90]
    point = report.models[0].operating_point
    assert point.tp == approx(weights[affordable] @ Y[affordable])
    flagged_in_slices = sum(part.models[0].operating_point.flagged for part in report.slices)
    assert approx(flagged_in_slices) == point.flagged <= 90


def test_a_budget_for_each_of_many_classes():
    for model in evaluate(PET, CHANCES, max_flagged=40).models:
        assert 30 < model.operating_point.flagged <= 40


def test_a_share_for_a_budget_gets_a_note():
    with pytest.raises(ValueError, match="It is a number of rows"):
        evaluate(Y, NEW, max_flagged=0.1)


def test_the_calibration_error_and_line():
    report = evaluate(Y, {"new": NEW, "logit": np.log(NEW)}, by=SITE)
    fit = LogisticRegression(C=1e12, tol=1e-10).fit(np.log(NEW / (1 - NEW))[:, None], Y)
    deciles = np.argsort(NEW).reshape(10, 60)
    error = np.abs((NEW - Y)[deciles].mean(axis=1)).mean()
    expected = approx([error, fit.intercept_[0], fit.coef_[0, 0]], abs=1e-5)

    model, logit = report.models
    assert [model.calibration_error, *model.calibration_line] == expected
    assert (logit.calibration_error, logit.calibration_line) == (None, None)
    names = ["calibration_error", "calibration_intercept", "calibration_slope"]
    assert [report.table()[name][0] for name in names] == expected
    assert [report.to_dict()["models"][0]["calibration"][name] for name in names] == expected

    intercept, slope = model.calibration_line
    assert f"calibration error  {error:.4f}\n" in str(report)
    assert f"calibration slope  {slope:.4f}  (intercept {intercept:.4f})" in str(report)


def test_separated_classes_have_no_calibration_line():
    report = evaluate(NEW > 0.5, NEW)
    assert np.isnan(report.models[0].calibration_line).all()
    assert "calibration slope  undefined\n" in str(report)
    assert "score: The calibration line is undefined" in " ".join(report.notes)


def test_the_calibration_line_is_fitted_once_and_only_when_it_is_read(monkeypatch):
    fits = []
    monkeypatch.setattr(
        fastroc.ThresholdCounts, "calibration_line", lambda _: fits.append(1) or (0, 1)
    )
    report = evaluate(Y, NEW, by=SITE)
    assert not fits
    assert report.models[0].calibration_line == report.models[0].calibration_line == (0, 1)
    assert len(fits) == 1


@pytest.mark.usefixtures("both_scales")
@pytest.mark.parametrize("weights", [None, WEIGHT.round() - 1], ids=["plain", "weighted"])
@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "f2", "f4", ">f8", "g"])
def test_one_sort_gives_the_counts_and_the_test_of_the_functions(dtype, weights):
    # Rounding makes ties, and zeros of both signs.
    matrix = (10 * np.column_stack([OLD, NEW]) - 0.9).round().clip(-0.0, None).astype(dtype)
    old, new = matrix.T
    report = evaluate(Y, {"old": old, "new": new}, sample_weight=weights, method="score")
    for model, scores in zip(report.models, (old, new), strict=True):
        counts = fastroc.threshold_counts(Y, scores, weights)
        assert model.counts == counts
        assert model.counts.thresholds.dtype == counts.thresholds.dtype
        assert not np.signbit(model.counts.thresholds).any()
    expected = fastroc.delong_test(Y, new, old, sample_weight=weights, method="padded")
    assert report.models[1].paired_test == approx(expected, rel=1e-12)


@pytest.mark.usefixtures("miniature")
@pytest.mark.parametrize("options", [{}, {"sample_weight": WEIGHT}, {"cluster": USER}])
def test_slices_on_threads_give_the_same_figures_and_notes(options, monkeypatch):
    monkeypatch.setattr(_tuning, "THREADED_SLICE_ROWS", 1)
    # Only one slice is perfectly separated, so only it may have the notes on that.
    models = {"old": OLD, "new": np.where(SITE == "east", 0.1 + 0.8 * Y, NEW)}
    on_threads = evaluate(Y, models, by=SITE, **options)
    fastroc.set_num_threads(1)
    assert on_threads.to_dict() == evaluate(Y, models, by=SITE, **options).to_dict()
    are_noted = ["new: The calibration line" in " ".join(part.notes) for part in on_threads.slices]
    assert are_noted == [True, False, False]
