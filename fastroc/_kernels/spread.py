"""The sum and the spread of a value within each of two classes, positives first.

A class is picked by multiplying, since a branch on it could not be predicted.
"""

import numpy as np

from .compiling import In, kernel


@kernel
def class_sums(values: In, positive: In) -> tuple[float, float]:
    """Sum whole numbers, which is exact as long as they stay below 2**53."""
    positive_sum = negative_sum = 0.0
    for start in range(0, len(values), 1024):
        batch, labels, part, whole = values[start : start + 1024], positive[start:], 0, 0
        for i in range(len(batch)):
            part, whole = part + np.int64(batch[i]) * labels[i], whole + np.int64(batch[i])
        positive_sum, negative_sum = positive_sum + part, negative_sum + (whole - part)
    return positive_sum, negative_sum


@kernel
def class_squares(values: In, positive: In, positive_mean: float, negative_mean: float) -> tuple[float, float]:
    """Sum squared distances from the means. In the same pass as those, they would cancel when the spread is small."""
    positive_sum = negative_sum = 0.0
    for i in range(len(values)):
        label = np.float64(positive[i])
        positive_sum += (values[i] - positive_mean) ** 2 * label
        negative_sum += (values[i] - negative_mean) ** 2 * (1 - label)
    return positive_sum, negative_sum
