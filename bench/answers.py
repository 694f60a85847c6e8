"""Check answers: compare two of them, and compute the right ones with NumPy alone."""

import math

import numpy as np

# Sums of millions of float64 terms that are added in different orders agree to within this.
TOLERANCE = 1e-9


def largest_difference(answer, expected):
    """Give the largest absolute difference between two answers, or inf if they are unalike.

    An answer is text, a number, an array, or a tuple or dict of answers. A dict is compared on
    the keys of `expected`, since a peer may compute only some of fastroc's figures.
    """
    if isinstance(expected, str):
        return 0.0 if answer == expected else math.inf
    if isinstance(expected, dict):
        return max(largest_difference(answer[key], expected[key]) for key in expected)
    if isinstance(expected, tuple):
        if len(answer) != len(expected):
            return math.inf
        return max(map(largest_difference, answer, expected))

    answer = np.asarray(answer, np.float64)
    expected = np.asarray(expected, np.float64)
    if answer.shape != expected.shape:
        return math.inf
    # Equal infinities match, as a ROC curve's first threshold is one. A nan never matches.
    differs = answer != expected
    differences = np.abs(answer[differs] - expected[differs])
    if np.isnan(differences).any():
        return math.inf
    return float(differences.max(initial=0))


def assert_close(answer, expected, tolerance=TOLERANCE):
    """Raise AssertionError unless two answers differ by at most `tolerance`."""
    difference = largest_difference(answer, expected)
    if difference > tolerance:
        raise AssertionError(
            f"The answer is off by {difference:.3g}, and may be off by {tolerance:.3g}.\n"
            f"found: {answer}\nexpected: {expected}"
        )


def numpy_auc(sample):
    """Give the unweighted ROC AUC: sort each class, and search for one in the other."""
    positives = np.sort(sample.score[sample.y == 1])
    negatives = np.sort(sample.score[sample.y == 0])
    below = negatives.searchsorted(positives, "left").sum()
    below_or_tied = negatives.searchsorted(positives, "right").sum()
    return (below + below_or_tied) / (2 * len(positives) * len(negatives))


def numpy_areas(sample):
    """Give the ROC AUC and the average precision, with the sample's weights if it has any."""
    order = np.argsort(sample.score)[::-1]
    score = sample.score[order]
    y = sample.y[order]
    weight = 1.0 if sample.weight is None else sample.weight[order]

    # Total each class at each distinct score, from the highest down.
    starts = np.flatnonzero(np.append(True, score[1:] != score[:-1]))
    positives = np.add.reduceat(y * weight, starts)
    negatives = np.add.reduceat((1 - y) * weight, starts)
    tp = positives.cumsum()
    fp = negatives.cumsum()

    auc = negatives @ (tp - positives / 2) / (tp[-1] * fp[-1])
    average_precision = positives @ (tp / (tp + fp)) / tp[-1]
    return auc, average_precision
