"""The two losses that have a multiclass form, which is not their mean over the classes."""

from __future__ import annotations

# How to get the multiclass form of each.
MULTICLASS_LOSSES = {
    "log_loss": "call fastroc.log_loss on the rows",
    "brier": "call fastroc.brier_score_loss on the rows, or take brier(average=None).sum()",
}


def check_mean_is_the_loss(name: str, n_classes: int) -> None:
    """Raise if a mean over exclusive classes would pass for the multiclass loss of that name.

    For two classes, the two are the same.
    """
    if name in MULTICLASS_LOSSES and n_classes > 2:
        raise ValueError(
            f'"{name}" can mean two numbers here, because the counts have one class for each row. '
            f"For the multiclass loss, {MULTICLASS_LOSSES[name]}. For the mean loss of each class "
            f"against the rest, take {name}(average=None).mean() of the ClassCounts."
        )
