"""What holds for every entry point, whatever it computes."""

import importlib
import importlib.util
import inspect
import pkgutil
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastroc
import fastroc.integrations

from . import reference
from .containers import FOR_ANY_SHAPE, FOR_COLUMNS, FOR_TEXT
from .entry_points import ENTRY_POINTS, ROWS, Entry

INSTALLED = [entry for entry in ENTRY_POINTS if entry.is_installed]
THRESHOLDS = ".thresholds", ".threshold"
HAS_TORCH = bool(importlib.util.find_spec("torch"))
# These rows are few.
pytestmark = [
    pytest.mark.filterwarnings("ignore:.*too narrow"),
    pytest.mark.usefixtures("dask_without_threads"),
]


def law(name, applies=lambda entry: True):
    """Run a test on each entry point that has the law."""
    chosen = [entry for entry in INSTALLED if name not in entry.exempt and applies(entry)]
    return pytest.mark.parametrize("entry", chosen, ids=str)


def has_weights(entry):
    return "weights" not in entry.exempt and entry.takes("sample_weight")


def cases(entry):
    """The entry's columns without weights, and with them."""
    return [
        entry.columns(weighted=weighted) for weighted in (False, True)[: 1 + has_weights(entry)]
    ]


def assert_same(found, expected, tolerance=1e-13, note=""):
    assert expected
    assert found.keys() == expected.keys()
    for path, values in expected.items():
        assert found[path].shape == values.shape, f"{path} {note}"
        assert np.allclose(found[path], values, tolerance, tolerance, equal_nan=True), (
            f"{path} {note}"
        )


def differ(first, second):
    return any(
        not np.array_equal(values, second.get(path), equal_nan=True)
        for path, values in first.items()
    )


def held(entry, law, result):
    """The part of a result that a law speaks of."""
    loose = (
        ("low", "high", "standard_error", "statistic", "pvalue")
        if law in entry.estimate_only
        else ()
    )
    return {path: values for path, values in result.items() if not path.endswith(loose)}


def public_names_that_take_rows():
    integrations = [each.name for each in pkgutil.iter_modules(fastroc.integrations.__path__)]
    modules = [
        f"integrations.{name}."
        for name in integrations
        if name[0] != "_" and importlib.util.find_spec(name)
    ]
    for prefix in ["", "plot.", *modules]:
        module = importlib.import_module(f"fastroc.{prefix}".rstrip("."))
        for name in module.__all__:
            value = getattr(module, name)
            if getattr(value, "__module__", "").startswith("torchmetrics"):
                continue  # It is handed on as it is.
            if hasattr(value, "_figure_name") and name not in ("AUROC", "AveragePrecision"):
                continue  # It counts its rows as those two do.
            methods = [
                each for key, each in inspect.getmembers(value, inspect.isfunction) if key[0] != "_"
            ]
            functions = methods if inspect.isclass(value) else [value] * inspect.isfunction(value)
            arguments = {
                argument for each in functions for argument in inspect.signature(each).parameters
            }
            if arguments & {"y_true", "y_score", "y_pred", "score", "target", "sample_weight"}:
                yield prefix + name


def test_the_table_has_every_public_name_that_takes_rows():
    found = set(public_names_that_take_rows())
    assert {"roc_curve", "Accumulator", "integrations.dask.roc_auc_score"} <= found
    missing = sorted(found - {entry.name for entry in ENTRY_POINTS})
    assert not missing, f"Add to tests/entry_points.py: {missing}"


@law("order")
def test_the_order_of_rows_does_not_matter(entry):
    for columns in cases(entry):
        order = np.random.default_rng(0).permutation(ROWS)
        shuffled = entry({name: column[order] for name, column in columns.items()})
        assert_same(held(entry, "order", shuffled), held(entry, "order", entry(columns)))


@law("monotone", lambda entry: "decisions" not in entry.kind)
def test_a_monotone_change_of_scores_moves_only_thresholds(entry):
    # Changed scores of exclusive classes no longer add up to 1.
    options = (
        {"from_logits": False} if entry.takes("from_logits") and entry.kind == "multiclass" else {}
    )
    # The second leaves neighbours a few bits apart, which any cast or tolerance would tie.
    for change in (lambda score: 1e3 * score**3 - 200, lambda score: 0.5 + score * 2.0**-46):
        for columns in cases(entry):
            changed = {
                name: change(column)
                for name, column in columns.items()
                if name in ("score", "rival")
            }
            expected = {
                path: change(each) if path.endswith(THRESHOLDS) else each
                for path, each in entry(columns).items()
            }
            assert_same(entry(columns | changed, **options), expected)


@law("mirror", lambda entry: entry.kind == "binary" and "roc_auc" in entry.name)
def test_auc_is_the_same_with_the_classes_and_the_direction_both_swapped(entry):
    for columns in cases(entry):
        assert_same(
            entry(columns | {"y": 1 - columns["y"], "score": -columns["score"]}), entry(columns)
        )


@law("repeats", has_weights)
def test_whole_weights_are_repeated_rows(entry):
    columns = entry.columns(weighted=True)
    repeated = entry(
        {name: column.repeat(columns["weight"], axis=0) for name, column in entry.columns().items()}
    )
    assert_same(held(entry, "repeats", entry(columns)), held(entry, "repeats", repeated))


def is_sum_of_weights(path):
    """Whether a field is a count. Any other is a rate, a limit or a threshold."""
    if "confusion_matrix" in path:
        return not path.endswith(THRESHOLDS)
    return path.endswith((".tp", ".fp", ".positives", ".rows", ".support"))


@law("scale", has_weights)
def test_scaled_weights_scale_counts_and_leave_rates(entry):
    columns = entry.columns(weighted=True)
    for scale in (2.0**-900, 2.0**900):
        found = entry(columns | {"weight": columns["weight"] * scale})
        for path, values in entry(columns).items():
            expected = values * scale if is_sum_of_weights(path) else values
            assert np.allclose(found[path], expected, 1e-12, 0, equal_nan=True), path


@law("padding", lambda entry: entry.takes("ignore_label"))
@pytest.mark.parametrize("padding", [-100, 255, np.nan])
def test_ignored_rows_are_dropped_whatever_they_hold(entry, padding):
    for columns in cases(entry):
        padded = {
            name: np.insert(each.astype(float), [0, 9, 9], np.nan, axis=0)
            for name, each in columns.items()
        }
        padded["y"] = np.insert(columns["y"].astype(type(padding)), [0, 9, 9], padding, axis=0)
        if "group" in columns:
            # An ignored row still needs a key, but that key makes no group.
            padded["group"] = np.insert(columns["group"], [0, 9, 9], 999)
        assert_same(entry(padded, ignore_label=padding), entry(columns))


def renamed(entry, columns, names):
    chosen = ("y", "score") if "decisions" in entry.kind else ("y",)
    return columns | {name: np.array(names)[columns[name]] for name in chosen}


def naming(entry, positive):
    return {"pos_label": positive} if entry.takes("pos_label") and "binary" in entry.kind else {}


@law("renaming", lambda entry: "multilabel" not in entry.kind)
def test_labels_can_have_any_names(entry):
    namings = [[-2, -1, 2], [2.0, 7.0, 300.0], ["ant", "bee", "cow"]]
    if "binary" in entry.kind:
        namings += [[-1, 1], [False, True]]
    if naming(entry, 1):
        namings += [
            [1, 0],
            ["spam", "ham"],
        ]  # The positive label sorts first, so a guess would be wrong.
    for columns in cases(entry):
        expected = entry(columns)
        for names in namings:
            assert_same(
                entry(renamed(entry, columns, names), **naming(entry, names[1])),
                expected,
                note=names,
            )


@law("renaming", lambda entry: "group" in entry.more)
def test_groups_can_have_any_names(entry):
    columns = entry.columns()
    expected = {
        path: values for path, values in entry(columns).items() if not path.endswith("groups")
    }
    days = np.datetime64("2024-02-27") + np.arange(4)
    for names in ([-5, 0, 7, 2**62], ["a", "ab", "b", "é"], [0.5, 1.5, 2.5, 3.5], days):
        found = entry(columns | {"group": np.array(names)[columns["group"]]})
        assert_same({path: found[path] for path in expected}, expected, note=names)


@law("containers")
def test_every_container_gives_the_same(entry):
    columns = cases(entry)[-1]
    expected, containers = entry(columns), FOR_ANY_SHAPE | FOR_COLUMNS
    if HAS_TORCH:
        import torch

        containers["tensor"] = torch.tensor
        containers["bfloat16 with grad"] = lambda v: torch.tensor(
            v, dtype=torch.bfloat16, requires_grad=True
        )
    for name, make in [
        (name, make) for name, make in containers.items() if name not in entry.exempt
    ]:
        given = {
            key: each if each.ndim > 1 and name in FOR_COLUMNS else make(each)
            for key, each in columns.items()
        }
        assert_same(entry(given), expected, note=name)


@law("containers", lambda entry: "multilabel" not in entry.kind and "renaming" not in entry.exempt)
def test_every_container_of_text_gives_the_same(entry):
    columns = entry.columns()
    text = renamed(entry, columns, ["ant", "bee", "cow"])
    if "group" in columns:
        text["group"] = columns["group"].astype(str)
    expected = entry(text, **naming(entry, "bee"))
    for name, make in FOR_TEXT.items():
        given = {key: make(each) if each.dtype.kind == "U" else each for key, each in text.items()}
        assert_same(entry(given, **naming(entry, "bee")), expected, note=name)


@law("unmodified")
def test_inputs_are_left_as_they_were(entry):
    for columns in cases(entry):
        if "weight" in columns:
            columns["weight"] = (
                columns["weight"] / 2
            )  # Floats need no conversion, so no copy shields them.
        given = {name: column.copy() for name, column in columns.items()}
        entry(given)
        for name, column in given.items():
            np.testing.assert_array_equal(column, columns[name], strict=True)
            assert column.flags.writeable


@law("engines")
def test_both_engines_agree(entry):
    for columns in cases(entry):
        if weighted := "weight" in columns:
            columns["weight"] = columns["weight"] / 7
        with reference.without_the_sorting_kernels():
            expected = entry(columns)
        assert_same(entry(columns), expected, tolerance=1e-14 * weighted)


@law("arguments")
def test_no_column_is_ignored(entry):
    columns = cases(entry)[-1]
    for name, column in columns.items():
        assert differ(entry(columns), entry(columns | {name: np.roll(column, 7, axis=0)})), name


@pytest.mark.parametrize(
    ("option", "value"), [("confidence", 0.5), ("max_fpr", 0.3), ("drop_intermediate", None)]
)
def test_no_shared_option_is_ignored(option, value):
    takers = [entry for entry in INSTALLED if entry.takes(option) and entry.kind != "multiclass"]
    assert takers
    for entry in takers:
        default = inspect.signature(entry.function).parameters[option].default
        assert differ(
            entry(entry.columns()), entry(entry.columns(), **{option: value or not default})
        ), str(entry)


def holding(value, container=np.array):
    """Put a value in row 2."""

    def spoil(column):
        spoiled = column.astype(object)
        spoiled[(2, 0)[: column.ndim]] = value
        return container(spoiled.tolist()) if column.ndim == 1 else np.array(spoiled.tolist())

    return spoil


def masked(column):
    return np.ma.array(column, mask=np.isnan(holding(np.nan)(column)))


AT_2 = r"at (row 2|position \(2, 0\))"
FAULTS = {
    "NaN": (holding(np.nan), f"holds NaN {AT_2}"),
    "infinity": (holding(-np.inf), f"holds -inf {AT_2}"),
    "None": (holding(None), f"holds (None|a missing value) {AT_2}"),
    "masked": (masked, f"{AT_2}.* masked"),
    "pandas null": (holding(None, lambda values: pd.Series(values, dtype="Float64")), AT_2),
    "polars null": (holding(None, pl.Series), AT_2),
    "arrow null": (holding(None, lambda values: pa.array(values).dictionary_encode()), AT_2),
    "complex": (lambda column: column.astype(complex), "has dtype complex"),
    "a row short": (lambda column: column[1:], f"{ROWS - 1}"),
}
NOT_NUMBERS = {"text": (lambda column: column.astype(str), "must hold numbers")}
FAULTS_OF = {
    "y": FAULTS | {"a fraction": (holding(0.5), f"holds 0.5 {AT_2}")},
    "score": FAULTS | NOT_NUMBERS,
    "rival": FAULTS | NOT_NUMBERS,
    "group": FAULTS,
    "weight": FAULTS
    | NOT_NUMBERS
    | {
        "negative": (holding(-1), f"holds -1.0 {AT_2}"),
        "too heavy": (lambda column: column * 1e300, "than 1e300"),
    },
}
# The entry point whose words all others of its kind must use.
MODELS = {"binary": Entry("bootstrap_ci", more={"rival": "baseline", "group": "cluster"})}
MODELS |= {kind: Entry("class_counts", kind) for kind in ("multiclass", "multilabel")}
MODELS |= {
    entry.kind: entry for entry in ENTRY_POINTS if entry.name in ("accuracy_score", "dcg_score")
}


def refusal(entry, column, spoil):
    """The error for one spoiled column, with the arguments' names made uniform."""
    columns = entry.columns(weighted=column == "weight")
    with pytest.raises(ValueError) as caught:  # noqa: PT011
        entry(columns | {column: spoil(columns[column])})
    message = str(caught.value)
    for name, argument in entry.arguments.items():
        message = re.sub(rf"\b{argument}\b(?= (holds|has|must|adds|is|\())", f"<{name}>", message)
    return message


@law("validation")
def test_bad_input_gets_the_same_message_everywhere(entry):
    differences = []
    for column in cases(entry)[-1]:
        is_label = column == "score" and "decisions" in entry.kind
        for fault, (spoil, pattern) in FAULTS_OF["y" if is_label else column].items():
            if "containers" in entry.exempt and fault not in (
                "NaN",
                "infinity",
                "negative",
                "a fraction",
            ):
                continue
            if fault == "a fraction" and "grades" in entry.kind:
                continue
            message, model = (
                refusal(entry, column, spoil),
                refusal(MODELS[entry.kind], column, spoil),
            )
            alike = model in message or fault == "a row short"  # Batches have shapes, not lengths.
            if not (alike and f"<{column}>" in message and re.search(pattern, message)):
                differences.append(f"{fault} in {column}: {message!r}, against {model!r}")
    assert not differences, "\n".join(differences)
