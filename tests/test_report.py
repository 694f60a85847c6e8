"""`evaluate`: its figures against scikit-learn and the functions that it gathers, and each way of showing them."""

import json
import pickle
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

import fastroc
from fastroc import evaluate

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
    assert (report["rows"], report["positives"], report["weighted"]) == (600, Y.sum(), weights is not None)
    assert report["prevalence"] == approx(np.average(Y, weights=weights))
    for model, score in zip(report["models"], MODELS.values(), strict=True):
        point, given = model["operating_point"], {"sample_weight": weights}
        flagged, (fpr, tpr, _) = score >= point["threshold"], metrics.roc_curve(Y, score, **given)
        area = metrics.roc_auc_score(Y, score, **given)
        assert [model[name] for name in ("roc_auc", "gini", "ks")] == approx([area, 2 * area - 1, max(tpr - fpr)])
        assert model["average_precision"] == approx(metrics.average_precision_score(Y, score, **given))
        assert model["break_even"] == fastroc.threshold_counts(Y, score, weights).break_even()
        assert [point[name] for name in ("tn", "fp", "fn", "tp")] == approx(matrix(Y, flagged, weights))
        precision, recall, f1, _ = metrics.precision_recall_fscore_support(Y, flagged, **given)
        assert [point[name] for name in ("npv", "precision", "specificity", "recall")] == approx([*precision, *recall])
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
    "design", [{}, {"cluster": USER}, {"sample_weight": WEIGHT}], ids=["plain", "clusters", "weights"]
)
@pytest.mark.parametrize(
    ("method", "of_test", "of_rates"), [("delong", "delong", "wilson"), ("score", "padded", "exact")]
)
def test_the_intervals(design, method, of_test, of_rates):
    report = evaluate(Y, MODELS, confidence=0.8, method=method, **design)
    old, new = report.models
    with warnings.catch_warnings(action="ignore"):
        area = fastroc.roc_auc_ci(Y, NEW, 0.8, method=method, **design)
        assert new.paired_test == fastroc.delong_test(Y, NEW, OLD, confidence=0.8, method=of_test, **design)
    assert (old.paired_test, new.intervals["roc_auc"]) == (None, approx(area))
    assert new.intervals["gini"][:3] == approx([2 * each - 1 for each in area[:3]])
    assert new.intervals.get("npv") == (None if design else new.operating_point.interval("npv", 0.8, method=of_rates))
    assert any("no intervals" in note for note in report.notes) == bool(design)
    assert report.to_dict()["models"][1]["roc_auc_ci"] == approx(
        {"low": area.low, "high": area.high, "confidence": 0.8}
    )


def test_auc_within_clusters():
    within = evaluate(Y, OLD, cluster={"user": USER % 5, "site": SITE}, sample_weight=WEIGHT).models[0].grouped_roc_auc
    assert within.mean == approx(
        fastroc.grouped_roc_auc(Y, OLD, np.char.add(SITE, (USER % 5).astype(str)), sample_weight=WEIGHT).mean
    )


@pytest.mark.parametrize(
    ("rule", "objective", "wording"),
    [
        ({"best": "youden"}, "youden", "best Youden's J"),
        ({"min_precision": 0.7}, "recall", "best recall with precision >= 0.7"),
        ({"min_recall": 0.9}, "precision", "best precision with recall >= 0.9"),
        ({"min_specificity": 0.9}, "recall", "best recall with specificity >= 0.9"),
        ({"min_recall": 0.9, "best": "specificity"}, "specificity", "best specificity with recall >= 0.9"),
        ({"min_precision": 0.7, "min_recall": 0.3}, "f1", "best F1 with precision >= 0.7 and recall >= 0.3"),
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
    assert report.models[0].operating_point == fastroc.threshold_counts(Y, NEW).best(objective, **limits)
    assert (report.threshold_rule, "same rows" in report.notes[0]) == (wording, True)


def test_given_and_impossible_thresholds():
    given = evaluate(Y, MODELS, threshold={"old": 0.3, "new": 0.6})
    assert [cells(model.operating_point) for model in given.models] == [matrix(Y, OLD >= 0.3), matrix(Y, NEW >= 0.6)]
    assert (given.threshold_rule, given.notes) == ("as given", ())
    assert evaluate(Y, OLD, threshold=2).to_dict()["models"][0]["operating_point"]["precision"] is None
    impossible = evaluate(Y, OLD, by=SITE, min_precision=1, min_recall=1)
    assert [part.models[0].operating_point for part in (impossible, *impossible.slices)] == [None] * 4
    assert "no threshold meets the limits" in str(impossible)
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
    given = evaluate(Y, card, lower_is_positive=True, threshold=np.uint8(60)).models[0].operating_point
    assert (given.threshold, cells(given)) == (60, matrix(Y, card <= 60))
    assert "pass lower_is_positive=True" in " ".join(evaluate(Y, card).notes)


def test_calibration_is_only_for_probabilities():
    scores = {"chance": OLD, "logit": np.log(OLD), "vote": (OLD > 0.5).astype(int), "reversed": 1 - OLD}
    report = evaluate(Y, scores, lower_is_positive="reversed", by=0.99 * OLD.max() < OLD)
    for part in (report, *report.slices):
        assert [bool(model.calibration) for model in part.models] == [True, False, False, False]


def test_slices_keep_the_threshold_of_all_rows():
    report = evaluate(Y, MODELS, by=pd.Series(SITE, name="site"), sample_weight=WEIGHT, cluster=USER)
    assert (report.by, [part.key for part in report.slices]) == (("site",), [("east",), ("isle",), ("west",)])
    thresholds = {model.name: model.operating_point.threshold for model in report.models}
    for part in report.to_dict()["slices"]:
        rows = part["key"] == SITE
        scores = {name: each[rows] for name, each in MODELS.items()}
        alone = evaluate(
            Y[rows], scores, sample_weight=WEIGHT[rows], cluster=USER[rows], threshold=thresholds
        ).to_dict()
        assert (part["models"], part["rows"], set(part) - set(alone)) == (alone["models"], rows.sum(), {"key"})
        assert part["is_small"] == (part["key"] == "isle")
    assert [note[:31] for note in report.notes if "small" in note] == ["site = isle: Too small to trust"]


def test_awkward_slices():
    by = {"sick": Y, "day": np.where(USER < 50, np.datetime64("2024-01-02", "ns"), np.datetime64("2024-01-01", "ns"))}
    report = evaluate(Y, MODELS, by=by, cluster=USER)
    first = json.loads(json.dumps(report.to_dict(), allow_nan=False))["slices"][0]
    assert (first["key"][0], first["key"][1][:10], first["models"][0]["roc_auc"]) == (False, "2024-01-01", None)
    assert first["notes"] == ["old, new: There are no positive rows to count, so ROC AUC and some rates are undefined."]
    assert "undefined" in str(report)
    report.plot(Figure())
    assert len(evaluate(Y, OLD, by=SITE, sample_weight=SITE != "isle").slices) == 2


def test_containers_and_names():
    expected = evaluate(Y, MODELS).to_dict()["models"]
    assert evaluate(Y, pd.DataFrame(MODELS)).to_dict()["models"] == expected
    assert evaluate(Y, pl.DataFrame(MODELS)).to_dict()["models"] == expected
    assert [evaluate(Y, each).models[0].name for each in (OLD, pd.Series(OLD, name="risk"))] == ["score", "risk"]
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
        assert model.roc_auc == approx(metrics.roc_auc_score(place == PET, CHANCES[:, place], **given))
        assert cells(model.operating_point) == approx(matrix(place == PET, top == place, weights))


def test_many_classes_by_slice_and_by_threshold():
    report = evaluate(PET, CHANCES, by=PET == 0, threshold=0.4)
    assert cells(report.models[1].operating_point) == matrix(PET == 1, CHANCES[:, 1] >= 0.4)
    rest = report.slices[0]
    assert rest.overall.macro_roc_auc == approx((rest.models[1].roc_auc + rest.models[2].roc_auc) / 2)
    assert report.table()["class"].tolist() == ["0", "1", "2"] * 3
    assert "from_logits=True" in evaluate(PET, LOGITS).notes[0]


@pytest.mark.parametrize(
    ("scores", "arguments", "message"),
    [
        ({}, {}, "Pass one or more"),
        ({1: OLD, "1": NEW}, {}, "named apart"),
        ({"old": OLD, "new": np.append(NEW[1:], np.nan)}, {}, r"scores\['new'\] holds NaN at row 599"),
        (OLD, {"by": SITE[1:]}, "by has 599"),
        (OLD, {"threshold": 0.5, "min_recall": 0.5}, "cannot be combined"),
        (MODELS, {"threshold": {"old": 0.5}}, "one for each"),
        (OLD, {"threshold": [0.1, 0.2]}, "one number"),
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
    assert evaluate(PET, pd.DataFrame(CHANCES), labels=[0, 1, 2]).overall.accuracy == (CHANCES.argmax(1) == PET).mean()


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
    assert (words.pvalue[0], words.pvalue[1], row.pvalue) == ("", "<0.001", model.paired_test.pvalue)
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


def test_the_html():
    name = "<script>alert('$a$ & b')</script>"
    report = evaluate(Y, {name: OLD, "new": NEW}, by={"<b>": np.char.add("<i>", SITE)}, class_names=["<u>", "<s>"])
    page = Page(report._repr_html_())
    assert not page.tags & {"script", "b", "i", "u", "s"}
    assert page.rows[0] == ["", name, "new"]
    assert page.rows[1] == [
        "ROC AUC",
        *("{:.4f}95% CI {:.4f} to {:.4f}".format(*each.intervals["roc_auc"]) for each in report.models),
    ]
    tn, fp, fn, tp = map(str, matrix(Y, report.models[0].operating_point.threshold <= OLD))
    top = page.rows.index(["", "not flagged", "flagged"])
    assert page.rows[top + 1 : top + 3] == [["negative", tn, fp], ["positive", fn, tp]]
    assert page.rows[-1][0] == "<b> = <i>west"


def panels(report):
    return {ax.get_title(): ax for ax in report.plot(Figure()).axes}


def dots(ax):
    return [
        line.get_xydata().tolist() for line in ax.lines if line.get_marker() == "o" and line.get_linestyle() == "None"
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
        assert approx(np.array(metrics.roc_curve(Y, score)[:2])) == drawn["ROC"].lines[place].get_xydata().T
        assert drawn[name].lines[-1].get_xdata() == [0.4, 0.4]
        areas = [
            metrics.roc_auc_score(Y[rows], score[rows])
            for rows in (SITE != "", *(each == SITE for each in ("east", "isle", "west")))
        ]
        assert [x for x, _ in dots(drawn["ROC AUC in each slice, with 95% CI"])[place]] == approx(areas)


def test_the_figure_keeps_the_scale_of_lower_scores():
    card = (700 - 200 * NEW).round()
    ax = panels(evaluate(Y, card, lower_is_positive=True, threshold=620))["score"]
    for threshold, recall in ax.lines[1].get_xydata():
        assert recall == approx((card[Y] <= threshold).mean())
    assert 480 < ax.get_xlim()[0] < ax.lines[-1].get_xdata()[0] == 620 < ax.get_xlim()[1]


def test_a_colour_is_one_model_throughout():
    scores = {f"m{number}": (OLD + number * NEW) / (1 + number) * (1 if number else 9) for number in range(6)}
    drawn = panels(evaluate(Y, scores))

    def legend_colours(ax):
        return {line.get_label()[:2]: to_hex(line.get_color()) for line in ax.lines if line.get_label()[:2] in scores}

    colours = legend_colours(drawn["ROC"])
    assert (len(set(colours.values())), legend_colours(drawn["Precision-recall"])) == (6, colours)
    assert legend_colours(drawn["Calibration"]) == {name: colours[name] for name in list(scores)[1:]}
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
