"""The mean and the spread of a value within each of two classes, positives first."""

from .compiling import In, kernel


@kernel
def class_means(values: In, positive: In) -> tuple[float, float]:
    """Both classes must be present."""
    positives, positive_sum, negative_sum = 0, 0.0, 0.0
    for i in range(len(values)):
        share = values[i] * positive[i]
        positives += positive[i]
        positive_sum, negative_sum = positive_sum + share, negative_sum + (values[i] - share)
    return positive_sum / positives, negative_sum / (len(values) - positives)


@kernel
def class_squares(values: In, positive: In, positive_mean: float, negative_mean: float) -> tuple[float, float]:
    """Sums of squared distances from the means. A second pass, since one pass would cancel when the spread is small."""
    positive_sum = negative_sum = 0.0
    for i in range(len(values)):
        positive_sum += (values[i] - positive_mean) ** 2 * positive[i]
        negative_sum += (values[i] - negative_mean) ** 2 * (not positive[i])
    return positive_sum, negative_sum
