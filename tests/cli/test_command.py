"""The command: its exact text, each flag against `evaluate`, and its refusals.

The forms of input files are in test_files.py.
"""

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

from ..samples import problem

Y, OLD, WEIGHT = problem(5, 160, weighted=True)
FRAME = pd.DataFrame(
    {
        "y": Y,
        "old": (OLD + 0.5).round(6),
        "new": OLD.round() + Y * 0.25,
        "w": WEIGHT,
        "user": [f"u{row % 40}" for row in range(160)],
        "day": np.arange(160) % 3 * 5,
        "site": ["a", "b"] * 80,
    }
)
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
    """Return a function that saves a dict of files, and runs `fastroc report` on them.

    It returns the output, parsed if that is JSON. After a refusal it returns the exit status and
    the message, as one string.
    """
    monkeypatch.chdir(tmp_path)

    def command(files, *flags):
        for name, content in files.items():
            if isinstance(content, str):
                Path(name).write_bytes(content.encode())
            else:
                Path(name).write_bytes(content)
        try:
            status = main(["report", *files, *flags])
        except SystemExit as stop:
            status = stop.code

        output, errors = capfd.readouterr()
        if status != 0:
            assert output == ""
            assert len(errors.splitlines()) == 1
            return f"{status} {errors}"
        assert errors == ""
        if "--json" in flags:
            # NaN and Infinity are not JSON.
            return json.loads(output, parse_constant=pytest.fail)
        return output

    return command


def expected(name):
    return (Path(__file__).parents[1] / "data" / f"report_{name}.txt").read_text("utf-8")


def test_the_text(command):
    columns = "--label outcome --pos-label sick --score risk --score marker --by site"
    flags = "--drop-missing --method score --min-recall 0.7"
    assert command({"p.csv": SICK}, *columns.split(), *flags.split()) == expected("two_classes")


def test_the_text_for_many_classes(command):
    flags = "--label pet --score p_dog --score p_cat --score p_emu --method score"
    assert command({"p.csv": PETS}, *flags.split()) == expected("many_classes")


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
        ("--max-flagged 3", {"max_flagged": 3}),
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


def test_a_column_of_vectors_is_the_matrix_of_evaluate(command):
    rng = np.random.default_rng(0)
    labels = np.arange(240) % 12
    matrix = rng.dirichlet(np.ones(12), size=240)
    frame = pd.DataFrame({"y": labels, "p": list(matrix)})
    printed = command({"p.parquet": frame.to_parquet()}, "--label=y", "--score=p", "--json")
    returned = fastroc.evaluate(labels, matrix).to_dict()
    assert leaves(printed) == pytest.approx(leaves(returned))


def leaves(value, path=""):
    """Flatten a report into a dict from paths to single values, which `approx` can compare."""
    if isinstance(value, dict):
        children = value.items()
    elif isinstance(value, list):
        children = enumerate(value)
    else:
        return {path: value}

    flat = {}
    for key, child in children:
        # The command's notes name flags in place of arguments.
        if key != "notes":
            flat |= leaves(child, f"{path}/{key}")
    return flat


def test_the_released_keys(command):
    report = command(FILE, *MODELS, "--group", "user", "--json")
    model = report["models"][1]
    assert set(report) >= {
        "rows",
        "positives",
        "prevalence",
        "pos_label",
        "weighted",
        "threshold_rule",
        "notes",
    }
    assert set(model) >= {"name", "roc_auc", "average_precision", "ks", "break_even"}
    assert list(model["roc_auc_ci"]) == ["low", "high", "confidence"]
    assert list(model["paired_test"]) == [
        "against",
        "difference",
        "low",
        "high",
        "statistic",
        "pvalue",
    ]
    assert list(model["grouped_roc_auc"]) == ["mean", "groups", "skipped"]
    assert set(model["operating_point"]) >= {
        "threshold",
        "tp",
        "fp",
        "fn",
        "tn",
        "precision",
        "recall",
        "f1",
    }
    assert report["pos_label"] == "1"
    assert report["threshold_rule"] == "best F1"
    assert report["dropped"] == 0


def notes_of(report):
    return " ".join(report["notes"])


def test_the_note_on_direction_advises_a_flag_that_works(command):
    flags = [*MODELS, "--pos-label=0", "--json"]
    assert "pass --lower-is-positive." in notes_of(command(FILE, *flags))
    assert "below 0.5" not in notes_of(command(FILE, *flags, "--lower-is-positive"))


def test_the_note_on_small_samples_advises_a_flag_that_works(command):
    small = {"p.csv": FRAME[:30].to_csv()}
    assert "Leave --method out" in notes_of(command(small, *MODELS, "--json", "--method=delong"))
    assert "narrow" not in notes_of(command(small, *MODELS, "--json"))


@pytest.mark.parametrize(("flag", "area"), [("--from-logits", 1), ("--no-from-logits", 0.625)])
def test_the_refusal_of_logits_advises_flags_that_work(command, flag, area):
    logits = {"p.csv": "y,a,b,c\na,9,8,7\nb,1,2,0\nc,4,4,5\na,1,0,0\n"}
    flags = ["--label=y", "--score=a", "--score=b", "--score=c", "--json"]
    complaint = command(logits, *flags)
    assert complaint.startswith("1 fastroc:")
    assert flag in complaint

    report = command(logits, *flags, flag)
    assert "logits" not in notes_of(report)
    assert report["models"][0]["roc_auc"] == area


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--label old", "2 fastroc: --label can be given only once"),
        ("--weight w --weight w", "2 fastroc: --weight can be given only once"),
        ("--confidence 0.95 --confidence 0.9", "2 fastroc: --confidence can be given only once"),
        ("--score OLD", "1 fastroc: p.csv: There is no column 'OLD'."),
        ("--score old", "2 fastroc: --score names the same column twice"),
        ("--min-recall 90", "2 fastroc: argument --min-recall: 90 is not between 0 and 1"),
        ("--confidence 1", "2 fastroc: argument --confidence: 1 is not between 0 and 1"),
        ("--threshold nan", "2 fastroc: argument --threshold: invalid number"),
        ("--max-flagged -1", "2 fastroc: argument --max-flagged: -1 is negative"),
        ("--threshold 1 --max-flagged 0", "2 fastroc: --threshold cannot be combined"),
        ("--threshold 1 --best f1", "2 fastroc: --threshold cannot be combined"),
        ("--floor-confidence 0.9", "2 fastroc: --floor-confidence needs a floor"),
        ("--class 1", "1 fastroc: --class must be given once for each --score"),
        ("--plot figure.gif", "2 fastroc: argument --plot: figure.gif must end in .png"),
        ("--html p.csv", "2 fastroc: argument --html: p.csv must end in .html"),
        ("--html nowhere/p.html", "2 fastroc: argument --html: the folder nowhere does not exist"),
        (
            "--encoding hex",
            "2 fastroc: argument --encoding: hex is not one of Python's text encodings",
        ),
        (
            "--from-logits",
            "1 fastroc: --from-logits needs a score for each class",
        ),
        ("--weight y", "1 fastroc: --weight is zero for every row of one class"),
        ("--weight mass", "1 fastroc: p.csv: There is no column 'mass'."),
    ],
)
def test_complaints(command, flags, complaint):
    assert command(FILE, *MODELS, *flags.split()).startswith(complaint)


def test_one_class_of_a_vector_of_logits(command):
    logits = {"p.csv": "y,p\n0,[9 1]\n1,[-4 0]\n0,[8 2]\n1,[-3 -1]\n"}
    flags = ["--label=y", "--score=p", "--pos-label=1", "--json"]
    assert command(logits, *flags, "--from-logits")["models"][0]["roc_auc"] == 1
    assert command(logits, *flags, "--no-from-logits")["models"][0]["roc_auc"] == 0


@pytest.mark.parametrize("pos_label", [[], ["--pos-label=1"]])
@pytest.mark.parametrize(
    ("vectors", "flags", "cause"),
    [
        ([[0.9, 0.3], [0.1, 0.4]], [], "do not add up to 1"),
        ([[0.75, 0.25], [0.25, 0.75]], ["--from-logits"], "holds probabilities"),
        ([[-90, -50], [-10, 50]], ["--from-logits"], "rounds to 1"),
    ],
)
def test_refusals_of_vectors_speak_of_flags(command, pos_label, vectors, flags, cause):
    file = {"p.csv": pd.DataFrame({"y": [0, 1] * 2, "p": vectors * 2}).to_csv()}
    common = ["--label=y", "--score=p", "--json", *pos_label]
    complaint = command(file, *common, *flags)
    for words in cause, "--score", "--no-from-logits":
        assert words in complaint
    assert "from_logits" not in complaint
    assert "batch" not in complaint

    if cause == "rounds to 1":
        log_odds = [[first - second, second - first] for first, second in vectors]
        file = {"p.csv": pd.DataFrame({"y": [0, 1] * 2, "p": log_odds * 2}).to_csv()}
    assert command(file, *common, "--no-from-logits")["models"][0]["roc_auc"] == 1


def test_names_stay_text(command, tmp_path):
    names = {"old": "_a\"'; DROP TABLE rows; -- {}", "new": "$\\x$ <img src=x> \x1b[2J"}
    columns = ["--label", "y", *(f"--score={name}" for name in names.values())]
    frame = FRAME.rename(columns=names)
    for file in {"p.csv": frame.to_csv()}, {"p.jsonl": frame.to_json(orient="records", lines=True)}:
        models = command(file, *columns, "--json")["models"]
        assert [model["name"] for model in models] == list(names.values())
    assert "\x1b" not in command(file, *columns, "--html", "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert page.count("<img") == 1
    assert "&lt;img src=x&gt;" in page


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_the_figure_is_written(command, tmp_path, suffix, start):
    command(FILE, "--label=y", "--score=old", f"--plot=figure.{suffix}")
    assert (tmp_path / f"figure.{suffix}").read_bytes().startswith(start)


def test_warmup_needs_no_extra_and_a_report_names_it(monkeypatch, capsys):
    calls = []
    monkeypatch.setattr(cli, "warmup", lambda: calls.append("warmup"))
    # Forget the modules that lead to DuckDB, and make the packages of the extra fail to import.
    for name in "reporting", "predictions", "database":
        monkeypatch.delitem(sys.modules, f"fastroc.cli.{name}", raising=False)
        monkeypatch.delattr(cli, name, raising=False)
    for name in "duckdb", "rich", "chardet", "python_calamine":
        monkeypatch.setitem(sys.modules, name, None)
    assert main(["warmup"]) == 0
    assert calls == ["warmup"]
    assert main(["report", "p.csv", *MODELS]) == 1
    assert (
        capsys.readouterr().err
        == 'fastroc: The command needs duckdb. In a clone, run: pip install ".[cli]"\n'
    )


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_json_on_standard_output_and_progress_on_the_terminal(tmp_path):
    (tmp_path / "p.csv").write_text(FILE["p.csv"], encoding="utf-8")
    screen, terminal = os.openpty()
    arguments = [sys.executable, "-m", "fastroc", "report", tmp_path / "p.csv", *MODELS, "--json"]
    environment = os.environ | {"TERM": "xterm", "TTY_INTERACTIVE": "1"}
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=terminal, text=True, env=environment
    ) as process:
        os.close(terminal)
        shown = b""
        # Once the process has gone, reading raises on Linux, and gives nothing on macOS.
        with contextlib.suppress(OSError):
            for part in iter(lambda: os.read(screen, 4096), b""):
                shown += part
        printed = process.stdout.read()
    os.close(screen)
    assert b"Evaluating" in shown
    assert json.loads(printed)["rows"] == 160
