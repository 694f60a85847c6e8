"""Doubts about scores for several classes that only all the rows together can settle.

One batch may lack a class, or have one label in each row, by chance. So each batch leaves its
clues, which add up, and they are judged when the counts are asked for.
"""

from __future__ import annotations

from typing import NamedTuple

from .._errors import InputError, spelt
from .probabilities import may_be_logits

# With fewer rows, a multilabel problem may well have one label in each by chance.
LEAST_ONE_HOT_ROWS = 32


class Clues(NamedTuple):
    """What some rows have shown. The defaults are those of no rows.

    Attributes
    ----------
    n_rows
    may_start_at_one
        Whether the labels were taken for column numbers, and none of them was 0.
    may_be_exclusive
        Whether `from_logits` was left out, and each row of a matrix of labels was one-hot.
    add_up_to_one
        Whether the scores of those rows could be probabilities.
    has_shown_axis
        Whether a batch of three or more axes could have its classes only on the last.
    """

    n_rows: int = 0
    may_start_at_one: bool = True
    may_be_exclusive: bool = True
    add_up_to_one: bool = True
    has_shown_axis: bool = False

    def plus(self, other: Clues) -> Clues:
        return Clues(
            self.n_rows + other.n_rows,
            self.may_start_at_one and other.may_start_at_one,
            self.may_be_exclusive and other.may_be_exclusive,
            self.add_up_to_one and other.add_up_to_one,
            self.has_shown_axis or other.has_shown_axis,
        )

    def check(self, score_name: str = "y_score") -> None:
        """Refuse the rows, which are all that there are, if they could mean two things."""
        if self.may_start_at_one and self.n_rows > 0:
            raise InputError(
                "y_true has fewer classes than there are columns, and label 0 never occurs, so "
                "its numbering could start at 0 or at 1. Name the class of each column with "
                f"{spelt('labels')}.",
                "y_true",
            )
        is_exclusive = self.may_be_exclusive and self.n_rows >= LEAST_ONE_HOT_ROWS
        if is_exclusive and not self.add_up_to_one:
            raise may_be_logits(score_name)


NO_CLUES = Clues()
# The clues of rows that leave nothing in doubt.
SETTLED = Clues(n_rows=1, may_start_at_one=False, may_be_exclusive=False)
