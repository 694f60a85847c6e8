"""The command: its exact text, each flag against `evaluate`, and its complaints. test_reader.py has the files."""

import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastroc
from fastroc import cli
from fastroc.cli import main

from .samples import problem

Y, OLD, WEIGHT = problem(5, 160, weighted=True)
FRAME = pd.DataFrame({"y": Y, "old": (OLD + 0.5).round(6), "new": OLD.round() + Y * 0.25, "w": WEIGHT})
FRAME = FRAME.assign(user=[f"u{row % 40}" for row in range(160)], day=np.arange(160) % 3 * 5, site=list("ab") * 80)
FILE = {"p.csv": FRAME.to_csv(index=False)}
MODELS = ["--label", "y", "--score", "old", "--score", "new"]

SICK = """\
site,outcome,risk,marker
north,sick,0.9,7
north,sick,0.8,3
north,well,0.7,2
north,well,0.2,4
south,sick,0.6,6
south,well,0.55,1
south,sick,0.3,5
south,well,0.25,2
south,well,0.1,1
south,well,0.65,NA
south,well,0.65,3
"""
PETS = """\
pet,p_dog,p_cat,p_emu
cat,0.2,0.7,0.1
cat,0.5,0.3,0.2
cat,0.6,0.3,0.1
dog,0.8,0.1,0.1
dog,0.4,0.35,0.25
emu,0.1,0.5,0.4
emu,0.1,0.1,0.8
"""


@pytest.fixture
def command(tmp_path, capfd, monkeypatch):
    """Save `files`, and run `fastroc report` on them. Returns its output, or its status and its complaint."""
    monkeypatch.chdir(tmp_path)

    def command(files, *flags):
        for name, content in files.items():
            if content is not None:
                (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
                (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        try:
            status = main(["report", *files, *flags])
        except SystemExit as stop:
            status = stop.code
        out, err = capfd.readouterr()
        assert (out, len(err.splitlines())) == ("", 1) if status else err == ""
        if status:
            return f"{status} {err}"
        return json.loads(out, parse_constant=pytest.fail) if "--json" in flags else out

    return command


def expected(name):
    return (Path(__file__).parent / "data" / f"report_{name}.txt").read_text("utf-8")


def test_the_text(command):
    flags = "--label outcome --pos-label sick --score risk --score marker --by site --drop-missing --method score"
    assert command({"p.csv": SICK}, *flags.split(), "--min-recall", "0.7") == expected("two_classes")


def test_the_text_for_many_classes(command):
    assert command(
        {"p.csv": PETS}, "--label=pet", "--score=p_dog", "--score=p_cat", "--score=p_emu", "--method=score"
    ) == expected("many_classes")


@pytest.mark.parametrize(
    ("flags", "arguments"),
    [
        ("", {}),
        ("--pos-label 0", {"pos_label": 0}),
        ("--weight W", {"sample_weight": FRAME.w}),
        ("--group user", {"cluster": FRAME.user}),
        ("--group user --group day", {"cluster": FRAME[["user", "day"]]}),
        ("--by day", {"by": FRAME.day}),
        ("--by site --by day", {"by": FRAME[["site", "day"]]}),
        ("--lower-is-positive", {"lower_is_positive": True}),
        ("--threshold -0.25", {"threshold": -0.25}),
        ("--best youden", {"best": "youden"}),
        ("--min-precision 0.8", {"min_precision": 0.8}),
        ("--min-recall 0.9", {"min_recall": 0.9}),
        ("--min-specificity 0.9", {"min_specificity": 0.9}),
        ("--min-recall 0.8 --floor-confidence 0.9", {"min_recall": 0.8, "floor_confidence": 0.9}),
        ("--confidence 0.8", {"confidence": 0.8}),
        ("--method score", {"method": "score"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_flag_is_an_argument_of_evaluate(command, flags, arguments):
    printed = command({"p.parquet": FRAME.to_parquet()}, *MODELS, *flags.split(), "--json")
    returned = fastroc.evaluate(Y, FRAME[["old", "new"]], **arguments).to_dict()
    assert leaves(printed) == pytest.approx(leaves(returned))


def leaves(value, path=""):
    """Notes are left out, since they name flags in place of arguments."""
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {
        where: leaf for key, each in items if key != "notes" for where, leaf in leaves(each, f"{path}/{key}").items()
    }


def test_the_released_keys(command):
    report = command(FILE, *MODELS, "--group", "user", "--json")
    model = report["models"][1]
    assert set(report) >= {"rows", "positives", "prevalence", "pos_label", "weighted", "threshold_rule", "notes"}
    assert set(model) >= {"name", "roc_auc", "average_precision", "ks", "break_even"}
    assert list(model["roc_auc_ci"]) == ["low", "high", "confidence"]
    assert list(model["paired_test"]) == ["against", "difference", "low", "high", "statistic", "pvalue"]
    assert list(model["grouped_roc_auc"]) == ["mean", "groups", "skipped"]
    assert set(model["operating_point"]) >= {"threshold", "tp", "fp", "fn", "tn", "precision", "recall", "f1"}
    assert (report["pos_label"], report["threshold_rule"], report["dropped"]) == ("1", "best F1", 0)


def test_notes_advise_flags_that_work(command):
    def notes(*flags):
        return " ".join(command(*flags, "--json")["notes"])

    assert "pass --lower-is-positive." in notes(FILE, *MODELS, "--pos-label=0")
    assert "below 0.5" not in notes(FILE, *MODELS, "--pos-label=0", "--lower-is-positive")
    small = {"p.csv": FRAME[:30].to_csv()}, *MODELS
    assert "Use --method score." in notes(*small)
    assert "narrow" not in notes(*small, "--method=score")
    logits = (
        {"p.csv": "y,a,b,c\na,9,8,7\nb,1,2,0\nc,4,4,5\na,1,0,0\n"},
        "--label=y",
        "--score=a",
        "--score=b",
        "--score=c",
    )
    assert "Pass --from-logits to apply a softmax, or --no-from-logits if" in notes(*logits)
    for flag, area in ("--from-logits", 1), ("--no-from-logits", 0.625):
        assert "logits" not in notes(*logits, flag)
        assert command(*logits, flag, "--json")["models"][0]["roc_auc"] == area


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--label old", "2 fastroc: --label can be given only once"),
        ("--weight w --weight w", "2 fastroc: --weight can be given only once"),
        ("--confidence 0.95 --confidence 0.9", "2 fastroc: --confidence can be given only once"),
        ("--score OLD", "2 fastroc: --score names the same column twice"),
        ("--min-recall 90", "2 fastroc: argument --min-recall: 90 is not between 0 and 1"),
        ("--confidence 1", "2 fastroc: argument --confidence: 1 is not between 0 and 1"),
        ("--threshold nan", "2 fastroc: argument --threshold: invalid number"),
        ("--threshold 1 --best f1", "2 fastroc: --threshold cannot be combined"),
        ("--floor-confidence 0.9", "2 fastroc: --floor-confidence needs a floor"),
        ("--class 1", "2 fastroc: --class must be given once for each --score"),
        ("--plot figure.gif", "2 fastroc: argument --plot: figure.gif must end in .png"),
        ("--html p.csv", "2 fastroc: argument --html: p.csv must end in .html"),
        ("--html nowhere/p.html", "2 fastroc: argument --html: the folder nowhere does not exist"),
        ("--encoding hex", "2 fastroc: argument --encoding: hex is not one of Python's text codecs"),
        ("--from-logits", "1 fastroc: --lower-is-positive is for two classes, and --from-logits for"),
        ("--weight y", "1 fastroc: --weight is zero for every row of one class"),
        ("--weight mass", "1 fastroc: p.csv: There is no column 'mass'."),
    ],
)
def test_complaints(command, flags, complaint):
    assert command(FILE, *MODELS, *flags.split()).startswith(complaint)


def test_names_stay_text(command, tmp_path):
    names = {"old": "_a\"'; DROP TABLE rows; -- {}", "new": "$\\x$ <img src=x> \x1b[2J"}
    columns = ["--label", "y", *(f"--score={name}" for name in names.values())]
    frame = FRAME.rename(columns=names)
    for file in {"p.csv": frame.to_csv()}, {"p.jsonl": frame.to_json(orient="records", lines=True)}:
        assert [model["name"] for model in command(file, *columns, "--json")["models"]] == list(names.values())
    assert "\x1b" not in command(file, *columns, "--html", "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert (page.count("<img"), "&lt;img src=x&gt;" in page) == (1, True)


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_the_figure_is_written(command, tmp_path, suffix, start):
    command(FILE, "--label=y", "--score=old", f"--plot=figure.{suffix}")
    assert (tmp_path / f"figure.{suffix}").read_bytes().startswith(start)


def test_warmup_needs_no_extra_and_a_report_names_it(monkeypatch, capsys):
    calls = []
    monkeypatch.setattr(cli, "warmup", lambda **arguments: calls.append(arguments))
    for name in "reporting", "predictions":
        monkeypatch.delitem(sys.modules, f"fastroc.cli.{name}", raising=False)
        monkeypatch.delattr(cli, name, raising=False)
    for name in "duckdb", "rich", "charset_normalizer", "python_calamine":
        monkeypatch.setitem(sys.modules, name, None)
    assert (main(["warmup"]), calls) == (0, [{"everything": True}])
    assert main(["report", "p.csv", *MODELS]) == 1
    assert capsys.readouterr().err == 'fastroc: The command needs duckdb. In a clone, run: pip install ".[cli]"\n'


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_json_on_standard_output_and_progress_on_the_terminal(tmp_path):
    (tmp_path / "p.csv").write_text(FILE["p.csv"], encoding="utf-8")
    screen, terminal = os.openpty()
    arguments = [sys.executable, "-m", "fastroc", "report", tmp_path / "p.csv", *MODELS, "--json"]
    environment = os.environ | {"TERM": "xterm", "TTY_INTERACTIVE": "1"}
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=terminal, text=True, env=environment) as process:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):
            while more := os.read(screen, 4096):
                shown += more
        printed = process.stdout.read()
    os.close(screen)
    assert b"Evaluating" in shown
    assert json.loads(printed)["rows"] == 160
