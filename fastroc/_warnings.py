"""The warning for a result that has no defined value."""

import sys
import warnings


class UndefinedMetricWarning(UserWarning):
    """A metric has no defined value for this input, as when only one class is present.

    Examples
    --------
    >>> import warnings
    >>> import fastroc
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", fastroc.UndefinedMetricWarning)
    ...     fastroc.roc_auc_score([1, 1], [0.2, 0.7])
    nan
    """


def warn(message: str, category: type[Warning] = UndefinedMetricWarning) -> None:
    """Warn at the first line outside this package, however deep the call."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("fastroc."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def lacks_class(metric: str, positives: float, negatives: float | None = None) -> bool:
    """Warn if a class that the metric needs is absent, and return whether it is."""
    if positives > 0 and negatives != 0:
        return False
    warn(f"{metric} is undefined: there are no {'negative' if positives > 0 else 'positive'} rows to count.")
    return True
