"""The spread of a value within each of two classes, positives first."""

import numpy as np

from .compiling import In, kernel


@kernel
def class_squares(values: In, positive: In, positive_mean: float, negative_mean: float) -> tuple[float, float]:
    """Sum squared distances from the means. In the same pass as those, they would cancel when the spread is small."""
    positive_sum = negative_sum = 0.0
    for i in range(len(values)):
        label = np.float64(positive[i])  # A branch on the class could not be predicted.
        positive_sum += (values[i] - positive_mean) ** 2 * label
        negative_sum += (values[i] - negative_mean) ** 2 * (1 - label)
    return positive_sum, negative_sum
