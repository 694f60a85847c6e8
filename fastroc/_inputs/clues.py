"""Doubts about scores for several classes that only all the rows together can settle.

One batch may lack a class, or have one label in each row, by chance. So each batch leaves its
clues, which add up, and they are judged when the counts are asked for.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from .._errors import InputError, spelt
from .labels import describe
from .probabilities import may_be_logits
from .values import check_count

# With fewer rows, a multilabel problem may well have one label in each by chance.
LEAST_ONE_HOT_ROWS = 32


class Clues(NamedTuple):
    """What some rows have shown. The defaults are those of no rows.

    Attributes
    ----------
    n_rows
    may_start_at_one
        Whether the labels were taken for column numbers, and none of them was 0.
    are_exclusive
        Whether each row had exactly one class.
    add_up_to_one
        False if such rows, without `from_logits`, had scores that cannot be probabilities.
    has_shown_axis
        Whether a batch of three or more axes could have its classes only on the last.
    label_names
        The names of the columns of a frame of labels.
    """

    n_rows: int = 0
    may_start_at_one: bool = True
    are_exclusive: bool = True
    add_up_to_one: bool = True
    has_shown_axis: bool = False
    label_names: tuple[str, ...] = ()

    def plus(self, other: Clues) -> Clues:
        names = self.label_names
        if names != other.label_names and set(names) == set(other.label_names):
            raise InputError(
                f"y_true has the columns {describe(other.label_names)}, but other rows had them "
                f"in the order {describe(names)}. Keep one order, or pass the names as labels.",
                "y_true",
            )
        return Clues(
            self.n_rows + other.n_rows,
            self.may_start_at_one and other.may_start_at_one,
            self.are_exclusive and other.are_exclusive,
            self.add_up_to_one and other.add_up_to_one,
            self.has_shown_axis or other.has_shown_axis,
            names or other.label_names,
        )

    def check(self, score_name: str = "y_score") -> None:
        """Refuse the rows, which are all that there are, if they could mean two things."""
        if self.may_start_at_one and self.n_rows > 0:
            raise unknown_first_label()
        is_exclusive = self.are_exclusive and self.n_rows >= LEAST_ONE_HOT_ROWS
        if is_exclusive and not self.add_up_to_one:
            raise may_be_logits(score_name)


NO_CLUES = Clues()
# The clues of rows that were counted elsewhere, or before clues were kept. They raise no doubt.
UNKNOWN = Clues(n_rows=1, may_start_at_one=False, are_exclusive=False)


def unknown_first_label() -> InputError:
    """Return the error for labels that are taken for column numbers, but do not include 0."""
    return InputError(
        "y_true has fewer classes than there are columns, and label 0 never occurs, so its "
        "numbering could start at 0 or at 1. Name the class of each column with "
        f"{spelt('labels')}.",
        "y_true",
    )


def stored_clues(settings: dict[str, Any]) -> Clues:
    """Check and return the clues among some stored settings."""
    n_rows, *flags, label_names = settings.get("clues", UNKNOWN)
    start, exclusive, sums, axis = map(bool, flags)
    n_rows = check_count(n_rows, 0, "The number of rows")
    return Clues(n_rows, start, exclusive, sums, axis, tuple(map(str, label_names)))
