"""Text in NumPy's arrays and in lists is read by codes."""

import numpy as np
import pytest
from sklearn import metrics

import fastroc
from fastroc._inputs.coded import coded_text

NAMES = [
    ["no", "yes"],
    ["", " ", "a", "a ", "aa", "é", "猫", "a\0b"],
    # The hash of these is the same.
    ["Aa", "BB", "AaAa", "BBBB", "AaBB"],
    [f"class {number}" for number in range(256)],
    [f"class {number}" for number in range(257)],
]
LAYOUTS = {
    "plain": lambda text: text,
    "strided": lambda text: text.repeat(2)[::2],
    "swapped": lambda text: text.astype(text.dtype.newbyteorder()),
    "list": lambda text: text.tolist(),
    "wide": lambda text: text.astype("U41"),
}


def drawn(names, seed):
    return np.random.default_rng(seed).permutation(np.resize(names, 3000))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("names", NAMES, ids=lambda names: str(len(names)))
def test_against_scikit_learn(names, layout):
    y, predicted = drawn(names, 0), drawn(names, 1)
    ours = LAYOUTS[layout](y), LAYOUTS[layout](predicted)
    assert np.array_equal(fastroc.confusion_matrix(*ours), metrics.confusion_matrix(y, predicted))
    assert fastroc.accuracy_score(*ours) == metrics.accuracy_score(y, predicted)
    assert fastroc.accuracy_score(ours[0], predicted.tolist()) == np.mean(y == predicted)
    assert fastroc.classification_report(*ours) == metrics.classification_report(y, predicted)


@pytest.mark.parametrize("names", NAMES[:-1], ids=lambda names: str(len(names)))
def test_each_distinct_text_has_one_code(names):
    text = drawn(names, 0)
    coded = coded_text(text)
    assert sorted(coded.values.tolist()) == sorted(names)
    assert np.array_equal(np.asarray(coded), text)


def test_a_stray_label_in_the_last_row_is_found():
    y = np.r_[drawn(["no", "yes"], 0), ["Yes"]]
    with pytest.raises(ValueError, match="Yes"):
        fastroc.f1_score(y, y, pos_label="yes")


@pytest.mark.parametrize("stray", [None, float("nan"), 1, b"no", ["no"]])
def test_a_stray_value_in_a_long_list_is_refused_as_in_a_short_one(stray):
    errors = []
    for n_rows in (10, 3000):
        y = ["no", "yes", "no", stray, *["yes"] * n_rows]
        with pytest.raises((TypeError, ValueError)) as error:
            fastroc.accuracy_score(y, ["no"] * len(y))
        errors.append(str(error.value).partition(" of ")[0])
    assert errors[0] == errors[1]
