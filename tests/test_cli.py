import contextlib
import gzip
import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import fastroc
from fastroc.cli import main

from .samples import problem

Y, OLD, WEIGHT = problem(5, 60, weighted=True)
FRAME = pd.DataFrame(
    {"name": ["Zoë", "a, b", "it's"] * 20, "y": Y, "old": (OLD + 0.5).round(6), "new": OLD.round() + Y * 0.25}
)
FRAME = FRAME.assign(w=WEIGHT, user=[f"u{row % 12}" for row in range(60)])
CSV = FRAME.to_csv(index=False, lineterminator="\n")
LINES = CSV.splitlines(keepends=True)
COLUMNS = ["--label", "y", "--score", "old", "--score", "new"]


@pytest.fixture
def run(tmp_path, capfd):
    """Run the command on some content. Returns its JSON, or its one line of complaint."""

    def run(content, *flags, name="p.csv", columns=COLUMNS):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        try:
            status = main(["report", str(tmp_path / name), *columns, "--json", *flags])
        except SystemExit as stop:
            status = stop.code
        out, err = capfd.readouterr()
        assert (out, len(err.splitlines())) == ("", 1) if status else err == ""
        return err if status else json.loads(out, parse_constant=pytest.fail)

    return run


def test_the_figures(run):
    report = run(CSV)
    assert (report["rows"], report["prevalence"], report["notes"]) == (60, Y.mean(), [])
    for model in report["models"]:
        score, point = FRAME[model["name"]], model["operating_point"]
        assert model["roc_auc"] == pytest.approx(metrics.roc_auc_score(Y, score))
        assert model["average_precision"] == pytest.approx(metrics.average_precision_score(Y, score))
        assert model["roc_auc_ci"]["low"] == fastroc.roc_auc_ci(Y, score).low
        flagged = score >= point["threshold"]
        assert [point[name] for name in ("tn", "fp", "fn", "tp")] == list(metrics.confusion_matrix(Y, flagged).ravel())
        assert point["f1"] == pytest.approx(max(metrics.f1_score(Y, score >= cut) for cut in set(score)))
    test = fastroc.delong_test(Y, FRAME.new, FRAME.old)
    assert report["models"][1]["paired_test"] == {"against": "old", **test._asdict()}


def test_options(run):
    counts = fastroc.threshold_counts(Y, FRAME.old)
    for flags, point in [
        (["--threshold", "-0.25"], counts.at(-0.25)),
        (["--min-precision", "0.8"], counts.best("recall", min_precision=0.8)),
        (["--min-recall", "0.9"], counts.best("precision", min_recall=0.9)),
    ]:
        assert run(CSV, *flags)["models"][0]["operating_point"]["threshold"] == point.threshold
    assert run(CSV, "--threshold", "99")["models"][0]["operating_point"]["precision"] is None
    infeasible = run(CSV, "--min-precision", "1", "--min-recall", "1")
    assert (infeasible["models"][0]["operating_point"], "no threshold" in infeasible["notes"][0]) == (None, True)
    assert "reversed" in run(CSV, "--pos-label", "0")["notes"][0]

    weighted, grouped = run(CSV, "--weight", "W"), run(CSV, "--group", "user")["models"][1]
    assert weighted["models"][1]["roc_auc"] == pytest.approx(metrics.roc_auc_score(Y, FRAME.new, sample_weight=WEIGHT))
    assert weighted["models"][1]["roc_auc_ci"] is weighted["models"][1]["paired_test"] is None
    assert "left out" in weighted["notes"][0]
    assert grouped["roc_auc_ci"]["low"] == pytest.approx(fastroc.roc_auc_ci(Y, FRAME.new, cluster=FRAME.user).low)
    assert grouped["grouped_roc_auc"]["mean"] == pytest.approx(fastroc.grouped_roc_auc(Y, FRAME.new, FRAME.user).mean)


def with_line(line, at=10):
    return "".join([*LINES[:at], line, *LINES[at:]])


# Each variant, and the flags that it needs, if any.
VARIANTS = {
    "crlf": (CSV.replace("\n", "\r\n"), []),
    "cr": (CSV.replace("\n", "\r"), []),
    "mixed line ends": (CSV.replace("\n", "\r\n", 9), ["--lenient"]),
    "byte order mark": (CSV.encode("utf-8-sig"), []),
    "latin-1": (CSV.encode("latin-1"), ["--encoding", "latin-1"]),
    "utf-16": (FRAME.to_csv(index=False, sep="\t").encode("utf-16"), ["--encoding", "utf-16"]),
    "tabs": (FRAME.to_csv(index=False, sep="\t"), []),
    "decimal commas": (FRAME.to_csv(index=False, sep=";", decimal=","), ["--decimal", ","]),
    "title": ("Weekly report\n\n" + CSV, []),
    "padded title": ("Weekly report,,,,,\n" + CSV, ["--skip", "1"]),
    "comment": (with_line("# checked\n"), ["--comment", "#"]),
    "empty rows": (with_line(",,,,,\n\n   \n,,\n") + '"","","","","",""\n\n', []),
    "header case": (CSV.replace("y,old,new", " Y ,OLD,New", 1), []),
    "true and false": (FRAME.assign(y=Y == 1).to_csv(index=False), []),
    "mixed spellings": (FRAME.assign(y=[f"{y}{'.0' * (i % 2)}" for i, y in enumerate(Y)]).to_csv(), []),
    "words": (FRAME.assign(y=np.where(Y, "it's bad", "fine")).to_csv(), ["--pos-label", "it's bad"]),
}


def figures(report):
    return report["rows"], [(each["roc_auc"], each["operating_point"]) for each in report["models"]]


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_clean_result_or_names_its_flag(run, variant):
    content, flags = VARIANTS[variant]
    if flags:
        assert flags[0] in run(content)
    assert figures(run(content, *flags)) == figures(run(CSV))


def test_formats_and_globs(run, tmp_path):
    clean = figures(run(CSV))
    assert figures(run(gzip.compress(CSV.encode()), name="p.csv.gz")) == clean
    assert figures(run(FRAME.to_parquet(), name="it's [1].parquet")) == clean
    assert figures(run(FRAME.to_parquet(), "--format", "parquet", name="bare")) == clean
    assert figures(run(FRAME.to_json(orient="records", lines=True) + "{}\n", name="p.jsonl")) == clean
    for number, part in enumerate((FRAME[:25], FRAME[25:].iloc[:, ::-1])):
        part.to_csv(tmp_path / f"part{number}.csv", index=False)
        part.to_parquet(tmp_path / f"part{number}.parquet")
    assert figures(run(None, name="part*.csv")) == figures(run(None, name="part*.parquet")) == clean


def test_values_past_the_first_rows_and_past_float64_keep_their_precision(run):
    columns = ["--label", "y", "--score", "s"]
    late = [("", 0, 0)] * 30_000 + [('"a,b"', 1, 0.25)]
    csv = "note,y,s\n" + "".join(f"{note},{y},{s}\n" for note, y, s in late)
    lines = "".join(f'{{"y": {y}, "s": {s}}}\n' for _, y, s in late)
    large = "y,s\n" + "".join(f"{y},{2**60 + y}\n" for y in (0, 0, 1))
    for content, name in ((csv, "p.csv"), (lines, "p.jsonl"), (large, "p.csv")):
        assert run(content, name=name, columns=columns)["models"][0]["roc_auc"] == 1


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (with_line("x,1,,0.5,1,u\n"), [], "'old' has no value in data row 10"),
        (with_line("x,,,,,\n"), [], "has no value in data row 10"),
        (with_line("#N/A,1,high,0.5,1,u\n"), [], "'high' in data row 10"),
        (with_line("x,1,0.5,NaN,1,u\n"), [], "'NaN' in data row 10"),
        (with_line("x,1,0.5,0.5,-2,u\n"), ["--weight", "w"], "-2 in data row 10"),
        (with_line("x,1,0,5,0.5,1,u\n"), [], "Line 11 of p.csv, 'x,1,0,5,0.5,1,u', has too many"),
        (with_line('"x,1,0.5,0.5,1,u\n'), [], "quotation mark"),
        (CSV + "Total,31,12.5,9.5,60,\n", [], "totals row"),
        (CSV + "Total,31\n", [], "Line 62"),
        (CSV + CSV, [], "repeated header"),
        (CSV, ["--decimal", ","], "pass --decimal '.'"),
        (CSV, ["--weight", "mass"], "no column 'mass'. The columns are 'name', 'y', 'old', 'new', 'w', 'user'"),
        (CSV, ["--pos-label", "yes"], "--pos-label is 'yes'"),
        (CSV, ["--min-recall", "90"], "between 0 and 1"),
        (CSV, ["--plot", "figure.gif"], ".png"),
        (CSV.replace(",w,", ",OLD,", 1), [], "more than one column"),
        (FRAME.assign(y=1).to_csv(), [], "only the class '1'"),
        (FRAME.assign(y=Y + 1).to_csv(), [], "--pos-label"),
        (LINES[0], [], "no data rows"),
        ("", [], "is empty"),
        (None, [], "No file matches"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_refusals(run, content, flags, cause):
    assert cause in run(content, *flags)


def test_damaged_files(run):
    assert "cannot be read" in run(FRAME.to_parquet()[:-9], name="p.parquet")
    assert "cannot be read" in run(gzip.compress(CSV.encode())[:-40], name="p.csv.gz")
    assert "cannot be read" in run(FRAME.to_json(orient="records", lines=True)[:-20], name="p.jsonl")


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_names_stay_text_in_queries_and_figures(run, tmp_path, suffix, start):
    names = {"old": '_a"; DROP TABLE rows; -- {}', "new": r"$\x$ $files?"}
    columns = ["--label", "y", *(f"--score={name}" for name in names.values())]
    figure = tmp_path / f"figure.{suffix}"
    report = run(FRAME.rename(columns=names).to_csv(index=False), "--plot", str(figure), columns=columns)
    assert [model["name"] for model in report["models"]] == list(names.values())
    assert figures(report) == figures(run(CSV))
    assert figure.read_bytes().startswith(start)


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_text_on_standard_output_and_progress_on_the_terminal(tmp_path):
    (tmp_path / "p.csv").write_text(CSV, encoding="utf-8")
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "fastroc", "report", tmp_path / "p.csv", *COLUMNS]
    environment = os.environ | {"TERM": "xterm", "TTY_INTERACTIVE": "1"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, text=True, env=environment) as process:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):
            while more := os.read(screen, 4096):
                shown += more
        printed = process.stdout.read()
    os.close(screen)
    assert b"Evaluating new" in shown
    assert printed.startswith("60 rows")
    assert f"{metrics.roc_auc_score(Y, OLD):.4f}  (95% CI" in printed
    assert f"p = {fastroc.delong_test(Y, FRAME.new, FRAME.old).pvalue:.4f}" in printed
